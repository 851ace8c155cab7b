import type { A_Const, A_Expr, BooleanTest, CaseExpr, FuncCall, Node, SubLink } from "libpg-query";
import { count, extremeOf, sum, truthOf } from "../expressions/aggregates.ts";
import { compare, inList, inLongList, isDistinct } from "../expressions/comparison.ts";
import { choose, coalesce, extreme, nullWhere } from "../expressions/conditional.ts";
import { and, asCondition, isNull, isTrue, not, or } from "../expressions/logic.ts";
import { booleanLiteral, decimalLiteral, integerLiteral, literal, nullLiteral } from "../expressions/nodes.ts";
import type { Expr, Select } from "../plan.ts";
import { BIGINT, BOOLEAN, BYTEWISE, INTEGER } from "../types.ts";
import { refuse } from "../untagged.ts";
import { toOrdinal } from "../values.ts";
import { attempt, Refusal } from "../verdict.ts";
import { readCast } from "./casts.ts";
import { DEFERRED_REASON, isDeferred } from "./deferred.ts";
import { readFunction } from "./functions.ts";
import { MOST_LISTED } from "./limits.ts";
import { readList } from "./lists.ts";
import { commonOperands, type Locale, type Operand, operatorOperands, resolve } from "./operand.ts";
import { isLikeOperator, readLike, readOperator } from "./operators.ts";
import { bodyOf, builtInName, findAll, kindOf, namesOf, partsOf, required } from "./syntax.ts";
import { parseArray } from "./value-text.ts";

interface ExpressionScope {
  readonly locale: Locale;
  column(alias: string, name: string): Expr;
  subquery(select: Node): Select;
}

const NULL: Operand = { kind: "untyped", text: null };

function readConstant({ ival, fval, boolval, sval, isnull }: A_Const): Operand {
  if (isnull) return NULL;
  if (ival) return integerLiteral(ival.ival ?? 0);
  if (boolval) return booleanLiteral(boolval.boolval ?? false);
  if (sval) return { kind: "untyped", text: sval.sval ?? "" };
  const digits = fval?.fval ?? refuse("a bit string is not pushed");
  const type = [INTEGER, BIGINT].find((integer) => toOrdinal(integer, digits) !== undefined);
  return type ? literal(type, digits) : decimalLiteral(digits);
}

/** A VARCHAR that passes through an operator or an aggregate comes out as text. */
const asPlainText = (value: Expr): Expr =>
  value.type.kind === "text" ? { ...value, type: { ...value.type, variant: undefined } } : value;

export const isPushedAggregate = ({ funcname }: FuncCall): boolean =>
  /^(count|sum|min|max|every|bool_and|bool_or)$/.test(builtInName(funcname) ?? "");

/** Reads expressions of a qualified tree, and refuses what it cannot put exactly. */
export class ExpressionReader {
  private readonly scope: ExpressionScope;
  private readonly locale: Locale;

  constructor(scope: ExpressionScope) {
    this.scope = scope;
    this.locale = scope.locale;
  }

  value(node: Node | undefined): Expr {
    return resolve(this.operand(node), this.locale);
  }

  /** Never refuses: under AND, OR and NOT, each part that cannot be read becomes opaque. */
  condition(node: Node): Expr {
    const junction = bodyOf(node, "BoolExpr");
    const read = attempt(() => {
      if (!junction) return asCondition(resolve(this.operand(node), this.locale, BOOLEAN));
      const terms = required(junction.args).map((term) => this.condition(term));
      return junction.boolop === "AND_EXPR" ? and(terms) : junction.boolop === "OR_EXPR" ? or(terms) : not(and(terms));
    });
    return read instanceof Refusal ? { kind: "opaque", type: BOOLEAN, reason: read.reason } : read;
  }

  operand(given: Node | undefined): Operand {
    const node = required(given);
    if ("ColumnRef" in node) {
      const { alias, name } = partsOf(node.ColumnRef);
      return this.scope.column(alias, name);
    }
    if ("A_Const" in node) return readConstant(node.A_Const);
    if ("A_Expr" in node) return this.operation(node.A_Expr);
    if ("BoolExpr" in node) return this.condition(node);
    if ("FuncCall" in node) return this.call(node.FuncCall);
    if ("CaseExpr" in node) return this.choice(node.CaseExpr);
    if ("BooleanTest" in node) return this.truthTest(node.BooleanTest);
    if ("SubLink" in node) return this.subquery(node.SubLink);
    if (isDeferred(node)) refuse(DEFERRED_REASON);
    if ("CoalesceExpr" in node) return coalesce(this.common(node.CoalesceExpr.args));
    if ("MinMaxExpr" in node)
      return extreme(node.MinMaxExpr.op === "IS_LEAST" ? "<=" : ">=", this.common(node.MinMaxExpr.args));
    if ("TypeCast" in node) {
      const type = required(node.TypeCast.typeName);
      return type.arrayBounds
        ? refuse("an array is pushed only as a list")
        : readCast(this.operand(node.TypeCast.arg), type, this.locale);
    }
    if ("NullTest" in node) {
      const operand = this.value(node.NullTest.arg);
      // A row of nulls is null too, and its text is not.
      if (operand.type.kind === "verbatim") refuse("the value is stored verbatim");
      return node.NullTest.nulltesttype === "IS_NULL" ? isNull(operand) : not(isNull(operand));
    }
    if ("CollateClause" in node) {
      const operand = this.value(node.CollateClause.arg);
      const name = builtInName(node.CollateClause.collname);
      if (operand.type.kind !== "text" || (name !== "C" && name !== "POSIX")) refuse("the collation is not known");
      return { ...operand, type: { ...operand.type, collation: { ...BYTEWISE, name: `"${name}"` } } };
    }
    return refuse(`a ${kindOf(node)} is not pushed`);
  }

