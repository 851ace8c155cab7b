// Fills and reads the table of names, which has the enum labels and object names that a table's files may hold.
import { quoteName, quoteText } from "../../../../rewrite/quote.ts";
import { readScan, wholeScan } from "../../../backends/backend.ts";
import type { Chunk, Manifest } from "../../../catalog/manifest.ts";
import { textRows } from "../../../rows/text/text-rows.ts";
import type { Database } from "../session/database.ts";
import { helper, type Owner } from "../session/names.ts";
import type { Form } from "./forms.ts";
import { editNested } from "./literals.ts";
import type { TypeRecord } from "./record.ts";

/**
 * The table of names has a row for each enum label and each object's name that the files may hold: its `type`, its
 * `stored` text, and the value itself in that type's column. The value follows a rename, and a dump, as the source's do.
 */
export const namesTable = (owner: Owner): string => helper(owner, "names");
export const valueColumn = ({ oid }: Form): string => quoteName(`value_${oid}`);

/** The object names that cold rows hold, keyed by the name of their type, such as regclass. */
export type ObjectNames = Map<string, Set<string>>;

/** Adds the names of objects that these chunks hold. Only the files can tell, since the rows may have been reclaimed. */
export async function collectObjectNames(
  db: Database,
  manifest: Manifest,
  columns: TypeRecord["columns"],
  chunks: readonly Chunk[],
  names: ObjectNames,
): Promise<void> {
  const noting = (form: Form) => (text: string) => {
    names.set(form.name, (names.get(form.name) ?? new Set<string>()).add(text));
    return text;
  };
  const naming = manifest.columns.flatMap((column) => {
    const form = columns.find(({ name }) => name === column.name)?.form;
    const note = form && editNested(form, (inner) => (inner.kind === "object" ? noting(inner) : undefined));
    return note ? { column, note } : [];
  });
  if (naming.length === 0 || chunks.length === 0) return;
  const backend = await db.openBackend();
  try {
    const read = naming.map(({ column }) => column);
    for await (const batch of readScan(backend, wholeScan(manifest.tableId, read, chunks))) {
      for (const row of textRows(batch)) {
        for (const [index, text] of row.entries()) if (text !== null) naming[index]?.note(text);
      }
    }
  } finally {
    await backend.close();
  }
}

/** Names of objects that no longer exist are left out: queries that read them fail, and there is nothing to watch. */
const insertObjects = (table: string, form: Form): string => `
  DECLARE name text; value ${form.name};
  BEGIN
    FOR name IN SELECT json_array_elements_text(current_setting('tierline.names')::json) LOOP
      BEGIN
        value := name::bpchar::${form.name};
        INSERT INTO ${table} (type, stored, ${valueColumn(form)}) SELECT ${form.oid}, name, value WHERE concat(value) = name;
      EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN NULL;
      END;
    END LOOP;
  END`;

export async function createNamesTable(db: Database, owner: Owner, named: readonly Form[], objects: ObjectNames) {
  const table = namesTable(owner);
  const values = named.map((form) => `${valueColumn(form)} ${form.name}`);
  await db.run(`CREATE TABLE ${table} (type text NOT NULL, stored text NOT NULL, ${values.join(", ")})`);
  for (const form of named) {
    if (form.kind === "enum") {
      await db.run(`
        INSERT INTO ${table} (type, stored, ${valueColumn(form)})
        SELECT ${form.oid}, concat(label), label FROM unnest(enum_range(NULL::${form.name})) label`);
    } else {
      const names = JSON.stringify([...(objects.get(form.name) ?? [])]);
      await db.run("SELECT set_config('tierline.names', $1, true)", [names]);
      await db.run(`DO ${quoteText(insertObjects(table, form))}`);
    }
  }
}

export interface StoredName {
  /** The oid that the record has for its type. */
  readonly type: string;
  readonly stored: string;
  /** The value's text now, or null if its type has been dropped. */
  readonly present: string | null;
}

export async function readNames(db: Database, owner: Owner): Promise<StoredName[]> {
  const table = namesTable(owner);
  if (!(await db.exists(table))) return [];
  const columns = await db.texts(
    "SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = $1::regclass AND starts_with(attname, 'value_')",
    [table],
  );
  const values = ["NULL", ...columns].join(", ");
  return db.select(
    `SELECT type, stored, CASE WHEN num_nonnulls(${values}) > 0 THEN concat(${values}) END AS present FROM ${table}`,
  );
}
