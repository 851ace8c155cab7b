import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readTable } from "../../connector/engine/location/read.ts";
import { openShop } from "./shop.ts";

const { site, service, cold } = await openShop();
afterAll(() => site.close());

const summarise = (table, name, ...flags) =>
  site.tierline("present", "-t", table, "--target-name", name, "--materialize", "-x", ...flags);

beforeAll(async () => {
  const measures = "--measures=qty,amount,fee,weight,note,tag,gift";
  await summarise("sh.sales", "wide", "--aggregate-by=day,prod,code,rate", measures);
  await summarise("sh.sales", "narrow", "--aggregate-by=prod", "--measures=amount", "--numeric-fns=AVG");
  await summarise("sh.costs", "by_prod", "--aggregate-by=prod", "--measures=cost");
});

const DAYS = "unnest('{2020-01-05,2020-01-05,2020-02-01,2021-01-01}'::date[], '{1,2,2,3}'::int[]) t(c1, c2)";

test.each([
  ["SELECT count(*), sum(amount), count(amount) FROM @sales s", ["sh.narrow"]],
  ["SELECT count(*), sum(amount), count(amount) FROM @sales s WHERE prod > 50", ["sh.narrow"]],
  [
    "SELECT prod, count(*) FROM @sales s GROUP BY 1 HAVING sum(amount) > 700 ORDER BY count(*) DESC, 1 LIMIT 3",
    ["sh.narrow"],
  ],
  ["SELECT DISTINCT prod FROM @sales s", ["sh.narrow"]],
  ["SELECT prod, min(amount) FROM @sales s GROUP BY 1", ["sh.wide"]],
  [
    `SELECT s.day, t.c2, count(*), sum(s.amount) FROM @sales s, ${DAYS} WHERE s.day = t.c1 AND s.prod IN (1, 3) GROUP BY 1, 2`,
    ["sh.wide"],
  ],
  [
    `SELECT t.c2, count(*), count(s.day), count(s.qty), sum(t.c2) FROM ${DAYS} LEFT JOIN @sales s ON s.day = t.c1 GROUP BY 1`,
    ["sh.wide"],
  ],
  ["SELECT extract(month FROM day), count(DISTINCT prod), count(DISTINCT code) FROM @sales s GROUP BY 1", ["sh.wide"]],
  ["SELECT max(n) FROM (SELECT count(*) AS n FROM @sales s GROUP BY prod) counts", ["sh.narrow"]],
  ["SELECT name FROM @vendors v WHERE id * 255 < (SELECT count(*) FROM @sales s WHERE s.prod = v.id)", ["sh.narrow"]],
  [
    "SELECT count(*), sum(s.amount), sum(c.cost) FROM @sales s JOIN @costs c ON s.prod = c.prod",
    ["sh.narrow", "sh.by_prod"],
  ],
])("%s", async (sql, used) => {
  const result = await cold(sql);
  expect(result).toMatchObject({ rows: result.expected, used });
  expect(result.read).not.toContain("sh.sales");
});

test.each([
  ["SELECT channel, count(*) FROM @sales s GROUP BY 1", "channel is not one of its dimensions"],
  ["SELECT sum(amount) FROM @sales s WHERE amount > 1", "amount is not one of its dimensions"],
  ["SELECT count(*) FILTER (WHERE qty > 3) FROM @sales s", "qty is not one of its dimensions"],
  ["SELECT count(DISTINCT qty) FROM @sales s", "qty is not one of its dimensions"],
  ["SELECT sum(qty * amount) FROM @sales s", "it holds no sum of an expression"],
  ["SELECT min(-qty) FROM @sales s", "it holds no min of an expression"],
  ["SELECT sum(channel) FROM @sales s", "it holds no sum of channel"],
  [
    "SELECT count(*) FROM @sales s WHERE EXISTS (SELECT FROM @vendors v WHERE v.id = s.qty)",
    "qty is not one of its dimensions",
  ],
])("declines %s", async (sql, reason) => {
  const result = await cold(sql);
  expect(result).toMatchObject({ rows: result.expected, used: [], reasons: expect.arrayContaining([reason]) });
});

test("it is switched off by name", async () => {
  const result = await cold("SELECT count(*) FROM @sales s", new Set(["summary"]));
  expect(result).toMatchObject({ rows: result.expected, read: ["sh.sales"] });
  expect(result.reasons).toContain("the rule is switched off");
});

test.each([
  [1, "sh.narrow"],
  [2, "sh.sales"],
])("run lengths in %i buckets come from %s", async (buckets, table) => {
  let total = 0;
  for (let bucket = 0; bucket < buckets; bucket++) {
    const request = { table: "sh.sales", columns: ["prod"], dialect: "postgres", runLengths: true, bucket, buckets };
    const recording = service.engine.profiles.begin({ door: "preprocessor", request: "", bucket, buckets });
    const { batches } = await readTable(service.engine, request, recording, new AbortController().signal);
    for await (const { runLengths } of batches) total += [...runLengths].reduce((sum, run) => sum + Number(run), 0);
    expect(recording.profile.pruning).toMatchObject([{ table }]);
  }
  expect([`["${total}"]`]).toEqual((await cold("SELECT count(*) FROM @sales s")).expected);
});

test("random roll-ups agree with the untouched table", async () => {
  const measures = ["s.qty", "s.amount", "s.fee", "s.weight", "s.prod", "s.rate", "t.c2"];
  const products = ["s.amount * t.c2", "s.rate * s.fee", "s.qty * s.rate", "2 * s.qty * s.prod"];
  const aggregate = fc.tuple(
    fc.constantFrom(
      ...["count(*)", "count(s.gift)", "count(s.code)", "count(DISTINCT s.day)", "sum(DISTINCT s.prod)"],
      ...["min(s.note)", "max(s.tag)", "min(s.code)", "max(s.day)", "bool_or(s.prod > 3)", "max(s.amount)"],
      ...["min(s.qty)", "max(s.weight)", "max(s.rate)"],
      ...measures.flatMap((column) => [`sum(${column})`, `count(${column})`]),
      ...products.map((product) => `sum(${product})`),
    ),
    fc.constantFrom(
      "",
      "",
      " FILTER (WHERE s.prod < 4)",
      " FILTER (WHERE s.code = 'none')",
      " FILTER (WHERE t.c2 = 2)",
    ),
  );
  const query = fc.record({
    keys: fc.subarray(["s.prod", "s.code", "s.rate", "t.c2", "to_char(s.day, 'YYYY-MM')"], { maxLength: 3 }),
    aggregates: fc.array(aggregate, { minLength: 1, maxLength: 4 }),
    join: fc.constantFrom("INNER", "LEFT", "RIGHT", "FULL"),
    where: fc.constantFrom("true", "s.prod = 3", "s.day < '2020-01-20'", "s.code IS NULL", "s.prod > 50"),
  });
  const check = async ({ keys, aggregates, join, where }) => {
    const list = [...keys, ...aggregates.map((parts) => parts.join(""))];
    const sql = `SELECT ${list} FROM @sales s ${join} JOIN ${DAYS} ON s.day = t.c1 WHERE ${where}`;
    const result = await cold(keys.length > 0 ? `${sql} GROUP BY ${keys}` : sql);
    expect(result).toMatchObject({ rows: result.expected, used: ["sh.wide"] });
  };
  await fc.assert(fc.asyncProperty(query, check), { seed: 4, numRuns: 80 });
});
