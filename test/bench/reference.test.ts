import { afterAll, expect, test } from "vitest";
import { askPostgres, isCloseRow, isExactRow } from "../../bench/lab/answers.ts";
import { Reference } from "../../bench/queries/reference.ts";
import { openSession } from "../../connector/rdbms/postgres/session/session.ts";
import { createSite } from "../support/site.ts";

const site = await createSite();
const session = await openSession(site.url);
afterAll(() => session.end().then(() => site.close()));

const SCORES = "(VALUES ('a', 1), ('b', 2), ('c', 2), ('d', 2), ('e', 3)) scores (name, score)";

async function check(sql, rows, same = isExactRow) {
  return new Reference(session, sql, await askPostgres(session)(sql)).check(rows, same);
}
const names = (letters) => [...letters].map((letter) => [letter]);

test.each([
  `SELECT name FROM ${SCORES} ORDER BY score LIMIT 3`,
  `SELECT name FROM ${SCORES} GROUP BY name ORDER BY -sum(scores.score) DESC LIMIT 3`,
])("the benchmark accepts any of the rows that tie at a limit, and no other: %s", async (sql) => {
  for (const right of ["abc", "adb", "acd"]) await check(sql, names(right));
  for (const wrong of ["bcd", "abe", "abb", "bac"]) await expect(check(sql, names(wrong))).rejects.toThrow(/^Row \d/);
  await expect(check(sql, names("ab"))).rejects.toThrow("It gave 2 rows, and not 3");
});

test.each(["2", "points"])("a set operation is sorted by its output column %s", async (key) => {
  const sql = `SELECT name, score AS points FROM ${SCORES} UNION SELECT 'f', 3 ORDER BY ${key} DESC LIMIT 1`;
  for (const name of "ef") await check(sql, [[name, "3"]]);
  await expect(check(sql, [["d", "2"]])).rejects.toThrow(/^Row 1/);
});

test("without ORDER BY, the rows may come in any order", async () => {
  await check(`SELECT name FROM ${SCORES}`, names("edcba"));
  await expect(check(`SELECT name FROM ${SCORES}`, names("edcbb"))).rejects.toThrow(/^Row 5/);
});

test("only another engine may round", async () => {
  await check("SELECT 2 / 3.0", [["0.667"]], isCloseRow);
  await expect(check("SELECT 2 / 3.0", [["0.667"]])).rejects.toThrow(/^Row 1/);
  await expect(check("SELECT 2 / 3.0", [["0.669"]], isCloseRow)).rejects.toThrow(/^Row 1/);
});
