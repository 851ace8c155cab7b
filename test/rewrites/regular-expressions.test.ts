import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { answerOf, IS_DUCKDB, tier, withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { gatewayCheck } from "./gateway.ts";

const SEED = Number(process.env.SEED ?? 2027);
const RUNS = Number(process.env.RUNS ?? 150);

const ASCII = [..."abksABKS01 _-].^\\%\n\t\v\u001c"];
/** The Kelvin sign and the long s fold to ASCII letters, and the last two are a digit and a space in some locales. */
const OTHERS = [..."é\u212a\u017f😀\u0663\u00a0"];
const COLUMNS = ["plain", "mixed", "padded", "bytewise", "icu"];

const textOf = (characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 4 });

let site, service, session;
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  const [plain, mixed] = [ASCII, [...ASCII, ...OTHERS, ...OTHERS]].map((characters) =>
    fc.sample(fc.option(textOf(characters)), { seed: SEED, numRuns: 400 }),
  );
  for (const schema of ["plain", "cold"]) {
    await site.rows(`CREATE SCHEMA ${schema}`);
    await site.rows(
      `CREATE TABLE ${schema}.t AS SELECT id, plain, mixed, mixed::char(4) AS padded, mixed COLLATE "C" AS bytewise,
        plain COLLATE "en-x-icu" AS icu FROM unnest($1::text[], $2::text[]) WITH ORDINALITY given(plain, mixed, id)`,
      [plain, mixed],
    );
  }
  await tier(site, "cold.t");
  session = await gatewayCheck(site, service, "plain", "cold_h");
});
afterAll(() => site.close());

const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));
const some = (part, maxLength) => fc.array(part, { minLength: 1, maxLength }).map((texts) => texts.join(""));
const among = (texts) => fc.constantFrom(...texts.split(" "));

const { pattern } = fc.letrec((tie) => {
  const member = among("a k S é 0 _ a-k A-s 0-9 \\d \\s \\w \\] \\\\ \\n - ] ^ . [:alpha:] [:space:] [:digit:]");
  const atom = fc.oneof(
    { maxDepth: 2 },
    among("a b k s K 0 . . é 😀 _ % ] } - \\. \\\\ \\^ \\n \\t \\d \\w \\s \\D \\W \\S"),
    among("a k s ."),
    joined(among("[ [^"), some(member, 3), among("]")),
    joined(among("( (?:"), tie("pattern"), among(")")),
  );
  const quantifier = fc.oneof(fc.constant(""), fc.constant(""), among("* + ? *? {2} {0,1} {1,} {0}"));
  const piece = fc.oneof(
    { arbitrary: joined(atom, quantifier), weight: 3 },
    { arbitrary: among("^ $ | \\y"), weight: 1 },
  );
  return { pattern: some(piece, 3) };
});

/** Gives whether the backend tested the pattern. */
async function sameRows(column, operator, text) {
  const sql = `SELECT count(*), sum(id * id) FROM t WHERE ${column} ${operator} $pattern$${text}$pattern$`;
  const { result, requests } = await withRequests(service, () => answerOf(session.hybrid, sql));
  expect(result, sql).toEqual(await answerOf(session.untouched, sql));
  return requests.some(({ backendSql }) => backendSql?.includes("regexp_matches"));
}

async function pushedShare(patterns) {
  const pushed = [];
  const check = async (...parts) => void pushed.push(await sameRows(...parts));
  const property = fc.asyncProperty(fc.constantFrom(...COLUMNS), among("~ ~* !~ !~*"), patterns, check);
  await fc.assert(property, { seed: SEED, numRuns: RUNS });
  return pushed.filter(Boolean).length / pushed.length;
}

test.runIf(IS_DUCKDB)("random patterns keep the same rows", async () => {
  expect(await pushedShare(pattern)).toBeGreaterThan(0.6);
});

test.runIf(IS_DUCKDB)("jumbled syntax keeps the same rows, or fails alike", async () => {
  const token = among("a k ( ) (? : = [ ] - ^ $ { } 1 , 300 * + ? | \\ b . [: :] ***");
  expect(await pushedShare(some(token, 5))).toBeGreaterThan(0.1);
});

test
  .runIf(IS_DUCKDB)
  .each([
    "mixed ~* '^(k|s)'",
    "mixed ~ '^.[^a-k]{1,2}$'",
    "plain ~ '\\y\\w\\d'",
    "mixed SIMILAR TO '%(a|b)_'",
    "mixed ~ ANY (ARRAY['^a', 'b$'])",
  ])("the backend counts the rows in which %s", (condition) =>
  session.check(`SELECT count(*) FROM t WHERE ${condition}`, { level: "exact", rowsFromBackend: 1 }),
);

test.each(["(a)\\1", "a(?=b)", "(?i)k", "(a{40}){40}"])("PostgreSQL alone tests %s", async (text) => {
  expect(await sameRows("mixed", "~", text)).toBe(false);
});
