// The sample of cold rows from which the RDBMS gathers its statistics.
import { type Backend, readScan } from "../../connector/backends/backend.ts";
import { ROW_GROUP_ROWS } from "../../connector/backends/buckets.ts";
import type { DataFile, FileSet, Manifest } from "../../connector/catalog/manifest.ts";
import type { Batch } from "../../connector/rows/batch.ts";
import { takeRows } from "../../connector/rows/vectors.ts";
import { total } from "../../report/figures.ts";

const MOST_ROW_GROUPS = 64;
const SAMPLE_ROWS = 10_000;
/** Bounds the sample by its stored size or, for wide rows that may compress a thousandfold, by its size when read. */
const MOST_SAMPLE_BYTES = 8 * 2 ** 20;

/** The share of these rows that a sample takes. */
function shareOf(parts: readonly { file: DataFile; rows: number }[]): number {
  const bytes = parts.reduce((sum, { file, rows }) => sum + rows * (file.rowBytes ?? file.bytes / file.rows), 0);
  return Math.min(1, SAMPLE_ROWS / total(parts, "rows"), MOST_SAMPLE_BYTES / bytes);
}

/** Samples a bounded number of row groups or files, spread evenly over the cold rows. */
export function readSample(backend: Backend, { tableId, columns }: Manifest, stored: readonly FileSet[]) {
  const groupRows = backend.divides === "rows" ? ROW_GROUP_ROWS : Number.MAX_SAFE_INTEGER;
  const groups = stored.flatMap(({ types, files }) =>
    files.flatMap((file) =>
      Array.from({ length: Math.ceil(file.rows / groupRows) }, (_, index) => {
        const range = { first: index * groupRows, end: Math.min(file.rows, (index + 1) * groupRows) };
        const rows = range.end - range.first;
        return { types, parts: [rows < file.rows ? { file, range } : { file }], file, rows };
      }),
    ),
  );
  const stride = Math.max(1, (groups.length - 1) / (MOST_ROW_GROUPS - 1));
  const sets = [...new Set(groups.flatMap((_, index) => groups[Math.round(index * stride)] ?? []))];
  const share = shareOf(sets);
  const filter = share < 1 ? { sql: `${backend.dialect.random} < ${share}` } : undefined;
  return readScan(backend, { tableId, columns, sets }, { fromStore: !filter }, filter);
}

/** Gives a function that takes a sample's rows out of each batch, for a caller that reads all of these files anyway. */
export function sampler({ files }: FileSet): (batch: Batch) => Batch {
  const share = shareOf(files.map((file) => ({ file, rows: file.rows })));
  // Drawing the gap to the next chosen row spares a random number for every row.
  const gap = () => Math.floor(Math.log(1 - Math.random()) / Math.log(1 - share));
  let next = gap();
  return (batch) => {
    const chosen: number[] = [];
    for (; next < batch.rows; next += 1 + gap()) chosen.push(next);
    next -= batch.rows;
    return takeRows(batch, chosen);
  };
}
