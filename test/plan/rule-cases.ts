// Runs the optimizer as far as one rule, on tables that are only described.
import { bind } from "../../rewrite/bind/bind.ts";
import { SqlWriter } from "../../rewrite/emit/sql-writer.ts";
import { RULES } from "../../rewrite/optimize/optimize.ts";
import { DEFAULT_SWITCHES } from "../../rewrite/plan/switches.ts";
import { assumedType } from "../../rewrite/plan/tables.ts";
import { declaredType } from "../../rewrite/plan/types.ts";
import { parseStatements } from "../../rewrite/postgres/parse.ts";

const COLLATION = { deterministic: true, byteOrder: true, caseMapping: "ascii" };

function table(kind, name, declarations) {
  const columns = Object.entries(declarations).map(([column, declared]) => ({
    name: column,
    field: column,
    declared,
    type: assumedType(declaredType(declared), COLLATION),
    nullable: true,
  }));
  const facts = { version: "1", columns, rows: 1000, bounds: {}, distinct: {} };
  return { kind, name: { schema: "shop", name }, facts, statistics: {} };
}

const TABLES = {
  sales: table("cold", "sales", { id: "integer", day: "date", item: "integer", amount: "numeric(8,2)" }),
  refunds: table("cold", "refunds", { sale: "integer", day: "date", refund: "numeric(8,2)" }),
  items: table("local", "items", { id: "integer", name: "text" }),
};

const CATALOG = {
  table: ({ relname }) => TABLES[relname],
  relation: ({ relname }) => ({ ...TABLES[relname].name, columns: TABLES[relname].facts.columns }),
  traits: (name) => ({
    volatile: name === "random",
    aggregate: ["count", "sum", "avg", "max", "var_pop", "array_agg"].includes(name),
    returnsSet: false,
  }),
  parameterTypes: [{ name: "text" }],
};

/** The statement after the rules up to the first one of that file. */
export async function optimizedUpTo(file, sql) {
  const exported = Object.values(await import(`../../rewrite/optimize/${file}.ts`));
  const rules = RULES.slice(0, RULES.findIndex((rule) => exported.includes(rule)) + 1);
  const { query } = bind(parseStatements(sql)[0].SelectStmt, CATALOG);
  const context = { switches: DEFAULT_SWITCHES, inBuckets: false, note: () => {} };
  return new SqlWriter().statement(rules.reduce((statement, rule) => rule(statement, context), query));
}
