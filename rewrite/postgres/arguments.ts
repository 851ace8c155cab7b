import type { Expr } from "../backend-tree.ts";
import { ordinalOf } from "../expressions/nodes.ts";
import { toLocal } from "../expressions/time-zone.ts";
import { refuse } from "../verdict.ts";
import { asText, type Locale, type Operand, resolve } from "./operand.ts";

/** A call's arguments, each in the form that its function's reader asks for. */
export class Arguments {
  readonly all: readonly Operand[];
  readonly locale: Locale;

  constructor(all: readonly Operand[], locale: Locale) {
    this.all = all;
    this.locale = locale;
  }

  at(index: number): Operand {
    return this.all[index] ?? refuse({ kind: "missing", owner: "the call", what: `argument ${index + 1}` });
  }

  value(index: number): Expr {
    return resolve(this.at(index), this.locale);
  }

  text(index: number): Expr {
    return asText(this.at(index), this.locale);
  }

  word(index: number): string {
    const text = this.text(index);
    const known = text.kind === "literal" && text.type.kind === "text" ? text.value : null;
    return known ?? refuse({ kind: "mismatch", what: `argument ${index + 1}`, expected: "constant text" });
  }

  integer(index: number): number {
    const value = this.value(index);
    const ordinal = value.type.kind === "integer" ? ordinalOf(value) : undefined;
    return ordinal === undefined
      ? refuse({ kind: "mismatch", what: `argument ${index + 1}`, expected: "a constant integer" })
      : Number(ordinal);
  }

  /** A date or timestamp as the session's clock reads it. */
  localTime(index: number): Expr {
    const value = this.value(index);
    return value.type.kind === "timestamptz" ? toLocal(value, this.locale.timeZone()) : value;
  }
}

/** By a function's name: the most arguments that it takes, and its reader. */
export type Readers = Readonly<Record<string, readonly [number, (args: Arguments) => Expr]>>;
