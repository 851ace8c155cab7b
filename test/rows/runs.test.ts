import fc from "fast-check";
import { expect, test } from "vitest";
import { collapseRuns, expandRuns } from "../../connector/rows/runs.ts";
import { batchOf, textRows } from "../../connector/rows/text/text-rows.ts";
import { DOUBLE, INTEGER, TEXT } from "../../rewrite/types.ts";

const TYPES = [TEXT, DOUBLE, { kind: "decimal", precision: 9, scale: 2, varyingScale: true }];
const row = fc.tuple(fc.constantFrom("", "a", null), fc.constantFrom("0", "-0"), fc.constantFrom("1.5", "1.50", null));

async function all(batches) {
  const result = [];
  for await (const batch of batches) result.push(batch);
  return result;
}

test("runs are as long as they can be, across batches, and expand to the same rows", async () => {
  const runs = fc.array(fc.tuple(row, fc.integer({ min: 1, max: 9 })));
  const property = fc.asyncProperty(runs, fc.integer({ min: 1, max: 12 }), async (given, size) => {
    const rows = given.flatMap(([values, count]) => Array(count).fill(values));
    const batches = Array.from({ length: rows.length / size + 2 }, (_, index) =>
      batchOf(TYPES, rows.slice(index * size, (index + 1) * size)),
    );
    const collapsed = await all(collapseRuns(batches));
    const heads = rows.filter((values, index) => JSON.stringify(values) !== JSON.stringify(rows[index - 1]));
    expect(collapsed.flatMap(textRows)).toEqual(heads);
    expect((await all(expandRuns(collapsed))).flatMap(textRows)).toEqual(rows);
  });
  await fc.assert(property, { seed: 3, numRuns: 200 });
});

test("a backend's counts add up without overflowing, and a long run expands batch by batch", async () => {
  const grouped = (...counts) => ({
    ...batchOf([INTEGER], Array(counts.length).fill(["7"])),
    runLengths: Uint32Array.from(counts),
  });
  const collapsed = await all(collapseRuns([grouped(2, 3), grouped(2 ** 32 - 6, 4)]));
  expect(collapsed.flatMap((batch) => [...batch.runLengths])).toEqual([2 ** 32 - 1, 4]);
  expect((await all(expandRuns([grouped(5000)]))).map((batch) => batch.rows)).toEqual([2048, 2048, 904]);
});
