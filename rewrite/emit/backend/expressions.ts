// Translates the plan's expressions into the backend's, and refuses what it cannot put exactly.

import { COMPARISONS, type Expr, type Select } from "../../backend-tree.ts";
import { pushFilter } from "../../cold/push-filter.ts";
import { comparable, compare, inList, inLongList, isDistinct } from "../../expressions/comparison.ts";
import { choose, coalesce, extreme, nullWhere } from "../../expressions/conditional.ts";
import { and, asCondition, conjunctsOf, isNull, isTrue, not, or } from "../../expressions/logic.ts";
import { nullLiteral, TRUE } from "../../expressions/nodes.ts";
import type { Listed } from "../../expressions/rows.ts";
import { argsOf, isCall, isFirstRowsMark, resultsOf } from "../../plan/build.ts";
import { columnsIn } from "../../plan/columns.ts";
import { givesAtMostOneRow } from "../../plan/may-fail.ts";
import type { Call, PlanColumn, Query, Scalar, Subquery } from "../../plan/nodes.ts";
import { isExact } from "../../plan/types.ts";
import { readCast } from "../../postgres/casts.ts";
import { readFunction } from "../../postgres/functions.ts";
import { MOST_LISTED } from "../../postgres/limits.ts";
import { readList } from "../../postgres/lists.ts";
import { commonOperands, type Locale, type Operand, operatorOperands, resolve } from "../../postgres/operand.ts";
import { isLikeOperator, readLike, readOperation, readOperator } from "../../postgres/operators.ts";
import { required } from "../../postgres/syntax.ts";
import { parseArray } from "../../postgres/value-text.ts";
import type { Dialect } from "../../print/dialect.ts";
import { BOOLEAN, BYTEWISE } from "../../types.ts";
import { attempt, Refusal, refuse } from "../../verdict.ts";
import { approximateEnds, compareApproximately, type ExactParts } from "./approximate.ts";
import { readConstant, trimmed } from "./constants.ts";
import { impliedSearch } from "./containment.ts";
import { documentText } from "./documents.ts";
import { sampleValue } from "./samples.ts";

export interface Target {
  readonly locale: Locale;
  readonly dialect: Dialect;
}

export interface ExpressionScope extends Target {
  column(column: PlanColumn): Expr;
  subquery(query: Query): Select;
}

const unsupported = (what: string): never => refuse({ kind: "unsupported", what });

/** A VARCHAR that passes through an operator or an aggregate comes out as text. */
export const asPlainText = (value: Expr): Expr =>
  value.type.kind === "text" ? { ...value, type: { ...value.type, variant: undefined } } : value;

export class Expressions {
  readonly locale: Locale;

  constructor(
    private readonly scope: ExpressionScope,
    /** The result is only compared, so the scale that it would print with does not matter. */
    private readonly isCompared = false,
  ) {
    this.locale = scope.locale;
  }

  readonly value = (value: Scalar | undefined): Expr => resolve(this.operand(value), this.locale);

  /** Never refuses: under AND, OR and NOT, each part that cannot be translated becomes opaque. */
  readonly condition = (value: Scalar): Expr => {
    const read = attempt(() => {
      if (isCall(value, "and") || isCall(value, "or"))
        return (value.form === "and" ? and : or)(value.args.map(this.condition));
      const [negated] = argsOf(value, "not");
      return negated ? not(this.condition(negated)) : asCondition(resolve(this.operand(value), this.locale, BOOLEAN));
    });
    return read instanceof Refusal
      ? and([this.search(value), { kind: "opaque", type: BOOLEAN, reason: read.reason }])
      : read;
  };

  /** A condition that only keeps rows, so that it may be false in the place of null. It comes with the searches that it implies. */
  readonly filter = (value: Scalar): Expr => {
    if (isCall(value, "and") || isCall(value, "or"))
      return (value.form === "and" ? and : or)(value.args.map(this.filter));
    const read = this.condition(value);
    return conjunctsOf(read).some(({ kind }) => kind === "opaque") ? read : and([this.search(value), read]);
  };

