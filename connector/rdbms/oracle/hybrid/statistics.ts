import type { Manifest } from "../../../catalog/manifest.ts";
import type { Batch } from "../../../rows/batch.ts";
import { textRows } from "../../../rows/text/text-rows.ts";
import { extrapolate } from "../../extrapolate.ts";

export async function countDistinct(
  { columns }: Manifest,
  sample: AsyncIterable<Batch>,
  total: number,
): Promise<Manifest["distinct"]> {
  const seen = columns.map(({ field }) => ({ field, values: new Set<string | null | undefined>() }));
  let sampled = 0;
  for await (const batch of sample) {
    for (const row of textRows(batch)) for (const [index, { values }] of seen.entries()) values.add(row[index]);
    sampled += batch.rows;
  }
  return Object.fromEntries(
    seen.flatMap(({ field, values }) => {
      values.delete(null);
      return values.size > 0 ? [[field, extrapolate(values.size, sampled, total)]] : [];
    }),
  );
}
