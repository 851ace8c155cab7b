import type { Arithmetic } from "../expressions/arithmetic.ts";
import { ordinalOf } from "../expressions/nodes.ts";
import { MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";
import { floatKindOf, isMoment, toFloatKind, toLocalMoment, toNumber } from "./convert.ts";
import { gregorian, plusDays, plusMonths, SECOND, shifted } from "./dates.ts";
import { floatArithmetic, numberArithmetic, numberFrom } from "./numbers.ts";
import { missing, unsupported } from "./refusals.ts";
import { exactly, type Session, type Value } from "./value.ts";

function momentArithmetic(operation: Arithmetic, moment: Value, other: Value, session: Session): Value {
  if (operation !== "add" && operation !== "subtract") missing("a date", operation);
  const sign = operation === "add" ? 1n : -1n;
  const amount = sign * (ordinalOf(other.expr) ?? 0n);
  if (other.kind === "months") {
    if (moment.kind === "zoned") unsupported("adding months to a timestamp with a time zone");
    return plusMonths(moment, Number(amount), false);
  }
  if (other.kind === "days") {
    if (moment.kind === "date" && amount % SECOND !== 0n) missing("a DATE", "fraction");
    return shifted(moment, amount);
  }
  if (sign > 0n || moment.kind !== "date" || other.kind !== "date") {
    return plusDays(toLocalMoment(moment, session), toNumber(other, session), sign);
  }
  const [later, earlier] = [moment, other].map((date) => ordinalOf(gregorian(exactly(date))));
  if (later === undefined || earlier === undefined) refuse({ kind: "rounding", what: "the days between two dates" });
  return numberArithmetic("divide", numberFrom(String(later - earlier)), numberFrom(String(MICROS_PER_DAY)));
}

/** Arithmetic on numbers, floats, dates and intervals. */
export function calculate(operation: Arithmetic, left: Value, right: Value, session: Session): Value {
  if (isMoment(left)) return momentArithmetic(operation, left, right, session);
  if (isMoment(right) && operation === "add") return momentArithmetic(operation, right, left, session);
  const float = floatKindOf([left, right]);
  if (!float) return numberArithmetic(operation, toNumber(left, session), toNumber(right, session));
  return floatArithmetic(operation, float, toFloatKind(float, left, session), toFloatKind(float, right, session));
}
