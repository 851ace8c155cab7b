// While a statement is planned, the values and rows that PostgreSQL will send are not known. These stand in for them.

import type { ColumnRef, Facts } from "../../backend-tree.ts";
import { type TableFacts, tableColumn } from "../../cold/table.ts";
import { column, decimalLiteral, nullLiteral } from "../../expressions/nodes.ts";
import type { PlanColumn, SentValue } from "../../plan/nodes.ts";
import { anywhere } from "../../plan/properties.ts";
import { assumedBounds, assumedType } from "../../plan/tables.ts";
import { typeSql } from "../../plan/types.ts";
import type { Locale, Operand } from "../../postgres/operand.ts";
import type { Column } from "../../types.ts";
import { refuse } from "../../verdict.ts";

export function storedColumn(alias: string, table: TableFacts, stored: Column): ColumnRef {
  const reference = tableColumn(alias, table, stored);
  if (reference.type.kind !== "text" || stored.declared === "text") return reference;
  if (reference.type.padded) {
    const [, length] = /^character\((\d+)\)$/.exec(stored.declared) ?? [];
    return length ? { ...reference, paddedTo: Number(length) } : reference;
  }
  const variant = stored.declared.startsWith("character varying") ? "varchar" : "domain";
  const [, length] = /^character varying\((\d+)\)$/.exec(stored.declared) ?? [];
  return { ...reference, type: { ...reference.type, variant, longest: length ? Number(length) : undefined } };
}

const ASSUMED_ROWS = 1_000_000;

export function sampleColumn({ origin, type, name }: PlanColumn, locale: Locale): Facts {
  if (origin?.stored && origin.facts) return storedColumn(origin.alias, origin.facts, origin.stored);
  const assumed = assumedType(
    type ?? refuse({ kind: "unknown", what: `the type of ${name}` }),
    locale.defaultCollation,
  );
  const variant =
    type?.name === "varchar" && assumed.kind === "text" ? { ...assumed, variant: "varchar" as const } : assumed;
  return column("", "", variant, assumedBounds(assumed, ASSUMED_ROWS));
}

const mayDivide = anywhere((part) => {
  if (part.kind === "shared") return part.shared.unplaced?.outputs.some(mayDivide) ?? false;
  return part.kind === "call"
    ? part.name === "/"
    : "measures" in part && part.measures.some(({ name }) => name === "avg");
});

export function sampleValue({ type, value }: SentValue, locale: Locale): Operand {
  if (type?.name === "interval") return { kind: "interval", months: 0, days: 1, micros: 0n };
  if (type?.name === "numeric" && mayDivide(value)) return decimalLiteral("0.33333333333333333333");
  // A value's own length and built-in collation are read from its text.
  const plain = type && { name: type.name, modifier: type.name === "bpchar" ? "1" : undefined };
  const { type: assumed } = sampleColumn({ kind: "column", name: "a value", type: plain }, locale);
  if (assumed.kind === "verbatim") refuse({ kind: "unsupported", what: `a value of type ${type && typeSql(type)}` });
  return nullLiteral(
    assumed.kind === "decimal" ? { kind: "decimal", precision: assumed.precision, scale: 0 } : assumed,
  );
}
