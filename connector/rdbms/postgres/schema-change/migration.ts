import { quoteName, quoteText } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import { codeOf, messageOf, UserError } from "../../../errors.ts";
import type { Batch, Vector } from "../../../rows/batch.ts";
import { textRows, vectorOf } from "../../../rows/text/text-rows.ts";
import type { Migration, Widening } from "../../schema-change.ts";
import { readLineage, readShape } from "../catalog/shape.ts";
import { areOwnersStale } from "../changes/owner-rights.ts";
import { unchangedCondition } from "../changes/removal.ts";
import { areGrantsStale } from "../hybrid/column-grants.ts";
import { arePoliciesStale } from "../hybrid/row-security.ts";
import { refreshCopies } from "../hybrid/view-copies.ts";
import { renameIn, selectionCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { columnList } from "../session/declare.ts";
import { FAMILY } from "../session/family.ts";
import { FIXED_SETTINGS } from "../session/session.ts";
import { loadTemporary } from "../source/copy.ts";
import { columnOf, type Table } from "../source/describe.ts";
import { openStage, STAGE } from "../source/snapshot.ts";
import { readTypeChanges, type TextChange } from "../types/changes.ts";
import { followConstants } from "../types/conditions.ts";
import { follow } from "./follow.ts";
import { suspend } from "./suspend.ts";

const INTEGERS = ["smallint", "integer", "bigint"];
const ITS_EXPRESSION = "its expression";

function parts(declared: string): { base: string; size: number; scale: number } {
  const [, size = Infinity, scale = 0] = /\((\d+)(?:,(-?\d+))?\)/.exec(declared) ?? [];
  const base = declared.replace(/\(.*\)/, "").replace(/^character varying$/, "text");
  return { base, size: Number(size), scale: Number(scale) };
}

/** Recognises the changes of type that keep every value, whatever the settings of the session that made them. */
export function widening(from: Column, to: Pick<Column, "declared">): Widening | undefined {
  if (from.declared === to.declared) return "same";
  const [old, now] = [parts(from.declared), parts(to.declared)];
  if (INTEGERS.includes(old.base)) {
    if (INTEGERS.indexOf(now.base) > INTEGERS.indexOf(old.base)) return "same";
    return now.base === "numeric" && now.scale >= 0 ? "cast" : undefined;
  }
  if (old.base === "real" && now.base === "double precision") return "cast";
  if (old.base === "date" && now.base === "timestamp without time zone") return "cast";
  if (old.base !== now.base || now.size < old.size) return undefined;
  if (now.size === Infinity) return "same";
  if (now.scale < old.scale) return undefined;
  return now.scale > old.scale || /^character(\[\])?$/.test(now.base) ? "cast" : "same";
}

/**
 * The text of the value that an added column has in older rows. PostgreSQL remembers it until it next rewrites their
 * file, and then it is undefined.
 */
export async function storedValueOfOldRows(table: Table, name: string): Promise<string | null | undefined> {
  const { db, sql } = table;
  const [kept] = await db.select<{ value: string | null }>(
    `SELECT array_to_string(attmissingval, '') AS value FROM pg_attribute JOIN pg_class ON oid = attrelid
     WHERE oid IN ${FAMILY} AND attname = $2 AND (atthasmissing OR relfilenode = ANY ($3::oid[])) ORDER BY atthasmissing DESC`,
    [sql, name, (await readShape(db, table))?.files ?? []],
  );
  return kept?.value;
}

async function valueAtAddition(table: Table, name: string): Promise<string | undefined> {
  const { db, sql } = table;
  const column = columnOf(table, name);
  const kept = await storedValueOfOldRows(table, name);
  if (kept !== undefined) return kept === null ? "NULL" : `${quoteText(kept)}::${column.declared}`;
  const [own] = await db.select<{ value: string | null; constant: boolean }>(
    `SELECT coalesce(pg_get_expr(adbin, adrelid), typdefault) AS value, adbin::text LIKE '{CONST %' AS constant
     FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
     WHERE attrelid = $1::regclass AND attname = $2`,
    [sql, name],
  );
  // Where nulls are allowed, a default may have been set after the column was added.
  if (column.nullable) return own?.value === null ? "NULL" : undefined;
  return own?.constant ? (own.value ?? undefined) : undefined;
}

/** A row with another value may have got it from a backfill, which the reclaimed rows must get too. */
async function valueOfOldRows(table: Table, name: string): Promise<string | undefined> {
  const { generated, declared } = columnOf(table, name);
  if (generated) return ITS_EXPRESSION;
  const value = await valueAtAddition(table, name);
  const differs = `ROW(${quoteName(name)})::text <> ROW(${value === "NULL" ? value : `(${value})::${declared}`})::text`;
  return value && (await table.db.holds(`EXISTS (SELECT FROM ${table.sql} WHERE ${differs})`)) ? undefined : value;
}

async function* edited(batches: AsyncIterable<Batch>, changes: readonly (TextChange | undefined)[]) {
  for await (const { rows, vectors } of batches) {
    const rewrite = (vector: Vector, index: number) => {
      const edit = changes[index]?.edit;
      if (!edit) return vector;
      const texts = textRows({ rows, vectors: [vector] }).map(([text = null]) => (text === null ? null : edit(text)));
      return vectorOf(vector.type, texts);
    };
    yield { rows, vectors: vectors.map(rewrite) };
  }
}

const loadEarlier = (db: Database, columns: readonly Column[], batches: AsyncIterable<Batch>): Promise<void> =>
  loadTemporary(db, "pg_temp.earlier", columns, batches).catch((error: unknown) => {
    if (!codeOf(error)?.startsWith("23")) throw error;
    throw new UserError(
      `The cold rows break a constraint of their type: ${messageOf(error)}`,
      "Drop it, or let it pass their values, and run the command again",
    );
  });

/** Fills the stage. Its INSERT converts values as ALTER TABLE does, and computes the generated columns that are new. */
async function convertInto(db: Database, table: Table, values: ReadonlyMap<string, string>): Promise<void> {
  const given = table.columns.map(({ name }) => name).filter((name) => values.get(name) !== ITS_EXPRESSION);
  // Existing generated columns keep their stored values, which a replaced function would not give again.
  const kept = given.filter((name) => columnOf(table, name).generated);
  const list = given.map((name) => `(${values.get(name) ?? quoteName(name)})`);
  const insert = `INSERT INTO ${STAGE} (${given.map(quoteName).join(", ")}) SELECT ${list.join(", ")} FROM pg_temp.earlier`;
  await db.run(`
    CREATE TABLE ${STAGE} (LIKE ${table.sql} INCLUDING GENERATED);
    ${kept.map((name) => `ALTER TABLE ${STAGE} ALTER ${quoteName(name)} DROP EXPRESSION;`).join("")}
    SET search_path TO DEFAULT; SET TimeZone TO DEFAULT`);
  await db.runSingle(insert).catch((error: unknown) => {
    if (!/^(0A|22|23|42)/.test(codeOf(error) ?? "")) throw error;
    throw new UserError(
      `The cold rows cannot be converted: ${messageOf(error)}`,
      "Say how with --using 'column=expression'",
    );
  });
  await db.run(`${FIXED_SETTINGS}; DROP TABLE pg_temp.earlier`);
}

export async function migrationOf(table: Table, install: () => Promise<void>): Promise<Migration | undefined> {
  const { db } = table;
  const lineage = await readLineage(db, table);
  if (!lineage) return undefined;
  const types = await readTypeChanges(db, table, lineage.views !== "serving");
  return {
    ...lineage,
    typeChanges: types.columns,
    staleGrants:
      lineage.views === "serving" &&
      ((await areGrantsStale(db, table.table)) ||
        (await arePoliciesStale(db, table, table.sql)) ||
        (await areOwnersStale(table))),
    mayConvert: true,
    widening,
    renameIn: (condition, rename) => renameIn(followConstants(condition, types.edits), rename),
    valueOfOldRows: (name) => valueOfOldRows(table, name),
    suspend: (columns) => db.transaction(() => suspend(table, columns)),
    async convert(columns, batches, values) {
      const changes = columns.map(({ nameInVersion }) => types.columns.get(nameInVersion));
      const loaded = columns.map((column, index) =>
        changes[index]?.text === "unknown" ? { ...column, declared: "text" } : column,
      );
      const { stage, session } = await openStage(table, async (other) => {
        await loadEarlier(other, loaded, edited(batches, changes));
        await convertInto(other, table, values);
      });
      const rows = `SELECT ROW(${columnList(table.columns)})::text COLLATE "C" FROM`;
      return {
        ...stage,
        holdsSourceRows: async (selection) =>
          session.holds(
            `NOT EXISTS (${rows} ${table.sql} WHERE ${selectionCondition(selection)} AND ${await unchangedCondition(table)}
                         EXCEPT ALL ${rows} ${STAGE})`,
          ),
      };
    },
    async publish(change) {
      await install();
      await db.transaction(() => follow(table, change, types));
    },
    refreshViews: () => db.transaction(() => refreshCopies(db)),
  };
}
