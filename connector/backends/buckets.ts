import type { DataFile, Layout } from "../catalog/manifest.ts";
import type { Bucket, FilePart } from "./backend.ts";

export const WHOLE: Bucket = { bucket: 0, buckets: 1 };

export const ROW_GROUP_ROWS = 122_880;
/** A file is cut when it holds more than this share of one bucket's rows. */
const LARGEST_SHARE = 1 / 4;

function partsOf(file: DataFile, buckets: number, largest: number): FilePart[] {
  if (file.rows <= largest) return [{ file }];
  // Ranges end at row groups where the file has enough of them, because a reader can skip only whole groups.
  const even = Math.ceil(file.rows / buckets);
  const size = even < ROW_GROUP_ROWS ? even : Math.round(even / ROW_GROUP_ROWS) * ROW_GROUP_ROWS;
  return Array.from({ length: Math.ceil(file.rows / size) }, (_, index) => ({
    file,
    range: { first: index * size, end: Math.min((index + 1) * size, file.rows) },
  }));
}

export const rowsOf = ({ file, range }: FilePart): number => (range ? range.end - range.first : file.rows);

/**
 * One bucket's share of a table. It depends on the files alone and never on a filter, so buckets stay disjoint even if
 * their readers push different filters. Neighbouring files go to different buckets, so a pruned scan stays even too.
 */
export function dealParts(
  files: readonly DataFile[],
  hash: Layout["hash"],
  { bucket, buckets }: Bucket,
  cutsFiles = true,
): FilePart[] {
  if (buckets === 1) return files.map((file) => ({ file }));
  if (hash && hash.buckets % buckets === 0)
    return files.filter((file) => file.bucket % buckets === bucket).map((file) => ({ file }));
  const largest = (files.reduce((rows, file) => rows + file.rows, 0) / buckets) * LARGEST_SHARE;
  const loads = new Array<number>(buckets).fill(0);
  return files
    .flatMap((file) => (cutsFiles ? partsOf(file, buckets, largest) : [{ file }]))
    .filter((part) => {
      const least = Math.min(...loads);
      const chosen = loads.indexOf(least);
      loads[chosen] = least + rowsOf(part);
      return chosen === bucket;
    });
}