  /** The elements of an array constant or constructor, or null for a null array. */
  elements(node: Node | undefined): Operand[] | null {
    const constructed = bodyOf(node, "A_ArrayExpr");
    if (constructed) return this.common(constructed.elements);
    const cast = bodyOf(node, "TypeCast");
    if (!cast) {
      const operand = this.operand(node);
      if (operand.kind !== "untyped") refuse("the array is not a constant");
      if (operand.text === null) return null;
      return parseArray(operand.text, MOST_LISTED).map((text) => ({ kind: "untyped", text }));
    }
    const type = required(cast.typeName);
    const listed = bodyOf(cast.arg, "A_ArrayExpr");
    const elements = listed ? (listed.elements ?? []).map((element) => this.operand(element)) : this.elements(cast.arg);
    return elements?.map((element) => readCast(element, type, this.locale)) ?? null;
  }

  /** Whether a constant reads as a literal, an interval or an array of literals. */
  isPlain(constant: Node): boolean {
    const isArray = "A_ArrayExpr" in constant || bodyOf(constant, "TypeCast")?.typeName?.arrayBounds;
    const read = attempt(() => (isArray ? (this.elements(constant) ?? []) : [this.operand(constant)]));
    return !(read instanceof Refusal) && read.every(({ kind }) => kind === "literal" || kind === "interval");
  }

  private common(nodes: readonly (Node | undefined)[] | undefined): Expr[] {
    return commonOperands(
      (nodes ?? []).map((node) => (node ? this.operand(node) : NULL)),
      this.locale,
    );
  }

  private operation({ kind, name: names, lexpr, rexpr }: A_Expr): Expr {
    const name = builtInName(names) ?? refuse("the operator is not built in");
    const left = lexpr && this.operand(lexpr);
    const against = (operator: string, right: Node | undefined) =>
      readOperator(operator, left, this.operand(right), this.locale);
    const items = bodyOf(rexpr, "List")?.items ?? [];
    const pair = () => operatorOperands(required(left), this.operand(rexpr), this.locale);
    switch (kind) {
      case "AEXPR_OP":
      case "AEXPR_LIKE":
      case "AEXPR_ILIKE": {
        const escaping = bodyOf(rexpr, "FuncCall");
        if (!isLikeOperator(name) || builtInName(escaping?.funcname) !== "like_escape") return against(name, rexpr);
        const [pattern, escapeWith] = required(escaping?.args).map((arg) => this.value(arg));
        const character = escapeWith?.kind === "literal" ? escapeWith.value : null;
        if (character === null || [...character].length > 1) refuse("the escape is not one constant character");
        return readLike(name, required(left), required(pattern), character, this.locale);
      }
      case "AEXPR_BETWEEN":
        return and([against(">=", items[0]), against("<=", items[1])]);
      case "AEXPR_NOT_BETWEEN":
        return or([against("<", items[0]), against(">", items[1])]);
      case "AEXPR_DISTINCT":
        return isDistinct(...pair());
      case "AEXPR_NOT_DISTINCT":
        return not(isDistinct(...pair()));
      case "AEXPR_NULLIF": {
        const [value, other] = pair();
        // The result has the type that the operator takes, which is plain only when nothing was converted.
        const family = ({ type }: Expr) => (type.kind === "text" && type.padded ? "padded" : type.kind);
        const unchanged = value === left && (family(value) === family(other) || family(value) === "decimal");
        if (!unchanged) refuse("NULLIF mixes types");
        return asPlainText(nullWhere(compare("=", value, other), value));
      }
      case "AEXPR_IN": {
        // PostgreSQL gives a common type to two or more constants, and compares the other items one by one.
        const constants = items.filter((item) => findAll(item, "ColumnRef").length === 0);
        const together = new Set(constants.length > 1 ? constants : []);
        const [operand, ...values] = this.common([lexpr, ...together]);
        if (
          values.some(
            ({ type }) =>
              type.kind === "text" && operand?.type.kind === "text" && !type.padded !== !operand.type.padded,
          )
        ) {
          refuse("CHAR is mixed with text");
        }
        const found = or([
          inList(required(operand), values),
          ...items.filter((item) => !together.has(item)).map((item) => against("=", item)),
        ]);
        return name === "=" ? found : not(found);
      }
      case "AEXPR_OP_ANY":
      case "AEXPR_OP_ALL":
        return (
          (kind === "AEXPR_OP_ANY" && name === "=" ? this.amongKeys(required(left), rexpr) : undefined) ??
          this.quantified(name, kind === "AEXPR_OP_ANY", required(left), this.elements(rexpr))
        );
      default:
        return refuse(`${namesOf(names).join(".")} is not pushed in this form`);
    }
  }

