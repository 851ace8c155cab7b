import fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../../../connector/errors.ts";
import { coldCondition } from "../../../connector/rdbms/oracle/session/conditions.ts";
import { normalisePredicate } from "../../../connector/rdbms/oracle/session/predicate.ts";
import { guardStatements } from "../../../connector/rdbms/oracle/source/guard.ts";
import { isWhollyCold, piecesOf } from "../../../connector/rdbms/oracle/source/partitions.ts";
import { parseOracleType, storedType } from "../../../rewrite/oracle/column-types.ts";
import { dateBound } from "./given.ts";

const columns = Object.entries({
  N: "NUMBER",
  D: "DATE",
  T: "TIMESTAMP(9)",
  Z: "TIMESTAMP(6) WITH LOCAL TIME ZONE",
  S: "VARCHAR2(9 BYTE)",
  R: "RAW(9)",
}).map(([name, declared]) => ({ name, declared, type: storedType(parseOracleType(declared), "AL32UTF8") }));
const table = { name: { schema: "SH", name: "X" }, sql: "x" };

test.each([
  ["n != -1.50 and s in ('a', 'it''s')", `("N" <> -1.5) AND ("S" IN ('a', 'it''s'))`],
  ["d between '2011-01-01' and date '2011-02-01'", `"D" BETWEEN DATE '2011-01-01' AND DATE '2011-02-01'`],
  [
    "'2011-01-01 10:00:00' > d",
    `TO_DATE(' 2011-01-01 10:00:00', 'SYYYY-MM-DD HH24:MI:SS', 'NLS_CALENDAR=GREGORIAN') > "D"`,
  ],
  ["d < '2011-01-01 10:00:00.5'", `"D" < TIMESTAMP '2011-01-01 10:00:00.5'`],
  ["z < '2011-01-01 02:00:00 +02:00'", `"Z" < TIMESTAMP '2011-01-01 00:00:00 +00:00'`],
  ["mod(n + 1, 2) = 0 or r is not null", `(MOD(("N" + 1), 2) = 0) OR (NOT ("R" IS NULL))`],
  ["extract(year from t) < '2011'", `EXTRACT(YEAR FROM "T") < 2011`],
  ["upper(s) not like 'A!%' escape '!'", `NOT (UPPER("S") LIKE 'A!%' ESCAPE '!')`],
])("%s has one normal form", (text, normal) => {
  expect(normalisePredicate(columns, text)).toBe(normal);
  expect(normalisePredicate(columns, normal)).toBe(normal);
});

test("a damaged predicate is refused, or has a normal form that holds no comment or second statement", () => {
  const whole = "mod ( n + 1 , 2 ) = 0 or s in ( 'a' , 'it''s' ) and d < date '2011-02-01' or not r is null".split(" ");
  const edit = fc.tuple(
    fc.nat(whole.length),
    fc.nat(2),
    fc.constantFrom(...whole, ..."' \" ; -- /* - 1e999 :b (+)".split(" ")),
  );
  let accepted = 0;
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), (edits) => {
    const text = edits.reduce((words, splice) => words.toSpliced(...splice), whole).join(" ");
    let normal;
    try {
      normal = normalisePredicate(columns, text);
    } catch (error) {
      return void expect(error).toBeInstanceOf(UserError);
    }
    accepted++;
    expect(normal.replace(/'[^']*'|"\w"/g, "")).not.toMatch(/['";]|--|\/\*/);
    expect(normalisePredicate(columns, normal)).toBe(normal);
  });
  fc.assert(property, { seed: 3, numRuns: 3000 });
  expect(accepted).toBeGreaterThan(30);
});

test.each([
  "d < sysdate - 7",
  "d < '01-JAN-11'",
  "d < to_date('01-02-11', 'DD-MM-RR')",
  "trunc(d, 'DAY') = date '2011-01-01'",
  "z < '2011-01-01'",
  "z < d",
  "t < timestamp '2011-01-01 00:00:00 +02:00'",
  "s = 1",
  "s = n",
  "s = ''",
  "n = :x",
  "my_function(n) = 1",
  "n in (select 1 from dual)",
  "n = 1) or (1 = 1",
  "1 = 1",
  "rownum < 5",
])("%s is refused", (text) => {
  expect(() => normalisePredicate(columns, text)).toThrow(/^The predicate cannot be used/);
});

test("a trigger's row qualifies each column, and nothing within a string", () => {
  const cold = { all: false, boundary: { column: "N", below: "5" }, predicates: [`"S" = '"S"'`] };
  expect(coldCondition(columns, cold, "NEW.")).toBe(`((NEW."N" < 5) OR (NEW."S" = '"S"'))`);
  expect(guardStatements("A", table.name, columns, cold)[1].sql).toContain(`'"S"')) OR 'a' < 'B')`);
});

const pieces = (key, type, ...bounds) =>
  piecesOf(
    table,
    columns.find(({ name }) => name === key),
    bounds.map((bound, index) => ({
      partition_name: `P${index}`,
      high_value: bound,
      partitioning_type: type,
      bytes: "1",
    })),
  );

test.each([
  ["D", dateBound("2011-01-01"), "2011-01-01 00:00:00"],
  ["T", "TIMESTAMP' 2011-01-01 00:00:00.500000000'", "2011-01-01 00:00:00.5"],
  ["Z", "TIMESTAMP' 2011-01-01 00:00:00-05:00'", "2011-01-01 05:00:00+00"],
  ["N", "-.5", "-0.5"],
  ["S", "'o''k, '", "o'k, "],
  ["N", "MAXVALUE", undefined],
  ["S", "MAXVALUE", undefined],
  ["T", "TIMESTAMP' 2011-01-01 00:00:00.000000001'", undefined],
])("the bound of %s in %s", (key, bound, below) => {
  expect(pieces(key, "RANGE", bound)[0].range?.below).toBe(below);
});

test("a partition is wholly cold only if no hot key can be in it", () => {
  const cold = (all, below, ...predicates) =>
    all.map((piece) => isWhollyCold(columns, piece, { all: false, boundary: { column: "N", below }, predicates }));
  const ranges = pieces("N", "RANGE", "9", "10", "11", "MAXVALUE");
  expect(cold(ranges, "10")).toEqual([true, true, false, false]);
  expect(cold(ranges, "0", normalisePredicate(columns, ranges[1].predicate))).toEqual([false, true, false, false]);
  const lists = pieces("N", "LIST", "1, 9", "2, 10", "3, NULL", "DEFAULT");
  expect(cold(lists, "10")).toEqual([true, false, false, false]);
  expect(cold(lists, "0", normalisePredicate(columns, "n in (3) or n is null"))).toEqual([false, false, true, false]);
  expect(cold(pieces("D", "RANGE", dateBound("1999-01-01")), "5000")).toEqual([false]);
  expect(cold(pieces("N", "HASH", null), "10")).toEqual([false]);
});
