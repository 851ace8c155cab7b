import type { TypeName } from "libpg-query";
import type { Expr } from "../backend-tree.ts";
import { integerToText, toDecimal, toFloat, toInteger, toTemporal } from "../expressions/convert.ts";
import { isNullLiteral } from "../expressions/nodes.ts";
import { magnitudeOf, pow10, rangeOf } from "../expressions/ranges.ts";
import { rounded } from "../expressions/rounding.ts";
import { withoutPadding } from "../expressions/text.ts";
import { fromLocal, toLocal } from "../expressions/time-zone.ts";
import { type SqlType, type TextType, TYPES_BY_NAME } from "../types.ts";
import { refuse } from "../verdict.ts";
import { defaultText, type Locale, type Operand, resolve, roundedDecimal } from "./operand.ts";
import { builtInName, integerOf, namesOf } from "./syntax.ts";
import { parseInterval } from "./value-text.ts";

/** The type that a name stands for, or its elements' type for an array. */
export function readType(name: TypeName, locale: Locale): SqlType {
  const builtIn = builtInName(name.names) ?? "";
  if (builtIn === "text") return defaultText(locale);
  if (builtIn === "varchar") return { ...defaultText(locale), variant: "varchar" };
  if (builtIn === "bpchar") return { ...defaultText(locale), padded: true };
  return (
    TYPES_BY_NAME.get(builtIn) ??
    refuse({ kind: "backendLacks", backend: "the backend", feature: `exact type for ${namesOf(name.names).at(-1)}` })
  );
}

/** PostgreSQL's name for the type of a computed value. */
export function typeNameOf(type: SqlType): string {
  if (type.kind === "text") return type.padded ? "bpchar" : type.variant === "varchar" ? "varchar" : "text";
  const same = (other: SqlType) =>
    other.kind === type.kind && (!("bits" in other) || ("bits" in type && other.bits === type.bits));
  return [...TYPES_BY_NAME].find(([, other]) => same(other))?.[0] ?? refuse({ kind: "verbatim" });
}

function toText(operand: Expr, type: TextType): Expr {
  if (operand.type.kind !== "text") return integerToText(operand, type);
  const text = type.padded ? operand : withoutPadding(operand);
  return { ...text, type: { ...type, collation: operand.type.collation, longest: operand.type.longest } };
}

export function convert(operand: Expr, type: SqlType, locale: Locale): Expr {
  switch (type.kind) {
    case "integer":
      return toInteger(operand, type);
    case "decimal":
      return toDecimal(operand);
    case "float":
      return toFloat(operand, type);
    case "text":
      return toText(operand, type);
    case "timestamptz":
      return operand.type.kind === type.kind ? operand : fromLocal(operand, locale.timeZone());
    case "date":
    case "timestamp":
      return toTemporal(operand.type.kind === "timestamptz" ? toLocal(operand, locale.timeZone()) : operand, type);
    default:
      return operand.type.kind === type.kind
        ? operand
        : refuse({ kind: "unsupported", what: `the cast to ${type.kind}` });
  }
}

/** A length is accepted where it changes nothing or only pads a literal, and a precision where every rounded value fits. */
function constrain(value: Expr, [size = 0, scale = 0]: readonly number[]): Expr {
  const { type } = value;
  if (isNullLiteral(value)) return value;
  if (type.kind === "text" && !type.padded && value.kind === "column" && type.longest && type.longest <= size)
    return value;
  if (type.kind === "text" && value.kind === "literal" && value.value !== null) {
    const room = size - [...value.value].length;
    if (room >= 0) return type.padded ? { ...value, value: value.value + " ".repeat(room) } : value;
  }
  if (type.kind === "decimal" && magnitudeOf(rangeOf(value)) < pow10(size + type.scale - scale)) return value;
  return refuse({ kind: "unsupported", what: "a cast that the value may not fit" });
}

/** By the mask that the grammar gives `INTERVAL '3' MONTH` and its kin. */
const INTERVAL_FIELDS = new Map([
  [4, "year"],
  [2, "month"],
  [8, "day"],
  [1024, "hour"],
  [2048, "minute"],
  [4096, "second"],
]);

export function readCast(operand: Operand, name: TypeName, locale: Locale): Operand {
  const modifiers = (name.typmods ?? []).map(
    (modifier) => integerOf(modifier) ?? refuse({ kind: "notConstant", what: "the type's modifier" }),
  );
  if (builtInName(name.names) === "interval" && operand.kind === "untyped") {
    // Any interval gives the same types, and a null one is rare enough to leave to the RDBMS.
    const text = operand.text ?? refuse({ kind: "unsupported", what: "a null interval" });
    if (modifiers.length === 0) return parseInterval(text);
    const unit = modifiers.length === 1 && /^[+-]?\d+$/.test(text) && INTERVAL_FIELDS.get(modifiers[0] ?? 0);
    return unit
      ? parseInterval(`${text} ${unit}`)
      : refuse({ kind: "unsupported", what: "an interval with restricted fields" });
  }
  const type = readType(name, locale);
  const exact = () => convert(resolve(operand, locale, type), type, locale);
  const digits = type.kind === "decimal" && modifiers.length > 0 ? (modifiers[1] ?? 0) : undefined;
  const whole = type.kind === "integer" ? roundedDecimal("round", 0, operand) : undefined;
  if (whole) return convert(whole, type, locale);
  const value =
    digits === undefined ? exact() : (roundedDecimal("round", digits, operand) ?? rounded("round", digits, exact()));
  return modifiers.length ? constrain(value, modifiers) : value;
}
