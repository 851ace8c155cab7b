// Says which operations can raise an error. A rewrite must not work one out where PostgreSQL would not have reached it.
import { isRegexOperator } from "../postgres/operators.ts";
import { readRegex } from "../postgres/regex.ts";
import { attempt, Refusal } from "../verdict.ts";
import { argsOf, integerOf } from "./build.ts";
import { columnsIn } from "./columns.ts";
import type { Call, Measure, Plan, Scalar } from "./nodes.ts";
import { isInteger, isText, isTime } from "./types.ts";

/** Built-in functions that have a result for all values, given that every argument but one is a literal. */
const TOTAL_FUNCTIONS = new Set(
  `count sum avg min max bool_and bool_or every variance var_samp var_pop stddev stddev_samp stddev_pop array_agg string_agg
   grouping row_number rank dense_rank now statement_timestamp transaction_timestamp round trunc floor ceil ceiling sign scale length
   upper lower btrim ltrim rtrim left right concat replace strpos starts_with date_trunc date_part extract to_char timezone like_escape`.split(
    /\s+/,
  ),
);

const TOTAL_OPERATORS = /^([<>]=?|=|<>|\|\||->>?|[-+])$/;

const isLiteral = (value: Scalar): boolean => (argsOf(value, "cast")[0] ?? value).kind === "constant";

const isString = (value: Scalar): boolean => value.kind === "constant" && value.syntax.sval !== undefined;

/** Decimals have no end to their range that matters, and an interval moves a time by little. */
const mayOverflow = ({ args }: Call): boolean =>
  !args.some(({ type }) => type?.name === "numeric" || type?.name === "interval");

export function isNeverZero(divisor: Scalar | undefined): boolean {
  if (divisor?.kind === "constant") return Number(divisor.syntax.fval?.fval ?? integerOf(divisor) ?? 0) > 0;
  return integerOf(argsOf(divisor, "choice", "nullif")[1]) === 0;
}

const isSurelyValid = (pattern: Scalar | undefined): boolean =>
  pattern?.kind === "constant" &&
  !(attempt(() => readRegex(pattern.syntax.sval?.sval ?? "", false)) instanceof Refusal);

function operatorIsPartial(call: Call): boolean {
  if (isRegexOperator(call.name)) return !isSurelyValid(call.args[1]);
  // A pattern is in error if it ends in its escape character.
  if (/^!?~~/.test(call.name)) return columnsIn(call.args[1] ?? call).size > 0;
  if (call.name === "*") return mayOverflow(call);
  return /^[/%]$/.test(call.name) ? !isNeverZero(call.args[1]) : !TOTAL_OPERATORS.test(call.name);
}

export function functionIsPartial({ name, args }: Call | Measure): boolean {
  if (/^substr(ing)?$/.test(name)) return !args.slice(1).every((arg) => (integerOf(arg) ?? -1) >= 0);
  if (/^(jsonb?_(agg|build_array)|(row_|array_)?to_jsonb?)$/.test(name)) return false;
  if (/^jsonb?_build_object$/.test(name))
    return args.some((key, at) => at % 2 === 0 && !(isString(key) && args[at + 1]));
  if (name === "split_part") return !integerOf(args[2]);
  if (name === "abs") return args[0]?.type?.name !== "numeric";
  // A unit or a zone may have a name that PostgreSQL does not know.
  if (/^(date_trunc|date_part|timezone)$/.test(name) && !args.slice(0, 1).every(isLiteral)) return true;
  return !TOTAL_FUNCTIONS.has(name) || (name !== "concat" && args.filter((arg) => !isLiteral(arg)).length > 1);
}

const isJson = (name = ""): boolean => name === "json" || name === "jsonb";

function castIsPartial({ args: [operand], typeName, type, name }: Call): boolean {
  if (operand?.kind === "constant" || isText({ name: name.replace(/\(.*/, "") })) return false;
  const source = operand?.type;
  // Only a stored json value may hold what jsonb does not take.
  const isStored = operand?.kind === "column" && operand.origin !== undefined;
  if ((isTime(source) && isTime(type)) || (isJson(source?.name) && isJson(name) && !isStored)) return false;
  const widens = isInteger(source)
    ? /^(int8|numeric|float8)$/.test(name)
    : source?.name === "float4" && name === "float8";
  return Boolean(typeName?.typmods) || !(source?.name === name || widens);
}

/** The expression's own operation has no result for some ordinary values, as a division or a cast from text has none. */
export function isPartial(value: Scalar): boolean {
  if (value.kind !== "call") return false;
  if (value.form === "operator" || value.form === "any" || value.form === "all") return operatorIsPartial(value);
  if (value.form === "function") return functionIsPartial(value);
  return value.form === "cast" ? castIsPartial(value) : value.form === "native" && value.name === "function";
}

export function givesAtMostOneRow(plan: Plan): boolean {
  switch (plan.kind) {
    case "aggregate":
      return plan.keys.length === 0 && !plan.sets;
    case "sort":
      return ((integerOf(plan.limit) ?? 2) <= 1 && !plan.withTies) || givesAtMostOneRow(plan.input);
    case "shared":
      return givesAtMostOneRow((plan.shared.unplaced ?? plan.shared.query).input);
    case "join":
      return plan.inputs.every(givesAtMostOneRow);
    case "project":
      return plan.definitions.every(({ value }) => !givesSet(value)) && givesAtMostOneRow(plan.input);
    default:
      return false;
  }
}

/** It gives any number of values for each row. */
export const givesSet = (value: Scalar): boolean =>
  value.kind === "call" && (value.returnsSet === true || value.args.some(givesSet));

/** It is partial, or it fails only at the end of a type's range or where a scalar subquery finds several rows. */
export function isFallible(value: Scalar): boolean {
  if (value.kind === "subquery") return value.form === "scalar" && !givesAtMostOneRow(value.query.input);
  const adds = value.kind === "call" && value.form === "operator" && /^[-+]$/.test(value.name);
  return adds ? mayOverflow(value) : isPartial(value);
}
