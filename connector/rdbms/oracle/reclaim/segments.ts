import { quoteName } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import type { Segment } from "../../reclaim.ts";
import type { Selection, Slice } from "../../source.ts";
import { coldCondition, selectionCondition } from "../session/conditions.ts";
import { asOwnerOf, type Statement } from "../session/database.ts";
import type { Table } from "../source/describe.ts";
import { bytesOf, isWhollyCold, type Piece, readPieces } from "../source/partitions.ts";
import { type Reading, readingOn } from "../source/rows.ts";
import { addressRanges, sampleOf, withinAddresses } from "../source/sampling.ts";

const SLICE_BYTES = 32 * 2 ** 20;

/** The FROM item that reads only this segment's rows. */
export const segmentSql = ({ sql, partitioned }: Table, { name }: TableName): string =>
  partitioned ? `${sql} PARTITION (${quoteName(name)})` : sql;

/** Reads a slice on the mover's session, so that it sees what the mover has not yet committed. */
export function sliceReading(table: Table, { selection, place }: Slice): Reading {
  const condition = withinAddresses(selectionCondition(table.columns, selection), place ?? {});
  return readingOn(table.db, `${place ? segmentSql(table, place.segment) : table.sql} WHERE ${condition}`);
}

const hasRows = async ({ db }: Table, { sql }: Piece, condition: string): Promise<boolean> =>
  (await db.rows(`SELECT 1 AS n FROM ${sql} WHERE ${condition} AND ROWNUM = 1`)).length > 0;

export async function sizeOf(table: Table, exact = false): Promise<{ rows: number; bytes: number }> {
  const bytes = await bytesOf(table);
  const { from, share } = exact ? { from: table.sql, share: 1 } : sampleOf({ sql: table.sql, bytes }, "1 = 1");
  const [counted] = await table.db.texts(`SELECT COUNT(*) FROM ${from}`);
  return { rows: Math.round(Number(counted) / share), bytes };
}

export async function slicesOf(table: Table, selection: Selection): Promise<Required<Slice>[]> {
  const condition = selectionCondition(table.columns, selection);
  const slices: Required<Slice>[] = [];
  for (const piece of await readPieces(table)) {
    if (!(await hasRows(table, piece, condition))) continue;
    const ranges = await addressRanges(table, sampleOf(piece, condition), Math.ceil(piece.bytes / SLICE_BYTES));
    slices.push(...ranges.map((range) => ({ selection, place: { segment: piece.name, ...range } })));
  }
  return slices;
}

export async function segmentsOf(table: Table, cold: ColdRows): Promise<Segment[]> {
  const condition = coldCondition(table.columns, cold);
  const segments: Segment[] = [];
  for (const piece of await readPieces(table)) {
    const { name, bytes } = piece;
    if (!(await hasRows(table, piece, condition))) continue;
    // An index-organized table is never truncated: it has no data object by which a pending checksum could be settled.
    if (!table.indexOrganized && isWhollyCold(table.columns, piece, cold)) {
      segments.push({ name, method: "truncate", bytes });
      continue;
    }
    const share = `NVL(AVG(CASE WHEN ${condition} THEN 1 ELSE 0 END), 0)`;
    const [found] = await table.db.texts(`SELECT ${share} FROM ${sampleOf(piece, "1 = 1").from}`);
    segments.push({ name, method: "delete", bytes: Math.round(bytes * Number(found)) });
  }
  return segments;
}

/** A partition is truncated and never dropped. That frees as much, and leaves recall a place to put the rows back. */
export function releaseStatements({ name: table, sql, partitioned }: Table, { name, method }: Segment): Statement[] {
  const truncate = partitioned
    ? `ALTER TABLE ${sql} TRUNCATE PARTITION ${quoteName(name.name)} DROP ALL STORAGE UPDATE INDEXES`
    : `TRUNCATE TABLE ${sql} DROP ALL STORAGE`;
  return method === "delete" ? [] : [asOwnerOf(table, truncate)];
}
