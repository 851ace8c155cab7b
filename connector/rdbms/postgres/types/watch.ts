// A verbatim value is stored as text, which keeps its meaning only while its type is unchanged. The objects made here
// refuse a change of the type where PostgreSQL allows that, and otherwise make the table's readers fail.

import { displayName, displayTable, quoteName, quoteText } from "../../../../rewrite/quote.ts";
import type { Manifest, Offloaded } from "../../../catalog/manifest.ts";
import { UserError } from "../../../errors.ts";
import type { Database } from "../session/database.ts";
import { ownerOf, stripPrivileges } from "../session/grants.ts";
import { heapOf } from "../session/heap.ts";
import { foreignTable, type Owner } from "../session/names.ts";
import { readTypeChanges, renumbered } from "./changes.ts";
import { changeCheck, createChangeCheck, createReadCheck, readCheck, watchView } from "./checks.ts";
import { collectObjectNames, createNamesTable, namesTable, type ObjectNames, readNames } from "./cold-names.ts";
import { type Form, formsOf, isNamed, readForms } from "./forms.ts";
import { NAMES_OBJECTS, PASS_PROTECTION } from "./protection.ts";
import { attributesView, MONEY_SAMPLE, readTypeRecord, type TypeRecord, writeTypeRecord } from "./record.ts";
import { storeTypeRenames } from "./renamed.ts";

export interface TypeSurvey {
  readonly record: TypeRecord;
  readonly objects: ObjectNames;
}

const canChange = (form: Form): boolean => isNamed(form) || form.kind === "composite" || form.kind === "domain";

/** Gives the names that the current version's chunks are known to hold. It fails if a type has changed since. */
async function knownNames(db: Database, owner: Owner, { columns }: TypeRecord): Promise<ObjectNames> {
  const [changed] = (await readTypeChanges(db, owner)).columns;
  if (changed) {
    const shown = displayTable(owner.table);
    throw new UserError(
      `In column ${displayName(changed[0])} of ${shown}, ${changed[1].cause}`,
      `Run tierline schema-sync -t ${shown} -x`,
    );
  }
  const names = await readNames(db, owner);
  const storedAs = ({ oid }: Form) => new Set(names.filter(({ type }) => type === oid).map(({ stored }) => stored));
  return new Map(formsOf(columns).map((form) => [form.name, storedAs(form)]));
}

/** Finds what `watchTypes` needs. This may read files, which is slow, so it runs before the views are locked. */
export async function surveyTypes(
  db: Database,
  manifest: Manifest,
  { chunks }: Offloaded,
  columnsAre: "same" | "changed",
): Promise<TypeSurvey> {
  const earlier = columnsAre === "same" ? await readTypeRecord(db, manifest) : undefined;
  const objects = earlier ? await knownNames(db, manifest, earlier) : new Map();
  const columns = (await readForms(db, await heapOf(db, manifest.table))).filter(
    ({ name, form }) =>
      (form.kind !== "plain" || form.name === "money") && manifest.columns.some((column) => column.name === name),
  );
  const unread = chunks.filter(({ id }) => !earlier?.chunks.includes(id));
  await collectObjectNames(db, manifest, columns, unread, objects);
  const forms = formsOf(columns);
  const [money] = forms.some(({ name }) => name === "money")
    ? await db.select<TypeRecord["money"]>(`SELECT current_setting('lc_monetary') AS locale, ${MONEY_SAMPLE} AS sample`)
    : [];
  const read = forms.some(({ kind }) => kind === "object") ? chunks.map(({ id }) => id) : [];
  return { record: { columns, chunks: read, money }, objects };
}

const dropRefusals = (db: Database, owner: Owner): Promise<void> =>
  db.run(`
    ${PASS_PROTECTION};
    DROP MATERIALIZED VIEW IF EXISTS ${watchView(owner)};
    DROP FUNCTION IF EXISTS ${changeCheck(owner)};
    DROP VIEW IF EXISTS ${attributesView(owner)}`);

async function dropWatch(db: Database, owner: Owner): Promise<void> {
  await dropRefusals(db, owner);
  await db.run(`DROP TABLE IF EXISTS ${namesTable(owner)}`);
}

/** Runs in the caller's transaction, after the foreign table is made and before the views that call the read check. */
export async function watchTypes(db: Database, owner: Owner, { record, objects }: TypeSurvey): Promise<void> {
  const forms = formsOf(record.columns).filter(canChange);
  // The checks run as their owner, who must be able to read the foreign table and the table of names.
  const role = await ownerOf(db, foreignTable(owner));
  const adopt = async (relation: string) => {
    await db.run(`ALTER TABLE ${relation} OWNER TO ${role}`);
    await stripPrivileges(db, relation);
  };
  await dropWatch(db, owner);
  await storeTypeRenames(db, owner);
  await writeTypeRecord(db, owner, record);
  await db.run(`
    ${createReadCheck(owner, record)};
    ALTER FUNCTION ${readCheck(owner)} OWNER TO ${role}; GRANT EXECUTE ON FUNCTION ${readCheck(owner)} TO PUBLIC`);
  if (forms.length === 0) return;

  const named = forms.filter(isNamed);
  if (named.length > 0) {
    await createNamesTable(db, owner, named, objects);
    await adopt(namesTable(owner));
  }
  // Naming the source table lets a DROP of it take these views along.
  const source = `${quoteText(await heapOf(db, owner.table))}::regclass`;
  const mentioning = (values: readonly string[]) =>
    `WHERE ${[source, ...values].map((value) => `${value} IS NOT NULL`).join(" AND ")}`;
  const composites = forms.filter(({ kind }) => kind === "composite");
  if (composites.length > 0) {
    const attributes = composites.flatMap(({ name, parts }) =>
      parts.map((part) => `(NULL::${name}).${quoteName(part.name)}`),
    );
    await db.run(`CREATE VIEW ${attributesView(owner)} AS SELECT ${mentioning(attributes)}`);
    await adopt(attributesView(owner));
  }
  const column = forms.some(({ kind }) => kind === "object") ? NAMES_OBJECTS : "allowed";
  await db.run(`
    ${createChangeCheck(owner, record)};
    ALTER FUNCTION ${changeCheck(owner)} OWNER TO ${role}; REVOKE ALL ON FUNCTION ${changeCheck(owner)} FROM PUBLIC;
    CREATE MATERIALIZED VIEW ${watchView(owner)} AS SELECT ${changeCheck(owner)} AS ${column}
      ${mentioning(forms.map(({ name }) => `${quoteText(name)}::regtype`))} WITH NO DATA`);
  await adopt(watchView(owner));
}

/** Lets the types change, in the caller's transaction. The table of names stays, to show later what was renamed. */
export async function releaseTypes(db: Database, owner: Owner): Promise<void> {
  const record = await readTypeRecord(db, owner);
  if (record && (await db.exists(attributesView(owner))))
    await writeTypeRecord(db, owner, await renumbered(db, owner, record));
  await dropRefusals(db, owner);
}

/** Runs in the caller's transaction, after the views that call the read check have been dropped. */
export async function forgetTypes(db: Database, owner: Owner): Promise<void> {
  await dropWatch(db, owner);
  await db.run(`DROP FUNCTION IF EXISTS ${readCheck(owner)}`);
}
