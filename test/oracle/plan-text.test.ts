// Predicates and projections in the forms that Oracle's plans print.

import fc from "fast-check";
import { expect, test } from "vitest";
import { microsOf } from "../../connector/rdbms/oracle/caller/dictionary.ts";
import { callerSession, planSettings } from "../../connector/rdbms/oracle/caller/session-facts.ts";
import { pushFilter } from "../../rewrite/cold/push-filter.ts";
import { column } from "../../rewrite/expressions/nodes.ts";
import { parseOracleType, storedType } from "../../rewrite/oracle/column-types.ts";
import { aliasOf, Plan } from "../../rewrite/oracle/plan-lines.ts";
import { readScanLine } from "../../rewrite/oracle/scan.ts";
import { DUCKDB } from "../../rewrite/print/duckdb.ts";
import { describeReason } from "../../rewrite/reason.ts";
import { attempt, Refusal } from "../../rewrite/verdict.ts";
import { SESSION } from "./dictionary.ts";

const YEARS = { min: "2000-01-01 00:00:00", max: "2020-01-01 00:00:00" };

const COLUMNS = [
  ["N", "NUMBER(9,0)"],
  ["X", "BINARY_DOUBLE"],
  ["D", "DATE", YEARS],
  ["OLD", "DATE", { ...YEARS, min: "1200-01-01 00:00:00" }],
  ["TS", "TIMESTAMP(6)", YEARS],
  ["TZ", "TIMESTAMP(6) WITH TIME ZONE"],
  ["S", "VARCHAR2(20 BYTE)", { ascii: true }],
  ["C", "CHAR(3 BYTE)"],
  ["이름", "NVARCHAR2(9)"],
  ["R", "RAW(4)"],
  ["DOC", "CLOB"],
].map(([name, declared, bounds]) => {
  const type = storedType(parseOracleType(declared), "AL32UTF8");
  return { name, declared, type, expr: column("t", name, type, bounds), mayBeEmpty: false };
});

const caller = { row: SESSION, startedAt: microsOf(SESSION.sql_exec_start), now: microsOf(SESSION.now) };
const session = callerSession(caller, { kind: "error", message: "binds are not known" }, planSettings({}));

/** Each conjunct's outcome and reason, and the columns to send; or why the line is in doubt. */
function read(texts) {
  const line = { id: 0, operation: "EXTERNAL TABLE ACCESS FULL", alias: "T", projection: "(rowset=256) ", ...texts };
  const scan = attempt(() => readScanLine(new Plan([line]), line, { fields: COLUMNS, columns: COLUMNS }, session));
  if (scan instanceof Refusal) return `doubt: ${scan.message}`;
  const verdicts = scan.conjuncts.map(({ condition }) => pushFilter(condition, DUCKDB));
  return `${verdicts.map(({ outcome, reason }) => (reason ? `${outcome}: ${describeReason(reason)}` : outcome)).join("; ")} [${[...scan.needed]}]`;
}