  /** A quicker way to the same condition, for a long list of integers. */
  private amongKeys(operand: Operand, array: Node | undefined): Expr | undefined {
    if (operand.kind !== "column" || operand.type.kind !== "integer") return undefined;
    const listed = attempt(() => readList(array, MOST_LISTED, this.locale));
    return listed && !(listed instanceof Refusal) ? inLongList(operand, listed) : undefined;
  }

  private quantified(name: string, any: boolean, left: Operand, elements: readonly Operand[] | null): Expr {
    if (!elements) return nullLiteral(BOOLEAN);
    const [first] = elements;
    if (!first || name !== (any ? "=" : "<>")) {
      return (any ? or : and)(elements.map((element) => readOperator(name, left, element, this.locale)));
    }
    const [operand] = operatorOperands(left, first, this.locale);
    const found = inList(
      operand,
      elements.map((element) => operatorOperands(operand, element, this.locale)[1]),
    );
    return any ? found : not(found);
  }

  private choice({ arg, args, defresult }: CaseExpr): Expr {
    const branches = required(args).map((branch) => required(bodyOf(branch, "CaseWhen")));
    const conditions = branches.map(({ expr }) =>
      arg ? readOperator("=", this.value(arg), this.operand(expr), this.locale) : this.condition(required(expr)),
    );
    // The ELSE comes first in choosing the type.
    const [otherwise, ...results] = this.common([defresult, ...branches.map(({ result }) => result)]);
    const chosen = choose(conditions, [...results, required(otherwise)]);
    const { type } = required(otherwise);
    return chosen.type.kind === "text" && type.kind === "text"
      ? { ...chosen, type: { ...chosen.type, variant: type.variant } }
      : chosen;
  }

  private truthTest({ arg, booltesttype = "IS_TRUE" }: BooleanTest): Expr {
    const operand = this.condition(required(arg));
    const holds = booltesttype.endsWith("UNKNOWN")
      ? isNull(operand)
      : isTrue(booltesttype.endsWith("TRUE") ? operand : not(operand));
    return booltesttype.startsWith("IS_NOT") ? not(holds) : holds;
  }

  private call(call: FuncCall): Expr {
    const name =
      builtInName(call.funcname) ?? refuse(`the function ${namesOf(call.funcname).join(".")} is not built in`);
    if (call.over) refuse("a window function stays in the RDBMS");
    if (call.agg_order || call.func_variadic) refuse(`this call of ${name} is not pushed`);
    const options = { distinct: call.agg_distinct, filter: call.agg_filter && this.condition(call.agg_filter) };
    const only = () => (call.args?.length === 1 ? this.value(call.args[0]) : refuse(`${name} takes one argument`));
    switch (name) {
      case "count":
        return count(call.agg_star ? undefined : only(), options);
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
        return readFunction(
          name,
          (call.args ?? []).map((arg) => this.operand(arg)),
          this.locale,
        );
    }
  }

  private subquery({ subLinkType, testexpr, operName, subselect }: SubLink): Expr {
    const select = this.scope.subquery(required(subselect));
    if (subLinkType === "EXISTS_SUBLINK") return { kind: "subquery", form: "exists", select, type: BOOLEAN };
    const [output] = select.outputs;
    if (!output || select.outputs.length > 1) refuse("the subquery does not have one column");
    if (subLinkType === "EXPR_SUBLINK") {
      if (select.from.length && select.groupBy?.length !== 0 && select.limit !== 1n)
        refuse("the subquery may give several rows");
      return { kind: "subquery", form: "scalar", select, type: output.type, range: output.range, ascii: output.ascii };
    }
    if (subLinkType !== "ANY_SUBLINK" || (operName && builtInName(operName) !== "="))
      refuse("this form of subquery is not pushed");
    const equal = compare("=", ...operatorOperands(this.operand(testexpr), output, this.locale));
    const [operand, value] =
      equal.kind === "call" && equal.operation === "=" && output.kind !== "literal" ? equal.args : [];
    if (!operand || !value || this.value(testexpr).kind === "literal")
      refuse("the subquery is compared with a constant");
    return { kind: "subquery", form: "in", operand, select: { ...select, outputs: [value] }, type: BOOLEAN };
  }
}
