// Builds the plan's nodes, each with its type.

import type { A_Const } from "libpg-query";
import type {
  Call,
  CallForm,
  Join,
  Measure,
  Plan,
  PlanColumn,
  Query,
  Scalar,
  Scan,
  SharedQuery,
  SharedScan,
  Subquery,
} from "./nodes.ts";
import { choiceType, functionType, nullIfType, operatorType, UNTYPED } from "./result-types.ts";
import { type HostType, isText, typeSql } from "./types.ts";

export const BOOL: HostType = { name: "bool" };

export const newColumn = (name: string, type: HostType | undefined): PlanColumn => ({ kind: "column", name, type });

/** A column that can hold the value. */
export const columnFor = (value: Scalar): PlanColumn =>
  newColumn(value.kind === "column" ? value.name : "value", value.type);

function constantType({ ival, fval, boolval }: A_Const): HostType {
  if (!fval) return ival ? { name: "int4" } : boolval ? BOOL : UNTYPED;
  const whole = /^-?\d+$/.test(fval.fval ?? "") ? BigInt(fval.fval ?? "") : undefined;
  const bits = [32, 64].find((width) => whole !== undefined && BigInt.asIntN(width, whole) === whole);
  return { name: bits ? `int${bits / 8}` : "numeric" };
}

export const constant = (syntax: A_Const): Scalar => ({ kind: "constant", syntax, type: constantType(syntax) });

export const integer = (ival: number): Scalar => constant({ ival: { ival } });

export const NULL = constant({ isnull: true });
export const truth = (boolval: boolean): Scalar => constant({ boolval: { boolval } });
export const TRUE = truth(true);

export const isUntyped = (value: Scalar): boolean => value.type === UNTYPED;

export const integerOf = (value: Scalar | undefined): number | undefined =>
  value?.kind === "constant" && value.syntax.ival ? (value.syntax.ival.ival ?? 0) : undefined;

/** A CASE's results, with the ELSE first, as it is in choosing their type. */
export function resultsOf({ form, args }: Pick<Call, "form" | "args">): Scalar[] {
  const pairs = args.slice(form === "caseOf" ? 1 : 0, -1);
  return [...args.slice(-1), ...pairs.filter((_, index) => index % 2 === 1)];
}

function callType(form: CallForm, name: string, args: readonly Scalar[]): HostType | undefined {
  const types = args.map(({ type }) => type);
  switch (form) {
    case "operator":
      return operatorType(name, types);
    case "function":
      return functionType(name, types);
    case "case":
    case "caseOf":
      return choiceType(resultsOf({ form, args }).map(({ type }) => type));
    case "choice":
      return name === "nullif" ? nullIfType(types) : choiceType(types);
    case "deferred":
      return types[0];
    case "array":
    case "cast":
    case "collate":
    case "native":
      return undefined;
    default:
      return BOOL;
  }
}

export const call = (form: CallForm, name: string, args: readonly Scalar[], more: Partial<Call> = {}): Call => ({
  kind: "call",
  form,
  name,
  args,
  type: callType(form, name, args),
  ...more,
});

export const isCall = (
  value: Scalar | undefined,
  form: CallForm,
  name?: string,
): value is Call & { form: typeof form } =>
  value?.kind === "call" && value.form === form && (name === undefined || value.name === name);

/** The call's arguments, or none if it is not such a call. */
export const argsOf = (value: Scalar | undefined, form: CallForm, name?: string): readonly Scalar[] =>
  isCall(value, form, name) ? value.args : [];

export const operator = (name: string, ...args: Scalar[]): Call => call("operator", name, args);

export const builtIn = (name: string, ...args: Scalar[]): Call => call("function", name, args);

export const coalesce = (...args: Scalar[]): Call => call("choice", "coalesce", args);

export const test = (name: string, operand: Scalar): Call => call("test", name, [operand]);

export const not = (condition: Scalar): Call => call("not", "", [condition]);

/** SQL that reads none of the plan's columns. */
export const native = (sql: string, type: HostType | undefined): Call =>
  call("native", "", [], { pieces: [sql], type });