  private search(condition: Scalar): Expr {
    const search = attempt(() => impliedSearch(condition, this.scope.column));
    return search instanceof Refusal ? TRUE : search;
  }

  private readonly exactParts: ExactParts = {
    value: this.value,
    conditions: (choice) => this.conditionsOf(choice as Call),
  };

  /** What a sort key lies between, in the form in which the backend sorts as PostgreSQL does. */
  ends(key: Scalar): { low: Expr; high: Expr } {
    const exact = attempt(() => comparable(this.value(key), true));
    if (!(exact instanceof Refusal)) return { low: exact, high: exact };
    const approximate = attempt(() => approximateEnds(key, this.exactParts));
    if (approximate instanceof Refusal) throw exact;
    return approximate;
  }

  readonly operand = (given: Scalar | undefined): Operand => {
    const value = required(given);
    switch (value.kind) {
      case "column":
        return this.scope.column(value);
      case "constant":
        return this.plain(readConstant(value.syntax));
      case "sent":
        return sampleValue(value, this.locale);
      case "keys":
        return TRUE;
      case "subquery":
        return this.subquery(value);
      case "parameter":
        return unsupported("a parameter of this type");
      case "call":
        return this.plain(this.call(value));
    }
  };

  private plain(operand: Operand): Operand {
    return this.isCompared ? trimmed(operand) : operand;
  }

  private call(call: Call): Operand {
    const { form, name, args } = call;
    const [first, second] = args;
    switch (form) {
      case "and":
      case "or":
      case "not":
        return this.condition(call);
      case "operator":
        return this.operator(call);
      case "function":
        return readFunction(name, args.map(this.operand), this.locale);
      case "test":
        return this.test(name, required(first));
      case "isDistinct":
        return isDistinct(...operatorOperands(this.operand(first), this.operand(second), this.locale));
      case "list":
        return this.list(call);
      case "any":
      case "all":
        return this.quantified(call);
      case "case":
      case "caseOf":
        return this.branches(call);
      case "choice":
        return this.choice(call);
      case "cast": {
        const type = required(call.typeName);
        return type.arrayBounds
          ? unsupported("an array that is not a list")
          : readCast(this.operand(first), type, this.locale);
      }
      case "collate": {
        const operand = this.value(first);
        if (operand.type.kind !== "text" || (name !== "C" && name !== "POSIX"))
          refuse({ kind: "unknown", what: `the collation ${name}` });
        return { ...operand, type: { ...operand.type, collation: { ...BYTEWISE, name: `"${name}"` } } };
      }
      case "superset":
        if (isFirstRowsMark(call)) return TRUE;
        return pushFilter(this.filter(required(first)), this.scope.dialect).filter;
      case "deferred":
        return refuse({ kind: "deferred" });
      case "array":
        return unsupported("an array that is not a list");
      case "native":
        return unsupported(name === "function" ? "a call in this form" : `a ${name || "native expression"}`);
    }
  }

  /** For `'{…}'::type[]`, as PostgreSQL writes an array. Undefined for an array in another form. */
  listed(array: Scalar | undefined, most: number): Listed | undefined {
    const [text] = argsOf(array, "cast");
    const typeName = isCall(array, "cast") ? array.typeName : undefined;
    const isPlain = typeName?.arrayBounds && text?.kind === "constant" && text.syntax.sval;
    return isPlain ? readList(isPlain.sval ?? "", typeName, most, this.locale) : undefined;
  }

  /** The elements of an array constant or constructor, or null for a null array. */
  elements(array: Scalar | undefined): Operand[] | null {
    if (isCall(array, "array")) return this.common(array.args);
    if (array?.kind === "sent" && array.type?.name.endsWith("[]"))
      return [this.operand({ ...array, type: { name: array.type.name.slice(0, -2) } })];
    if (!isCall(array, "cast")) {
      const operand = this.operand(array);
      if (operand.kind !== "untyped") refuse({ kind: "notConstant", what: "the array" });
      return operand.text === null
        ? null
        : parseArray(operand.text, MOST_LISTED).map((text) => ({ kind: "untyped", text }));
    }
    const [inner] = array.args;
    const elements = isCall(inner, "array") ? inner.args.map(this.operand) : this.elements(inner);
    return elements?.map((element) => readCast(element, required(array.typeName), this.locale)) ?? null;
  }

