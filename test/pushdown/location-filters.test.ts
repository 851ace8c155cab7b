import { afterAll, beforeAll, expect, test } from "vitest";
import { readTable } from "../../connector/engine/location/read.ts";
import { Recording } from "../../connector/requests/profiles.ts";
import { textRows } from "../../connector/rows/text/text-rows.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { loadOrders, PREDICATES } from "./orders.ts";

let site, service;
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  await loadOrders(site);
});
afterAll(() => site.close());

async function read(given) {
  const request = { table: "shop.orders", bucket: 0, buckets: 1, dialect: "postgres", runLengths: false, ...given };
  const recording = new Recording({ door: "preprocessor", request: "", ...request });
  const { batches } = await readTable(service.engine, request, recording, new AbortController().signal);
  const rows = [];
  for await (const batch of batches) {
    rows.push(...textRows(batch).map((row, at) => (batch.runLengths ? [...row, String(batch.runLengths[at])] : row)));
  }
  return { found: rows.map(String).sort(), ...recording.profile.pruning[0] };
}

const expected = async (select, where, rest = "") =>
  (await site.rows(`SELECT ${select} FROM plain.orders WHERE day < '2021-12-01' AND (${where}) ${rest}`))
    .map(String)
    .sort();

test.each(PREDICATES)("%s", async (filter) => {
  expect((await read({ columns: ["id"], filter })).found).toEqual(await expected("id", filter));
});

test.each([
  ["extract(year FROM day) = 2021", 11, "day by M: 2021-01 to 2021-11"],
  ["to_char(day, 'YYYY-MM') IN ('2020-03', '2020-04')", 2, "day by M: 2020-03 to 2020-04"],
  ["date_trunc('quarter', day) = '2020-04-01'", 3, "day by M: 2020-04 to 2020-06"],
  ["day >= to_date('2021', 'YYYY') + 300", 2, "day by M: 2021-10 to 2021-11"],
])("%s gives a range of the synthetic key", async (filter, partitionsRead, partitionRange) => {
  expect(await read({ columns: ["id"], filter })).toMatchObject({
    found: await expected("id", filter),
    partitions: 23,
    partitionsRead,
    partitionRange,
  });
});

test.each([2, 3, 40])("%i buckets share the rows out, and each reads only its own", async (buckets) => {
  const parts = await Promise.all(
    Array.from({ length: buckets }, (_, bucket) => read({ columns: ["id"], bucket, buckets })),
  );
  const all = await expected("id", "true");
  expect(parts.flatMap(({ found }) => found).sort()).toEqual(all);
  // Only DuckDB cuts a file.
  if (site.settings.backend !== "duckdb") return;
  for (const { rowsRead } of parts) expect(rowsRead).toBeLessThan((all.length / buckets) * 1.25);
});

test("the backend groups columns of few values into runs, and no others", async () => {
  expect((await read({ columns: ["shop", "tags"], runLengths: true })).found).toEqual(
    await expected("shop, tags, count(*)", "true", "GROUP BY 1, 2"),
  );
  expect((await read({ columns: ["id"], runLengths: true })).found).toEqual(await expected("id", "true"));
});

test.each([
  [{ filter: "city ^@ 'K'" }, /cannot apply city \^@ 'K' exactly: the operator \^@/],
  [{ filter: "upper(city) = 'KÖLN'" }, /exactly: the backend may map case otherwise/],
  [{ filter: "colour = 1" }, /no column is named colour/],
  [{ filter: "day < '2020-02-30'" }, /'2020-02-30' is not a date/],
  [{ filter: "id = 1; DROP TABLE shop.orders" }, /not one expression/],
  [{ filter: "id IN (SELECT id FROM plain.orders)" }, /reading another table/],
  [{ filter: "status = current_setting('application_name')" }, /current_setting may depend on more than its arguments/],
  [{ columns: ["colour"] }, /has no column colour/],
  [{ table: "shop.missing" }, /not offloaded/],
])("%j is an error", (given, message) => expect(read(given)).rejects.toThrow(message));