/** A cast keeps its operand's collation. */
export const castType = (operand: Scalar, type: HostType): HostType | undefined =>
  !isText(type) ? type : operand.type && { ...type, collate: operand.type.collate };

/** To a common type, by its name. */
export function cast(operand: Scalar, name: string): Scalar {
  const typeName = { names: [{ String: { sval: name } }] };
  return call("cast", name, [operand], { typeName, type: castType(operand, { name }) });
}

/** A quoted literal that nothing gives a type to is text. */
export const typed = (value: Scalar): Scalar => (isUntyped(value) ? cast(value, "text") : value);

export const asType = (value: Scalar, type: HostType): Scalar =>
  value.type && typeSql(value.type) === type.name ? value : cast(value, type.name);

const termsOf =
  (form: "and" | "or") =>
  (condition: Scalar): readonly Scalar[] =>
    isCall(condition, form) ? condition.args.flatMap(termsOf(form)) : [condition];

export const disjunctsOf = termsOf("or");

export const conjunctsOf = (condition: Scalar): readonly Scalar[] =>
  termsOf("and")(condition).filter((term) => term.kind !== "constant" || !term.syntax.boolval?.boolval);

export const allOf = (terms: readonly Scalar[]): Scalar =>
  terms.length > 1 ? call("and", "", terms) : (terms[0] ?? TRUE);

/** There is at least one term. */
export const anyOf = (terms: readonly Scalar[]): Scalar => (terms.length > 1 ? call("or", "", terms) : allOf(terms));

export const isAmong = (operand: Scalar, query: Query): Subquery => ({
  kind: "subquery",
  form: "any",
  test: { operand, operator: "=" },
  query,
  type: BOOL,
});

/**
 * A condition that holds at least for the first `count` rows of its join by the key, among those that pass the checks that
 * are still to come. It is volatile so that no rule moves it to other rows than those.
 */
export const firstRowsMark = (key: Scalar, count: Scalar, isDescending: Scalar): Call =>
  call("superset", "", [key, count, isDescending], { volatile: true });

export const isFirstRowsMark = (value: Scalar): boolean => argsOf(value, "superset").length > 1;

export const scalarSubquery = (query: Query): Subquery => ({
  kind: "subquery",
  form: "scalar",
  query,
  type: query.outputs.length === 1 ? query.outputs[0]?.type : undefined,
});

export function measure(name: string, args: readonly Scalar[], more: Partial<Measure> = {}): Measure {
  const type = functionType(
    name,
    args.map((arg) => arg.type),
  );
  return { column: newColumn(name, type), name, args, star: name === "count" && args.length === 0, ...more };
}

export function filter(input: Plan, conditions: readonly Scalar[]): Plan {
  if (conditions.length === 0) return input;
  if (input.kind === "join") return { ...input, conditions: [...input.conditions, ...conditions] };
  return { kind: "join", inputs: [input], conditions };
}

export const join = (inputs: readonly Plan[], conditions: readonly Scalar[]): Plan =>
  inputs.length === 1 && inputs[0] ? filter(inputs[0], conditions) : { kind: "join", inputs, conditions };

/** Any plan is a join of at least itself. */
export const asJoin = (plan: Plan): Join =>
  plan.kind === "join" ? plan : { kind: "join", inputs: [plan], conditions: [] };

/** The scan, if the plan is one table with any conditions on it. */
export function loneScanOf(plan: Plan): Scan | undefined {
  const [first, another] = asJoin(plan).inputs;
  return first?.kind === "scan" && !another ? first : undefined;
}

/** PostgreSQL moves no condition into it, or out of it. */
export const fenced = (input: Plan): Plan => ({ kind: "sort", input, keys: [], offset: integer(0), settlesTies: true });

/** Reads the shared query under these columns. */
export const readShared = (shared: SharedQuery, columns: readonly PlanColumn[]): SharedScan => ({
  kind: "shared",
  shared,
  columns,
});