  /** Whether a value reads as a literal, an interval or an array of literals. */
  isPlain(value: Scalar): boolean {
    const isArray = isCall(value, "array") || (isCall(value, "cast") && value.typeName?.arrayBounds);
    const read = attempt(() => (isArray ? (this.elements(value) ?? []) : [this.operand(value)]));
    return !(read instanceof Refusal) && read.every(({ kind }) => ["literal", "interval", "untyped"].includes(kind));
  }

  private common(values: readonly (Scalar | undefined)[]): Expr[] {
    return commonOperands(values.map(this.operand), this.locale);
  }

  private operator({ name, args }: Call): Operand {
    const [left, right] = args.length > 1 ? args : [undefined, args[0]];
    const escaping = isLikeOperator(name) ? argsOf(right, "function", "like_escape") : [];
    if (escaping.length > 0) {
      const [pattern, escapeWith] = escaping.map(this.value);
      const character = escapeWith?.kind === "literal" ? escapeWith.value : null;
      if (character === null || [...character].length > 1)
        refuse({ kind: "mismatch", what: "the escape", expected: "one constant character" });
      return readLike(name, this.operand(left), required(pattern), character, this.locale);
    }
    if (left && right && COMPARISONS.some((known) => known === name)) return this.comparison(name, left, right);
    if (name === "->>") return documentText(required(left), required(right), this.scope);
    // The scale of a quotient depends on those of its operands, so they are not trimmed.
    const { operand } = name === "/" ? new Expressions(this.scope) : this;
    return readOperation(name, left && operand(left), operand(right), this.locale);
  }

  private comparison(name: string, left: Scalar, right: Scalar): Expr {
    const exactly = (by: Expressions) =>
      attempt(() => readOperator(name, by.operand(left), by.operand(right), this.locale));
    const exact = exactly(this);
    if (!(exact instanceof Refusal)) return exact;
    const operator = COMPARISONS.find((known) => known === name);
    if (!operator || !isExact(left.type) || !isExact(right.type)) throw exact;
    // Without the zeros that end a factor, a product may fit in the backend's digits.
    const shorter = [left, right].every(isArithmetic) ? exactly(new Expressions(this.scope, true)) : exact;
    if (!(shorter instanceof Refusal)) return shorter;
    const approximate = attempt(() => compareApproximately(operator, left, right, this.exactParts));
    if (approximate instanceof Refusal) throw exact;
    return approximate;
  }

  private test(name: string, operand: Scalar): Expr {
    const tested = name.endsWith("NULL") ? this.value(operand) : this.condition(operand);
    // A row of nulls is null too, and its text is not.
    if (tested.type.kind === "verbatim") refuse({ kind: "verbatim" });
    const holds = /NULL|UNKNOWN/.test(name) ? isNull(tested) : isTrue(name.endsWith("TRUE") ? tested : not(tested));
    return name.startsWith("IS NOT") ? not(holds) : holds;
  }

  /** PostgreSQL gives a common type to two or more constants, and compares the other items one by one. */
  private list({ name, args: [left, ...items] }: Call): Expr {
    const constants = items.filter((item) => columnsIn(item).size === 0);
    const together = new Set(constants.length > 1 ? constants : []);
    const [operand, ...values] = this.common([left, ...together]);
    const padsOtherwise = ({ type }: Expr) =>
      type.kind === "text" && operand?.type.kind === "text" && !type.padded !== !operand.type.padded;
    if (values.some(padsOtherwise)) unsupported("a list that mixes CHAR with text");
    const others = items
      .filter((item) => !together.has(item))
      .map((item) => this.comparison("=", required(left), item));
    const found = or([inList(required(operand), values), ...others]);
    return name === "=" ? found : not(found);
  }