const FILTERS = [
  [`("N"=1 OR "T"."N"=(-2))`, "exact [N]"],
  [`"N"=1 OR "N"=2`, "exact [N]"],
  [`("N">.5 AND INTERNAL_FUNCTION("S"))`, "exact; refused: the plan hides the values of this IN list [N,S]"],
  [`(("N"=1 AND "S"=:1) OR "N"=2)`, "superset: binds are not known [N,S]"],
  [`LNNVL("S"='it''s')`, "exact [S]"],
  [`LNNVL("N"<>:B1)`, "refused: binds are not known [N]"],
  [`"T"."S"(+) IS NOT NULL`, "exact [S]"],
  [`"O"."N"="T"."X"`, `refused: "O"."N" may be another table's [N,X]`],
  ["NULL IS NOT NULL", "exact []"],
  ["ROWNUM<=10", "refused: ROWNUM may be another table's []"],
  [":Z>=:Z AND :Z<=:Z", "refused: binds are not known; refused: binds are not known []"],
  [`SYS_OP_BLOOM_FILTER(:BF0000,"N","D")`, "refused: SYS_OP_BLOOM_FILTER is not pushed [N,D]"],
  [`MOD("PKG"."MOD"("N"),2)=1`, `refused: "PKG"."MOD" is not pushed [N]`],
  [`"TRUNC"("D")=TRUNC("D")`, `refused: "TRUNC" is not pushed [D]`],
  [`MOD("N"*"N",2)=1`, "exact [N]"],
  [`"X">1.0E+000D AND "X"<2.5E+000F`, "exact; exact [X]"],
  [`"D">=TO_DATE(' 2011-01-01 00:00:00', 'syyyy-mm-dd hh24:mi:ss')`, "exact [D]"],
  [`"OLD">=TO_DATE('-0044-03-15 00:00:00', 'syyyy-mm-dd hh24:mi:ss')`, "exact [OLD]"],
  [`"OLD"+1>"D"`, "refused: some dates lie before 15 October 1582 [OLD,D]"],
  [`"D">TO_DATE('01-01-11')`, "refused: the session's date format is not known (OFFLOAD_NLS_DATE_FORMAT) [D]"],
  [
    `"D">=SYSDATE@!-.0416666666666666666666666666666666666667`,
    "superset: the caller's clock is known only to some minutes [D]",
  ],
  [`"D">=TRUNC(SYSDATE@!,'fmyear') AND "S"<=TO_CHAR(SYSDATE@!-1,'YYYYMMDD')`, "exact; exact [D,S]"],
  [`"S"=TO_CHAR(SYSDATE@!,'HH24:MI')`, "refused: the caller's clock is known only to some minutes [S]"],
  [
    `"D"<LEAST(SYSDATE@!,TO_DATE('2011','YYYY')) AND "D"<CURRENT_DATE`,
    "exact; superset: the session's time zone is not known [D]",
  ],
  [
    `TO_CHAR(INTERNAL_FUNCTION("TS"),'yyyy')='2000' AND EXTRACT(MONTH FROM INTERNAL_FUNCTION("D"))=2`,
    "exact; exact [TS,D]",
  ],
  [
    `TO_CHAR(INTERNAL_FUNCTION("D"),'D')='1'`,
    "refused: the session's first day of the week is not known (OFFLOAD_START_OF_WEEK) [D]",
  ],
  [`INTERNAL_FUNCTION("D")>=TIMESTAMP' 2010-01-01 00:00:00.000000000'`, "exact [D]"],
  [`INTERNAL_FUNCTION("TS")<="D"`, "superset: the plan hides how a timestamp is converted [TS,D]"],
  [`"D"=INTERNAL_FUNCTION("S")`, "refused: the plan hides a conversion [D,S]"],
  [
    `SYS_EXTRACT_UTC("TZ")>=TIMESTAMP' 2010-01-01 00:00:00' AND "TZ" IS NULL`,
    "refused: the value is stored verbatim; exact [TZ]",
  ],
  [`TO_NUMBER("S")=1`, "refused: the text that becomes a number is not a constant [S]"],
  [`SUBSTR("S",-3,3)='SYS' AND UPPER("S")='A' AND TRIM("S") IS NULL`, "exact; exact; exact [S]"],
  [`UPPER("C")='É'`, "superset: the backend may map case otherwise past ASCII [C]"],
  [`LEAST("S",'a')='a'`, "refused: the session may ignore case or accents (OFFLOAD_NLS_COMP) [S]"],
  [`"C"='é' AND "C">'a'`, "exact; refused: the length of the blank padding is not known [C]"],
  [
    `"이름"=U'a\\00C9' AND "이름">U'a' AND SUBSTRB("이름",1,2)='a'`,
    "exact; refused: the collation does not sort by bytes; refused: text in this character set is only compared [이름]",
  ],
  [`NLSSORT("S",'nls_sort=''BINARY_CI''')=HEXTORAW('6100') `, "refused: NLSSORT is not pushed [S]"],
  [
    `"S" COLLATE "BINARY_CI"='a' AND CAST("N" AS NUMBER(5,2))=1`,
    "refused: COLLATE is not pushed; refused: CAST is not pushed [S,N]",
  ],
  [`"R"=HEXTORAW('76E2')  AND "DOC" IS NULL`, "exact; exact [R,DOC]"],
  [
    `"S"=SYS_CONTEXT('USERENV','MODULE')`,
    "refused: MODULE may have changed since the statement began (OFFLOAD_ORACLE_USERENV) [S]",
  ],
  [`"S"=SYS_CONTEXT('APP','TENANT')`, "refused: the connector cannot see a session's application context [S]"],
  [`CASE  WHEN "N" IS NULL THEN "S" ELSE 'x' END ='y'`, "exact [N,S]"],
  [`"N"=1 AND "N"=2 OR "N"=3`, "doubt: AND and OR stand together without brackets"],
  [`"N"<`, "doubt: the text stops short"],
  [`( IS NULL AND "N"=1)`, `doubt: the text cannot be read from IS NULL AND "N"=1)`],
  [` NOT EXISTS (SELECT /*+ NO_UNNEST */ 0 FROM "P" WHERE "N"=:B1)`, "doubt: it holds a subquery"],
  [`"S"='it's'`, "doubt: the text cannot be read from '"],
  [`"N"=1 AND  REGEXP_LIKE ("S",'a',<not feasible>`, "doubt: Oracle stopped writing the text at <not feasible>"],
];

