// Which of the source table's columns each offloaded one is. Names cannot say, as they may be swapped or used again.

import { displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import { UserError } from "../../../errors.ts";
import type { Migration } from "../../schema-change.ts";
import type { Database } from "../session/database.ts";
import { FAMILY } from "../session/family.ts";
import { helper, hybridName, type Owner } from "../session/names.ts";
import { declaredColumns } from "../types/forms.ts";
import { isInstalled } from "./catalog.ts";

/** The source table as it was at the last switch. */
interface Shape {
  /** A restored dump has another, and other column numbers. */
  readonly oid: string;
  /** Each offloaded column's number; 0 for one that was dropped. */
  readonly columns: readonly number[];
  /** A rewrite of a partition gives it another file. */
  readonly files: readonly string[];
}

const oidOf = async (db: Database, { table }: Owner) =>
  (await db.text("SELECT $1::regclass::oid", [quoteTable(table)])) ?? "";

export async function readShape(db: Database, { tableId }: Owner): Promise<Shape | undefined> {
  if (!(await isInstalled(db))) return undefined;
  return (await db.parsed<Shape>("SELECT shape - 'types' FROM tierline.tables WHERE id = $1", [tableId]))[0];
}

/** Takes these for the present names of the offloaded columns. */
export async function recordShape(db: Database, owner: Owner, names: readonly (string | undefined)[]): Promise<void> {
  const sql = quoteTable(owner.table);
  const present = await declaredColumns(db, sql);
  const columns = names.map((name) => present.find((column) => column.name === name)?.number ?? 0);
  const leaves = `SELECT relfilenode FROM pg_class WHERE oid IN ${FAMILY} AND relkind = 'r'`;
  // With a column added, the files of before must be remembered until it is brought in.
  const files =
    present.length > names.length ? ((await readShape(db, owner))?.files ?? []) : await db.texts(leaves, [sql]);
  const shape: Shape = { oid: await oidOf(db, owner), columns, files };
  await db.run("UPDATE tierline.tables SET source = $2::regclass, shape = coalesce(shape, '{}') || $3 WHERE id = $1", [
    owner.tableId,
    sql,
    shape,
  ]);
}

/** The numbers of the source's columns that the gate reads, which are the offloaded ones unless it is suspended. */
async function privilegeViewColumns(db: Database, owner: Owner): Promise<number[]> {
  const numbers = await db.texts(
    `SELECT DISTINCT refobjsubid FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
     WHERE ev_class = to_regclass($1) AND refobjid = $2::regclass AND refobjsubid > 0 ORDER BY 1`,
    [helper(owner, "gate"), quoteTable(owner.table)],
  );
  return numbers.map(Number);
}

export async function readLineage(db: Database, owner: Owner): Promise<Pick<Migration, "names" | "views"> | undefined> {
  const shape = await readShape(db, owner);
  if (!shape) return undefined;
  const [present, viewed] = [await declaredColumns(db, quoteTable(owner.table)), await privilegeViewColumns(db, owner)];
  const numbered = viewed.length > 0 || shape.oid === (await oidOf(db, owner));
  const nameOf = (number: number) => present.find((column) => column.number === number)?.name;
  const names = numbered ? shape.columns.map((number, index) => nameOf(viewed[index] ?? number)) : undefined;
  const standing = (await db.exists(helper(owner, "gate"))) && (await db.exists(quoteTable(hybridName(owner.table))));
  return { names, views: !standing ? "dropped" : viewed.length > 0 ? "serving" : "suspended" };
}

/** A view is written with names, so they must still mean the same columns. */
export async function checkLineage(db: Database, manifest: Manifest): Promise<void> {
  const lineage = await readLineage(db, manifest);
  if (!lineage) return;
  const namesHold = lineage.names?.every((name, at) => name === manifest.columns[at]?.name);
  if (lineage.views !== "suspended" && namesHold) return;
  const shown = displayTable(manifest.table);
  throw new UserError(
    `The columns of ${shown} have changed, or are being changed`,
    `Run tierline schema-sync -t ${shown} -x`,
  );
}
