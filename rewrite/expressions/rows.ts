import type { Expr, Facts, RowsSource } from "../backend-tree.ts";
import type { SqlType } from "../types.ts";
import { textsOf, type ValueList } from "../value-list.ts";
import { refuse } from "../verdict.ts";
import { ordinalOf } from "./nodes.ts";
import { decimalFor, pow10, scaleOfType, spanning, typeRange } from "./ranges.ts";

function factsOf(type: SqlType, values: readonly Expr[]): Facts {
  if (!typeRange(type)) return { type, ascii: values.every(({ ascii }) => ascii) };
  const present = values.filter((value) => ordinalOf(value) !== undefined);
  const scales = new Set(present.map((value) => scaleOfType(value.type)));
  const scale = Math.max(0, ...scales);
  const ordinals = present.map((value) => (ordinalOf(value) ?? 0n) * pow10(scale - scaleOfType(value.type)));
  const range = spanning(ordinals);
  return { type: type.kind === "decimal" ? decimalFor(range, scale, scales.size > 1) : type, range };
}

export interface Listed {
  readonly type: SqlType;
  readonly values: ValueList;
  /** Enough of them to show their range, their scales and whether they are ASCII. */
  readonly samples: readonly Expr[];
}

export const textOf = (value: Expr): string | null =>
  value.kind === "literal" ? value.value : refuse({ kind: "notConstant", what: "a moved value" });

/** A table made of literals, and what is true of each of its columns. Short columns end in nulls. */
export function rowsSource(alias: string, given: readonly Listed[]): { source: RowsSource; facts: Facts[] } {
  const rows = Math.max(...given.map(({ values }) => values.length));
  const columns = given.map(({ type, values, samples }) => {
    const facts = factsOf(type, samples);
    const filled = values.length < rows ? textsOf(values).concat(Array(rows - values.length).fill(null)) : values;
    return { facts, type: facts.type, values: filled };
  });
  return { source: { kind: "rows", alias, columns }, facts: columns.map(({ facts }) => facts) };
}
