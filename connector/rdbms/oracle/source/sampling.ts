import { quoteText } from "../../../../rewrite/quote.ts";
import type { Slice } from "../../source.ts";
import type { Table } from "./describe.ts";
import type { Piece } from "./partitions.ts";

const SAMPLE_BYTES = 32 * 2 ** 20;
/** Oracle's SAMPLE clause takes no percentage outside these. */
const [LEAST_PERCENT, MOST_PERCENT] = [0.000001, 99.999999];

type Addresses = Pick<NonNullable<Slice["place"]>, "first" | "end">;

type Sample = ReturnType<typeof sampleOf>;

/** Samples about SAMPLE_BYTES of the piece's blocks, for the rows that meet the condition. */
export function sampleOf({ sql, bytes }: Pick<Piece, "sql" | "bytes">, condition: string) {
  const percent = Math.min(MOST_PERCENT, Math.max(LEAST_PERCENT, (100 * SAMPLE_BYTES) / bytes));
  // `from` is the query's text after FROM, with its WHERE clause.
  return { from: `${sql} SAMPLE BLOCK (${percent.toFixed(6)}) WHERE ${condition}`, share: percent / 100 };
}

/** Ranges of ROWIDs with about as many rows each. The sample only evens them out: they always cover every row once. */
export async function addressRanges(table: Table, { from }: Sample, parts: number): Promise<Addresses[]> {
  if (parts < 2 || table.indexOrganized) return [{}];
  const owner = await table.db.as(table.name.schema);
  const rows = await owner.rows(
    `SELECT ROWIDTOCHAR(MIN(address)) AS address
     FROM (SELECT ROWID AS address, NTILE(${parts}) OVER (ORDER BY ROWID) AS part FROM ${from})
     WHERE part > 1 GROUP BY part ORDER BY part`,
  );
  const cuts = rows.map(({ address }) => String(address));
  return [undefined, ...cuts].map((first, index) => ({ first, end: cuts[index] }));
}

export function withinAddresses(condition: string, { first, end }: Addresses): string {
  const bound = (operator: string, address: Addresses["first"]) =>
    address === undefined ? "" : ` AND ROWID ${operator} CHARTOROWID(${quoteText(String(address))})`;
  return condition + bound(">=", first) + bound("<", end);
}
