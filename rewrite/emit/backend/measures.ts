// Translates the calls of aggregates and window functions.

import type { SortKey as BackendSortKey, Expr, Facts, WindowCall } from "../../backend-tree.ts";
import { count, extremeOf, sum, truthOf } from "../../expressions/aggregates.ts";
import { comparable } from "../../expressions/comparison.ts";
import { ordinalOf } from "../../expressions/nodes.ts";
import { intervalText } from "../../expressions/span.ts";
import { integerOf } from "../../plan/build.ts";
import type { Measure, Scalar, SortKey, WindowFrame } from "../../plan/nodes.ts";
import { resolve } from "../../postgres/operand.ts";
import { required } from "../../postgres/syntax.ts";
import { BIGINT, INTEGER } from "../../types.ts";
import { refuse } from "../../verdict.ts";
import { asPlainText, type Expressions } from "./expressions.ts";

export function aggregateCall({ name, args, distinct, filter, order, star }: Measure, expressions: Expressions): Expr {
  if (order || args.length !== (star ? 0 : 1)) refuse({ kind: "unsupported", what: `this call of ${name}` });
  const options = { distinct, filter: filter && expressions.condition(filter) };
  const given = args[0] && expressions.operand(args[0]);
  if (given?.kind === "span" && !distinct) {
    if (name === "sum") return intervalText(given, (field) => sum(field, options));
    if (name === "min" || name === "max")
      return intervalText({ ...given, micros: extremeOf(name, given.micros, options) });
  }
  const only = () => resolve(required(given), expressions.locale);
  switch (name) {
    case "count":
      return count(star ? undefined : only(), options);
    case "sum":
      return sum(only(), options);
    case "min":
    case "max":
      return extremeOf(name, asPlainText(only()), options);
    case "every":
    case "bool_and":
      return truthOf("every", only(), options);
    case "bool_or":
      return truthOf("some", only(), options);
    default:
      return refuse({ kind: "unsupported", what: `the function ${name}` });
  }
}

export const sortKeys = (keys: readonly SortKey[], expressions: Expressions): BackendSortKey[] =>
  keys.map(({ value, descending, nullsFirst }) => ({
    expr: comparable(expressions.value(value), true),
    descending,
    nullsFirst,
  }));

const MOST_ROWS = { min: 1n, max: 10n ** 11n };

/** A count of rows that is written out. */
function rowCount(value: Scalar | undefined, least: bigint, expressions: Expressions): Expr {
  const given = expressions.value(value);
  const rows = given.type.kind === "integer" ? ordinalOf(given) : undefined;
  return rows !== undefined && rows >= least && rows < 2n ** 31n
    ? given
    : refuse({ kind: "notConstant", what: "a window's count of rows" });
}

function frameSql({ units, edges, exclude }: WindowFrame, expressions: Expressions): string {
  if (exclude || units === "GROUPS" || (units === "RANGE" && edges.some(({ offset }) => offset)))
    refuse({ kind: "unsupported", what: "this frame of a window" });
  const [start, end] = edges.map(({ edge, offset }) =>
    offset ? `${ordinalOf(rowCount(offset, 0n, expressions))} ${edge}` : edge,
  );
  // DuckDB counts a negative number of rows in a frame that ends before it starts.
  const [from = 0, to = 0] = edges.map(({ edge, offset }) => {
    const distance = offset ? (integerOf(offset) ?? Number.NaN) : edge === "CURRENT ROW" ? 0 : Number.POSITIVE_INFINITY;
    return edge.endsWith("PRECEDING") ? -distance : distance;
  });
  if (!(from <= to)) refuse({ kind: "unsupported", what: "a frame that may end before it starts" });
  return `${units} BETWEEN ${start} AND ${end}`;
}

function windowFunction(measure: Measure, expressions: Expressions): [WindowCall["function"], Expr[], Facts] {
  const { name, args } = measure;
  const [first, second, third] = args;
  switch (name) {
    case "row_number":
    case "rank":
    case "dense_rank":
      return [name, [], { type: BIGINT, range: MOST_ROWS }];
    case "ntile":
      return [name, [rowCount(first, 1n, expressions)], { type: INTEGER }];
    case "lag":
    case "lead":
    case "first_value":
    case "last_value": {
      if (third) refuse({ kind: "unsupported", what: `a default value of ${name}` });
      const value = expressions.value(first);
      return [name, second ? [value, rowCount(second, 0n, expressions)] : [value], value];
    }
    default: {
      const aggregate = aggregateCall(measure, expressions);
      if (aggregate.kind !== "aggregate")
        refuse({ kind: "unsupported", what: "an aggregate of intervals over a window" });
      // A backend adds up a frame in another order than its rows', and takes -0 for 0.
      if (aggregate.type.kind === "float") refuse({ kind: "inexact", what: "an aggregate of floats over a window" });
      return ["aggregate", [aggregate], aggregate];
    }
  }
}

export function windowCall(measure: Measure, over: WindowFrame, expressions: Expressions): WindowCall {
  const [name, args, { type, range, ascii }] = windowFunction(measure, expressions);
  return {
    kind: "window",
    function: name,
    args,
    partitionBy: over.partition.map((key) => comparable(expressions.value(key), false)),
    orderBy: sortKeys(over.order, expressions),
    frame: frameSql(over, expressions),
    type,
    range,
    ascii,
  };
}
