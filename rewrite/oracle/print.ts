// The little of Oracle's SQL in which a dimension's filter goes back to it. The rest is left out, which only adds keys.
import { COMPARISONS } from "../backend-tree.ts";
import type { Dialect } from "../print/dialect.ts";
import { named, STANDARD_OPERATIONS } from "../print/standard.ts";
import { quoteName, quoteText } from "../quote.ts";
import type { SqlType } from "../types.ts";
import { refuse } from "../verdict.ts";

const unwritten = (): never => refuse({ kind: "backendLacks", backend: "Oracle", feature: "form of it" });

function literal(type: SqlType, text: string): string {
  if (type.kind === "boolean") return text === "t" ? "(1 = 1)" : "(1 = 0)";
  if (type.kind === "integer" || type.kind === "decimal") return text.includes(".") ? text.replace(/\.?0+$/, "") : text;
  if (type.kind === "timestamp" && !text.endsWith(" BC")) return `TIMESTAMP ${quoteText(text)}`;
  // A bare literal would be compared with padding, and an empty one is null.
  return type.kind === "text" && text !== "" ? `CAST(${quoteText(text)} AS VARCHAR2(4000))` : unwritten();
}

const ALIKE = [...COMPARISONS, "and", "or", "not", "isNull", "upper", "lower", "length"] as const;

export const ORACLE: Dialect = {
  name: "Oracle",
  quoteName,
  literal,
  operations: {
    ...Object.fromEntries(ALIKE.map((operation) => [operation, STANDARD_OPERATIONS[operation]])),
    byteLength: named("lengthb"),
    like: ([operand, pattern]) => `(${operand} LIKE ${pattern} ESCAPE '\\')`,
  },
  longestInList: 1000,
  aggregates: {},
  typeName: unwritten,
  aggregate: unwritten,
  rows: unwritten,
  sortKey: unwritten,
  page: unwritten,
};
