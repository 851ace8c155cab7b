// Each reader accepts just the signatures that it is exact for: the builders refuse any other argument type.

import { descendantsOf, type Expr, type Rounding } from "../backend-tree.ts";
import { arithmetic, signChange } from "../expressions/arithmetic.ts";
import { compare } from "../expressions/comparison.ts";
import { choose, coalesce, nullWhere } from "../expressions/conditional.ts";
import { integerToText, isExactNumber, toDecimal, toFloat } from "../expressions/convert.ts";
import { isNull } from "../expressions/logic.ts";
import { call, integerLiteral, isNullLiteral, nullLiteral } from "../expressions/nodes.ts";
import { printedScale } from "../expressions/printed-scale.ts";
import { rangeOf } from "../expressions/ranges.ts";
import { rounded } from "../expressions/rounding.ts";
import {
  changeCase,
  concat,
  lastCharacters,
  lengthOf,
  position,
  replace,
  splitPart,
  substring,
  textLiteral,
  trim,
} from "../expressions/text.ts";
import { DOUBLE, INTEGER } from "../types.ts";
import { refuse } from "../verdict.ts";
import { Arguments, type Readers } from "./arguments.ts";
import { convert } from "./casts.ts";
import { defaultText, type Locale, type Operand, operatorOperands, roundedDecimal } from "./operand.ts";
import { TIME_FUNCTIONS } from "./time-functions.ts";

/** Unlike `||`, it skips nulls. */
function readConcat(args: Arguments): Expr {
  const type = defaultText(args.locale);
  const parts = args.all.map((_, index) => {
    const value = args.value(index);
    const text =
      value.type.kind === "text" ? { ...value, type: { ...value.type, padded: false } } : integerToText(value, type);
    return coalesce([text, textLiteral("", type)]);
  });
  return concat(parts);
}

function readTrim(args: Arguments, ...sides: ("trimStart" | "trimEnd")[]): Expr {
  return sides.reduce((text, side) => trim(side, text, args.all.length > 1 ? args.word(1) : " "), args.text(0));
}

function readScale(args: Arguments): Expr {
  const value = toDecimal(args.value(0));
  const keys = descendantsOf(value).filter(({ isGroupKey }) => isGroupKey);
  return nullWhere(isNull(value), printedScale(value, keys));
}

/** The cast to a length that no value reaches, by which a hybrid view reads a VARCHAR. */
function readUnboundedVarchar(args: Arguments): Expr {
  if (args.integer(1) < 2 ** 30) refuse({ kind: "unsupported", what: "a cast that may cut the value" });
  return convert(args.text(0), { ...defaultText(args.locale), variant: "varchar" }, args.locale);
}

function readSign(args: Arguments): Expr {
  const value = args.value(0);
  if (value.type.kind !== "decimal") refuse({ kind: "inexact", what: "the sign of a float" });
  const tests = ([">", "=", "<"] as const).map((operator) => compare(operator, value, integerLiteral(0)));
  return toDecimal(choose(tests, [...[1, 0, -1].map(integerLiteral), nullLiteral(INTEGER)]));
}

/** With one argument, PostgreSQL takes an integer to be a float. */
const readRounding = (rounding: Rounding) => (args: Arguments) =>
  roundedDecimal(rounding, args.all.length > 1 ? args.integer(1) : 0, args.at(0)) ??
  (args.all.length > 1
    ? rounded(rounding, args.integer(1), toDecimal(args.value(0)))
    : call(`whole.${rounding}`, [toFloat(args.value(0), DOUBLE)], { type: DOUBLE }));

/** Of decimals only: with floats, PostgreSQL's versions round a value at a bucket's edge differently. */
function readBucket(args: Arguments): Expr {
  const [value, low, high, count] = [args.value(0), args.value(1), args.value(2), args.integer(3)];
  const [numbers, width] = [[value, low, high], arithmetic("subtract", high, low)];
  const isDecimal = numbers.every(isExactNumber) && numbers.some(({ type }) => type.kind === "decimal");
  const isRising = isDecimal && low.kind === "literal" && high.kind === "literal" && rangeOf(width).min > 0n;
  if (!isRising || numbers.some(isNullLiteral) || count < 1) refuse({ kind: "unsupported", what: "these buckets" });
  const scaled = arithmetic("multiply", arithmetic("subtract", value, low), integerLiteral(count));
  const before = convert(rounded("floor", 0, scaled, width), INTEGER, args.locale);
  const buckets = [integerLiteral(-1), integerLiteral(count), before];
  return arithmetic("add", choose([compare("<", value, low), compare(">=", value, high)], buckets), integerLiteral(1));
}

const readSubstring = (args: Arguments): Expr =>
  substring(args.text(0), args.integer(1), args.all.length > 2 ? args.integer(2) : undefined);

/** A negative count leaves out so many characters at the start. */
function readRight(args: Arguments): Expr {
  const [text, count] = [args.text(0), args.integer(1)];
  if (count === -(2 ** 31)) refuse({ kind: "overflow", type: "integer" });
  return count < 0 ? substring(text, 1 - count) : lastCharacters(text, count);
}

const FUNCTIONS: Readers = {
  abs: [1, (args) => signChange("abs", args.value(0))],
  mod: [2, (args) => arithmetic("remainder", ...operatorOperands(args.at(0), args.at(1), args.locale))],
  round: [2, readRounding("round")],
  trunc: [2, readRounding("trunc")],
  floor: [1, readRounding("floor")],
  ceil: [1, readRounding("ceil")],
  ceiling: [1, readRounding("ceil")],
  sign: [1, readSign],
  width_bucket: [4, readBucket],
  scale: [1, readScale],
  varchar: [3, readUnboundedVarchar],
  upper: [1, (args) => changeCase("upper", args.text(0))],
  lower: [1, (args) => changeCase("lower", args.text(0))],
  length: [1, (args) => lengthOf("length", args.text(0))],
  char_length: [1, (args) => lengthOf("length", args.text(0))],
  character_length: [1, (args) => lengthOf("length", args.text(0))],
  octet_length: [1, (args) => lengthOf("byteLength", args.value(0))],
  substr: [3, readSubstring],
  substring: [3, readSubstring],
  left: [2, (args) => substring(args.text(0), 1, args.integer(1))],
  right: [2, readRight],
  split_part: [3, (args) => splitPart(args.text(0), args.word(1), args.integer(2))],
  btrim: [2, (args) => readTrim(args, "trimStart", "trimEnd")],
  ltrim: [2, (args) => readTrim(args, "trimStart")],
  rtrim: [2, (args) => readTrim(args, "trimEnd")],
  concat: [100, readConcat],
  replace: [3, (args) => replace(args.text(0), args.text(1), args.text(2))],
  strpos: [2, (args) => position(args.text(0), args.text(1))],
  position: [2, (args) => position(args.text(0), args.text(1))],
  starts_with: [2, (args) => compare("=", position(args.text(0), args.text(1)), integerLiteral(1))],
  ...TIME_FUNCTIONS,
};

export const isPushedFunction = (name: string): boolean =>
  Object.hasOwn(FUNCTIONS, name) || /^(avg|bool_\w+|every|var\w+|stddev\w*)$/.test(name);

export function readFunction(name: string, operands: readonly Operand[], locale: Locale): Expr {
  const [most, read] = (Object.hasOwn(FUNCTIONS, name) && FUNCTIONS[name]) || [0, undefined];
  if (!read || operands.length > most) refuse({ kind: "unsupported", what: `the function ${name}` });
  return read(new Arguments(operands, locale));
}