const PROJECTIONS = [
  [`(rowset=256) "T"."N"[NUMBER,22], "S"[VARCHAR2,20], "T"."N"[NUMBER,22]`, " [N,S]"],
  [`"T".ROWID[ROWID,10], "C"[CHARACTER,3], "TZ"[TIMESTAMP WITH TIME ZONE,13]`, " [C,TZ]"],
  ["(#keys=1; rowset=1019) ", " []"],
  ["STRDEF[BM VAR, 10]", "doubt: it projects STRDEF, which is not a column"],
  [`(#keys=0) COUNT()[22], SUM("N")[22]`, "doubt: it projects COUNT(), which is not a column"],
  [`"N"[NUMBER,22], `, "doubt: the text stops short"],
  [`"N"[NUMBER,22], "S"`, "doubt: the text stops short"],
];

test.each(FILTERS)("the filter %s", (filter, expected) => expect(read({ filter })).toBe(expected));

test.each(PROJECTIONS)("the projection %s", (projection, expected) => expect(read({ projection })).toBe(expected));

test("a text that is cut at any byte is read or refused", () => {
  for (const [key, cases] of Object.entries({ filter: FILTERS, projection: PROJECTIONS })) {
    for (const bytes of cases.map(([text]) => Buffer.from(text))) {
      for (let end = 0; end < bytes.length; end++) {
        expect(read({ [key]: bytes.toString("utf8", 0, end) })).toMatch(/^doubt: \w|\]$/);
      }
    }
  }
});

test("so is any function of any arguments", () => {
  const atoms = [
    ...COLUMNS.map(({ name }) => `"${name}"`),
    "NULL",
    "''",
    "'a'",
    "'MM'",
    "'1e999'",
    "0",
    "(-1)",
    "1.5",
    "1E125",
    "1E+000D",
    "SYSDATE@!",
    "SYSTIMESTAMP",
    "INTERVAL'+01-00' YEAR(2) TO MONTH",
    "INTERVAL'1' DAY",
    "TIMESTAMP' 2010-01-01 00:00:00.000000001'",
  ];
  const names =
    "MOD ABS LEAST NVL TO_NUMBER TO_CHAR TO_DATE TO_BINARY_FLOAT HEXTORAW SYS_EXTRACT_UTC ADD_MONTHS TRUNC CONCAT UPPER SUBSTR SUBSTRB LENGTH TRIM RTRIM USERENV INTERNAL_FUNCTION".split(
      " ",
    );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(...atoms),
      fc
        .tuple(fc.constantFrom(...names), fc.array(tie("value"), { minLength: 1, maxLength: 3 }))
        .map(([name, args]) => `${name}(${args})`),
      fc
        .tuple(tie("value"), fc.constantFrom("+", "-", "*", "/", "||"), tie("value"))
        .map((parts) => `(${parts.join(" ")})`),
    ),
  }));
  fc.assert(
    fc.property(value, fc.constantFrom("=", "<", "<>", " IN "), value, (left, operator, right) => {
      expect(read({ filter: `${left}${operator}(${right})` })).toMatch(/^(exact|superset|refused)/);
    }),
    { seed: 4, numRuns: 2000 },
  );
});

test("an alias loses its query block in both spellings", () => {
  expect(["S@SEL$1", '"T1"@"SEL$2"', "from$_subquery$_002@SEL$1"].map(aliasOf)).toEqual([
    "S",
    "T1",
    "from$_subquery$_002",
  ]);
});
