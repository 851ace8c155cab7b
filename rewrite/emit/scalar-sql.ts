// Writes expressions in PostgreSQL's dialect.
import { isCall } from "../plan/build.ts";
import { columnsIn } from "../plan/columns.ts";
import type { Call, Constant, Measure, Scalar, SortKey, WindowFrame } from "../plan/nodes.ts";
import { quotePostgresText } from "../quote.ts";

/** SQL, and how loosely it binds: it is one term, it has an operator on top, or it has AND, OR or NOT on top. */
export interface Sql {
  readonly text: string;
  readonly level: "term" | "operator" | "logic";
}

export const term = (text: string): Sql => ({ text, level: "term" });

export const asTerm = ({ text, level }: Sql): string => (level === "term" ? text : `(${text})`);

export const asConjunct = (sql: Sql): string => (sql.level === "logic" ? asTerm(sql) : sql.text);

/** Writes the expressions within the one that is being written. */
export type Write = (value: Scalar) => Sql;

export function constantSql({ syntax: { ival, fval, sval, boolval } }: Constant): Sql {
  if (sval) return term(quotePostgresText(sval.sval ?? ""));
  const text = ival ? String(ival.ival ?? 0) : boolval ? String(boolval.boolval ?? false) : (fval?.fval ?? "NULL");
  return { text, level: text.startsWith("-") ? "operator" : "term" };
}

const OPERATOR_WORDS = new Map([
  ["~~", "LIKE"],
  ["!~~", "NOT LIKE"],
  ["~~*", "ILIKE"],
  ["!~~*", "NOT ILIKE"],
]);

function caseSql(args: readonly string[]): string {
  const keyword = (index: number) => (index === args.length - 1 ? "ELSE" : index % 2 ? "THEN" : "WHEN");
  return `${args.map((arg, index) => `${keyword(index)} ${arg}`).join(" ")} END`;
}

export function callSql(call: Call, write: Write): Sql {
  const { form, name, spelled = name, pieces = [] } = call;
  const args = call.args.map(write);
  const texts = args.map(({ text }) => text);
  const [first = "", second] = args.slice(0, 2).map(asTerm);
  const operation = (text: string): Sql => ({ text, level: "operator" });
  switch (form) {
    case "operator":
      return operation(second ? `${first} ${OPERATOR_WORDS.get(spelled) ?? spelled} ${second}` : `${spelled} ${first}`);
    case "function":
      return term(`${spelled}(${texts.join(", ")})`);
    case "and":
    case "or":
      return { text: args.map(asConjunct).join(` ${form.toUpperCase()} `), level: "logic" };
    case "not":
      return { text: `NOT ${first}`, level: "logic" };
    case "test":
      return operation(`${first} ${name}`);
    case "isDistinct":
      return operation(`${first} IS DISTINCT FROM ${second}`);
    case "list": {
      // A lone subquery would be read as the rows to look among, and not as one value.
      const items =
        call.args[1]?.kind === "subquery" && texts.length === 2 ? `COALESCE(${second})` : texts.slice(1).join(", ");
      return operation(`${first} ${name === "=" ? "IN" : "NOT IN"} (${items})`);
    }
    case "any":
    case "all":
      return operation(
        `${first} ${spelled} ${form.toUpperCase()} (${call.args[1]?.kind === "subquery" ? `COALESCE(${second})` : texts[1]})`,
      );
    case "case":
      return term(`CASE ${caseSql(texts)}`);
    case "caseOf":
      return term(`CASE ${first} ${caseSql(texts.slice(1))}`);
    case "choice":
      return term(`${name.toUpperCase()}(${texts.join(", ")})`);
    // A COALESCE of one argument changes neither its value nor its type, and postgres_fdw does not send it.
    // A subquery keeps PostgreSQL's planner from working a value out in order to estimate a condition.
    case "deferred":
      return term(columnsIn(call).size === 0 ? `COALESCE((SELECT ${texts[0]}))` : `COALESCE(${texts[0]})`);
    case "array":
      return term(`ARRAY[${texts.join(", ")}]`);
    case "cast":
      return /\s/.test(name) ? term(`CAST(${texts[0]} AS ${name})`) : term(`${first}::${name}`);
    case "collate":
      return operation(`${first} COLLATE ${spelled}`);
    case "native": {
      const text = pieces.map((piece, index) => (index > 0 ? `(${texts[index - 1]})${piece}` : piece)).join("");
      return /^\w+$/.test(text) ? term(text) : { text, level: "logic" };
    }
    case "superset":
      return term("true");
  }
}

/** A bare constant would be read as a position. */
export const keySql = (value: Scalar, write: Write): Sql =>
  value.kind === "constant" || (isCall(value, "native") && value.name === "A_Const")
    ? term(`COALESCE(${write(value).text})`)
    : write(value);

export function sortKeySql({ descending, nullsFirst }: SortKey, key: string): string {
  const nulls = nullsFirst === descending ? "" : ` NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
  return `${key}${descending ? " DESC" : ""}${nulls}`;
}

const orderSql = (keys: readonly SortKey[], write: Write): string =>
  keys.length > 0 ? `ORDER BY ${keys.map((key) => sortKeySql(key, keySql(key.value, write).text)).join(", ")}` : "";

function frameSql({ partition, order, units, edges, exclude }: WindowFrame, write: Write): string {
  const [start, end] = edges.map(({ edge, offset }) => (offset ? `${asTerm(write(offset))} ${edge}` : edge));
  const frame = `${units} BETWEEN ${start} AND ${end}${exclude ? ` EXCLUDE ${exclude}` : ""}`;
  return [
    partition.length > 0 && `PARTITION BY ${partition.map((key) => keySql(key, write).text).join(", ")}`,
    orderSql(order, write),
    frame !== "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW" && frame,
  ]
    .filter(Boolean)
    .join(" ");
}

export function measureSql(measure: Measure, write: Write): Sql {
  const { name, spelled = name, args, star, distinct, filter, order = [], withinGroup, over } = measure;
  const list = star ? "*" : `${distinct ? "DISTINCT " : ""}${args.map((arg) => write(arg).text).join(", ")}`;
  // DISTINCT requires a sort key to be written as its argument is.
  const sorted =
    order.length > 0 ? `ORDER BY ${order.map((key) => sortKeySql(key, write(key.value).text)).join(", ")}` : "";
  return term(
    [
      withinGroup ? `${spelled}(${list}) WITHIN GROUP (${sorted})` : `${spelled}(${list}${sorted && ` ${sorted}`})`,
      filter && `FILTER (WHERE ${write(filter).text})`,
      over && `OVER (${frameSql(over, write)})`,
    ]
      .filter(Boolean)
      .join(" "),
  );
}
