import { oracleTypeOf } from "../../../../rewrite/oracle/column-types.ts";
import { quoteName } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import { compareChecksums } from "../../../rows/checksum.ts";
import type { Migration } from "../../schema-change.ts";
import { findEntry, saveDerived } from "../catalog/catalog.ts";
import { publish, refreshCopies } from "../hybrid/actions.ts";
import { currentManifest } from "../hybrid/changes.ts";
import { sliceReading } from "../reclaim/segments.ts";
import { replaceNames } from "../session/conditions.ts";
import { named, OF_TABLE } from "../session/database.ts";
import { markedColumns, markStatements } from "../source/column-marks.ts";
import type { Table } from "../source/describe.ts";
import { guardOf } from "../source/guard.ts";
import { checksumRows } from "../source/rows.ts";
import { openStage, stageName } from "../source/snapshot.ts";

const CONSTANT = /^(-?[\d.]+|N?'(?:[^']|'')*'|DATE '[\d-]+')$/i;

/** How stored values follow a new type. A NUMBER is printed without trailing zeros, so a wider scale keeps its text. */
const widening: Migration["widening"] = (from, to) => {
  if (from.declared === to.declared) return "same";
  const [old, now] = [oracleTypeOf(from), oracleTypeOf(to)];
  if (old.family !== now.family || old.national !== now.national || to.declared.startsWith("FLOAT")) return undefined;
  if (now.family === "number") {
    const holdsFractions = (now.scale ?? Infinity) >= (old.scale ?? Infinity);
    return holdsFractions ? (from.type.kind === to.type.kind ? "same" : "cast") : undefined;
  }
  // Oracle checks a narrower type only against the source's rows, so offloaded values may not fit it.
  if ((now.size ?? Infinity) < (old.size ?? Infinity)) return undefined;
  return now.family === "varchar" || now.family === "raw" ? "same" : "cast";
};

/** The dictionary has only the present default, which old rows are sure to hold only if the column is NOT NULL. */
async function valueOfOldRows({ db, name: table, columns, virtual }: Table, name: string): Promise<string | undefined> {
  const sql = `SELECT data_default FROM dba_tab_cols WHERE ${OF_TABLE} AND column_name = :col`;
  const value = (await db.rows(sql, { ...named(table), col: name }))[0]?.data_default?.trim();
  if (virtual.includes(name)) return value;
  if (columns.find((column) => column.name === name)?.nullable) return value ? undefined : "NULL";
  return value && CONSTANT.test(value) ? value : undefined;
}

async function* noRows() {}

const converter =
  (table: Table, tableId: string): Migration["convert"] =>
  async (columns, batches, values) => {
    const present = table.columns.map((column): Column => ({ ...column, field: column.name }));
    const list = present.map(({ name }) => `(${values.get(name) ?? quoteName(name)})`).join(", ");
    const earlier = await openStage(table, `${tableId}_old`, columns, batches);
    const stage = await openStage(table, tableId, present, noRows());
    await table.db
      .commit(`INSERT INTO ${stageName(tableId)} SELECT ${list} FROM ${stageName(`${tableId}_old`)}`)
      .catch((error: unknown) => stage.close().then(() => Promise.reject(error)))
      .finally(() => earlier.close());
    return {
      ...stage,
      // Checksums are compared, as no set operator takes a LOB. So a partly reclaimed chunk cannot be shown to agree.
      async holdsSourceRows(selection) {
        const remaining = await checksumRows(sliceReading(table, { selection }), present);
        return remaining.rows === 0 || !compareChecksums(remaining, await stage.checksum(selection, present));
      },
    };
  };

/** Oracle's views refer to columns by name and block no ALTER TABLE, so this migration needs no `suspend`. */
export async function migrationOf(table: Table, tableId: string): Promise<Migration> {
  const { db, name } = table;
  const marked = await markedColumns(db, name);
  const unmarked = table.columns.map((column) => column.name).filter((column) => !marked.includes(column));
  const width = (await findEntry(db, name))?.version ? (await currentManifest(db, name)).columns.length : 0;
  return {
    // If no mark is left, as after an import without grants, columns are matched by name alone.
    added: marked.length > 0 ? unmarked : [],
    views: table.columns.slice(0, width).some((column) => unmarked.includes(column.name)) ? "suspended" : "serving",
    widening,
    renameIn: async (condition, rename) => replaceNames(condition, (column) => quoteName(rename(column))),
    valueOfOldRows: (column) => valueOfOldRows(table, column),
    convert: converter(table, tableId),
    async publish({ before, after, derived }) {
      // A reused name is marked only after publishing, or readers of the old version would take it for the old column.
      const reused = unmarked.filter((column) => before.columns.some((old) => old.name === column));
      const fresh = unmarked.filter((column) => !reused.includes(column));
      for (const one of derived) await saveDerived(db, one);
      await db.run(markStatements(name, fresh));
      await publish(db, after);
      await db.run(markStatements(name, reused));
      await guardOf(table, tableId).set(after.content.cold);
    },
    refreshViews: () => refreshCopies(db),
  };
}