  private quantified({ form, name, args: [given, array] }: Call): Expr {
    const [left, any] = [this.operand(given), form === "any"];
    // A long list of integers has a quicker way to the same condition.
    if (any && name === "=" && left.kind === "column" && left.type.kind === "integer") {
      const listed = attempt(() => this.listed(array, MOST_LISTED));
      const found = listed && !(listed instanceof Refusal) ? inLongList(left, listed) : undefined;
      if (found) return found;
    }
    const elements = this.elements(array);
    if (!elements) return nullLiteral(BOOLEAN);
    const [first] = elements;
    if (!first || name !== (any ? "=" : "<>"))
      return (any ? or : and)(elements.map((element) => readOperator(name, left, element, this.locale)));
    const [operand] = operatorOperands(left, first, this.locale);
    const found = inList(
      operand,
      elements.map((element) => operatorOperands(operand, element, this.locale)[1]),
    );
    return any ? found : not(found);
  }

  private conditionsOf({ form, args }: Call): Expr[] {
    const [operand, ...rest] = form === "caseOf" ? args : [undefined, ...args];
    const tests = (rest as Scalar[]).filter((_, index) => index % 2 === 0 && index < rest.length - 1);
    return tests.map((test) => {
      if (!operand) return this.condition(test);
      return operand.kind === "constant"
        ? readOperator("=", this.value(operand), this.operand(test), this.locale)
        : this.comparison("=", operand, test);
    });
  }

  private branches(call: Call): Expr {
    const [otherwise, ...results] = this.common(resultsOf(call));
    const chosen = choose(this.conditionsOf(call), [...results, required(otherwise)]);
    const { type } = required(otherwise);
    return chosen.type.kind === "text" && type.kind === "text"
      ? { ...chosen, type: { ...chosen.type, variant: type.variant } }
      : chosen;
  }

  private choice({ name, args }: Call): Expr {
    if (name === "coalesce") return coalesce(this.common(args));
    if (name !== "nullif") return extreme(name === "least" ? "<=" : ">=", this.common(args));
    const left = this.operand(args[0]);
    const [value, other] = operatorOperands(left, this.operand(args[1]), this.locale);
    // The result has the type that the operator takes, which is plain only when nothing was converted.
    const family = ({ type }: Expr) => (type.kind === "text" && type.padded ? "padded" : type.kind);
    const unchanged = value === left && (family(value) === family(other) || family(value) === "decimal");
    return unchanged
      ? asPlainText(nullWhere(compare("=", value, other), value))
      : unsupported("a NULLIF that mixes types");
  }

  private subquery({ form, test, query }: Subquery): Expr {
    const select = this.scope.subquery(query);
    if (form === "exists") return { kind: "subquery", form, select, type: BOOLEAN };
    const [output, another] = select.outputs;
    if (!output || another) return unsupported("a subquery of several columns");
    if (form === "scalar") {
      if (!givesAtMostOneRow(query.input)) unsupported("a subquery that may give several rows");
      return { kind: "subquery", form, select, type: output.type, range: output.range, ascii: output.ascii };
    }
    if (form !== "any" || test?.operator !== "=") return unsupported("this form of subquery");
    const equal = compare("=", ...operatorOperands(this.operand(test.operand), output, this.locale));
    const [operand, value] =
      equal.kind === "call" && equal.operation === "=" && output.kind !== "literal" ? equal.args : [];
    if (!operand || !value || this.value(test.operand).kind === "literal")
      return unsupported("a subquery that is compared with a constant");
    return { kind: "subquery", form: "in", operand, select: { ...select, outputs: [value] }, type: BOOLEAN };
  }
}

/** Its value does not depend on the scales of the decimals in it. */
const isArithmetic = (value: Scalar): boolean =>
  value.kind !== "call" ||
  (value.form === "cast" && value.name === "numeric" && value.args.every(isArithmetic)) ||
  (value.form === "operator" && /^[-+*/]$/.test(value.name) && value.args.every(isArithmetic));
