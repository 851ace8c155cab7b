// Binds the expressions of a qualified parse tree.
import type { A_Expr, CaseExpr, FuncCall, Node, RowExpr, SubLink, TypeCast, TypeName } from "libpg-query";
import { LRUCache } from "lru-cache";
import {
  allOf,
  anyOf,
  BOOL,
  call,
  castType,
  constant,
  NULL,
  not,
  operator,
  scalarSubquery,
  test,
} from "../plan/build.ts";
import type { Call, CallForm, Query, Scalar } from "../plan/nodes.ts";
import { type HostType, isCommon, isCommonName, typeSql } from "../plan/types.ts";
import { identifier, printExpression, splitAtParameters } from "../postgres/parse.ts";
import {
  bodyOf,
  builtInName,
  columnNode,
  integerOf,
  isSupersetMark,
  kindOf,
  type NodeKind,
  namesOf,
  partsOf,
  required,
  syntaxKey,
  transform,
} from "../postgres/syntax.ts";
import { refuse } from "../verdict.ts";

export interface FunctionTraits {
  readonly volatile: boolean;
  readonly aggregate: boolean;
  readonly returnsSet: boolean;
}

/** What the names in an expression stand for. */
export interface ScalarScope {
  column(alias: string, name: string): Scalar;
  subquery(select: Node): Query;
  /** The column for a call of an aggregate or a window function, or for `grouping(…)`. */
  measure(call: Node): Scalar;
  /** Of any function of that name. */
  traits(name: string): FunctionTraits;
  readonly parameterTypes: readonly (HostType | undefined)[];
}

const MODELLED = new Set<NodeKind>([
  ...(["ColumnRef", "ParamRef", "A_Expr", "BoolExpr", "FuncCall", "GroupingFunc", "CaseExpr", "SubLink"] as const),
  ...(["NullTest", "BooleanTest", "CoalesceExpr", "MinMaxExpr", "A_ArrayExpr", "TypeCast", "CollateClause"] as const),
]);

const CLOCK_TYPES = new Map([
  ["SVFOP_CURRENT_DATE", "date"],
  ["SVFOP_CURRENT_TIMESTAMP", "timestamptz"],
  ["SVFOP_LOCALTIMESTAMP", "timestamp"],
]);

const printed = new LRUCache<string, string>({ max: 2000, maxEntrySize: 4096, sizeCalculation: (sql) => sql.length });

/** Printing is checked by parsing the text again, which is slow enough to remember. */
function print(node: Node): string {
  const sql = printed.get(syntaxKey(node)) ?? printExpression(node);
  printed.set(syntaxKey(node), sql);
  return sql;
}

export const spelledName = (parts: readonly Node[] | undefined): string => namesOf(parts).map(identifier).join(".");

export const plainName = (parts: readonly Node[] | undefined): string => builtInName(parts) ?? spelledName(parts);

function operatorSql(parts: readonly Node[] | undefined): string {
  const [name = "=", ...schema] = namesOf(parts).reverse();
  return schema.length > 0 ? `OPERATOR(${[...schema.reverse().map(identifier), name].join(".")})` : name;
}

/** The type's SQL, and the type itself where it is one that the plan knows. */
export function readTypeName(typeName: TypeName): { sql: string; type?: HostType } {
  const name = builtInName(typeName.names) ?? "";
  const modifiers = (typeName.typmods ?? []).map(integerOf);
  if (isCommonName(name) && !modifiers.includes(undefined) && !typeName.setof) {
    const filled = name === "numeric" && modifiers.length === 1 ? [...modifiers, 0] : modifiers;
    const type = { name, modifier: filled.join() || undefined };
    return typeName.arrayBounds ? { sql: `${typeSql(type)}[]` } : { sql: typeSql(type), type };
  }
  const [, short, long] =
    /^(?:x::(.*)|CAST\(x AS (.*)\))$/s.exec(print({ TypeCast: { arg: columnNode("x"), typeName } })) ?? [];
  const sql = required(short ?? long);
  return name === "interval" && !typeName.arrayBounds ? { sql, type: { name } } : { sql };
}

const BUILT_IN_OPERATORS = new Set(
  `= <> < <= > >= + - * / % ^ |/ ||/ @ & | # ~ << >> || ~~ !~~ ~~* !~~* !~ ~* !~* ^@ -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ @@@ && !!
   <-> &< &> -|- <<= >>= <<| |>> &<| |&> <^ >^ ?# ?- ?-| ?|| ~= ## @-@ ~<~ ~<=~ ~>=~ ~>~ *= *<> *< *<= *> *>=`.split(
    /\s+/,
  ),
);

export class ScalarBinder {
  constructor(private readonly scope: ScalarScope) {}

  readonly bind = (given: Node | undefined): Scalar => {
    const node = required(given);
    const { scope } = this;
    if ("ColumnRef" in node) {
      const { alias, name } = partsOf(node.ColumnRef);
      return scope.column(alias, name);
    }
    if ("A_Const" in node && !node.A_Const.bsval && !/[_xob]/i.test(node.A_Const.fval?.fval ?? ""))
      return constant(node.A_Const);
    if ("ParamRef" in node) {
      const number = required(node.ParamRef.number);
      return { kind: "parameter", number, type: scope.parameterTypes[number - 1] };
    }
    if ("A_Expr" in node) return this.operation(node.A_Expr) ?? this.native(node);
    if ("BoolExpr" in node)
      return this.call(required(node.BoolExpr.boolop).slice(0, -5).toLowerCase() as CallForm, "", node.BoolExpr.args);
    if ("FuncCall" in node) return this.functionCall(node, node.FuncCall);
    if ("GroupingFunc" in node) return scope.measure(node);
    if ("CaseExpr" in node) return this.choice(node.CaseExpr);
    if ("SubLink" in node) return this.subquery(node.SubLink);
    if ("TypeCast" in node) return this.cast(node.TypeCast);
    if ("CoalesceExpr" in node) return this.call("choice", "coalesce", node.CoalesceExpr.args);
    if ("MinMaxExpr" in node)
      return this.call("choice", node.MinMaxExpr.op === "IS_LEAST" ? "least" : "greatest", node.MinMaxExpr.args);
    if ("A_ArrayExpr" in node) return this.call("array", "", node.A_ArrayExpr.elements);
    if ("NullTest" in node) return this.test(node.NullTest.nulltesttype, node.NullTest.arg);
    if ("BooleanTest" in node) return this.test(node.BooleanTest.booltesttype, node.BooleanTest.arg);
    if ("CollateClause" in node) {
      const [operand, spelled] = [this.bind(node.CollateClause.arg), spelledName(node.CollateClause.collname)];
      const name = plainName(node.CollateClause.collname);
      const isKnown = operand.type?.name === "text" && (name === "C" || name === "POSIX");
      return call("collate", name, [operand], {
        spelled,
        type: isKnown ? { name: "text", collate: `"${name}"` } : undefined,
      });
    }
    if ("RowExpr" in node && node.RowExpr.colnames) return this.namedRow(node.RowExpr);
    // An XML constructor names its elements after the columns in it, and DEFAULT is no expression by itself.
    if ("XmlExpr" in node || "SetToDefault" in node) refuse({ kind: "unsupported", what: `a ${kindOf(node)}` });
    const clock = CLOCK_TYPES.get(bodyOf(node, "SQLValueFunction")?.op ?? "");
    return this.native(node, { type: clock ? { name: clock } : undefined });
  };

  private call(form: CallForm, name: string, args: readonly (Node | undefined)[] = [], more?: Partial<Call>): Call {
    return call(form, name, args.map(this.bind), more);
  }

  private test(kind: string | undefined, operand: Node | undefined): Scalar {
    return test(required(kind).replaceAll("_", " "), this.bind(operand));
  }

  /** Only a subquery in FROM gives a row whose fields have names. */
  private namedRow({ args, colnames }: RowExpr): Scalar {
    const ends = namesOf(colnames).map(
      (name, at, all) => ` AS ${identifier(name)}${at < all.length - 1 ? ", " : ") fields)"}`,
    );
    const pieces = ["(SELECT COALESCE(fields.*) FROM (SELECT ", ...ends];
    return ends.length > 0
      ? this.call("native", "", args, { pieces })
      : refuse({ kind: "unsupported", what: "a row without columns" });
  }

  private native(node: Node, more: Partial<Call> = {}): Scalar {
    const inner: Scalar[] = [];
    // Every field of a row is an argument, so that the rules can pair the fields of two rows.
    const isArgument = (part: Node) => MODELLED.has(kindOf(part)) || bodyOf(node, "RowExpr")?.args?.includes(part);
    const template = transform(node, (part) =>
      part !== node && isArgument(part) ? { ParamRef: { number: inner.push(this.bind(part)) } } : undefined,
    );
    const pieces = [""];
    const args: Scalar[] = [];
    for (const piece of splitAtParameters(print(template))) {
      if (typeof piece === "string") pieces[pieces.length - 1] += piece;
      else pieces[args.push(required(inner[piece - 1]))] = "";
    }
    return call("native", kindOf(node), args, { pieces, ...more });
  }

  private operation({ kind, name: names, lexpr, rexpr }: A_Expr): Scalar | undefined {
    const [name, spelled] = [builtInName(names) ?? operatorSql(names), operatorSql(names)];
    const items = bodyOf(rexpr, "List")?.items ?? [];
    // Nothing is known of the function behind a user's own operator.
    const isUnknown = !BUILT_IN_OPERATORS.has(name);
    const between = (low: string, high: string) => {
      const operand = this.bind(lexpr);
      return [operator(low, operand, this.bind(items[0])), operator(high, operand, this.bind(items[1]))];
    };
    switch (kind) {
      case "AEXPR_OP":
      case "AEXPR_LIKE":
      case "AEXPR_ILIKE":
      case "AEXPR_SIMILAR":
        return this.call(
          "operator",
          name,
          lexpr ? [lexpr, rexpr] : [rexpr],
          isUnknown ? { spelled, volatile: true, returnsSet: true } : { spelled },
        );
      case "AEXPR_OP_ANY":
      case "AEXPR_OP_ALL":
        return this.call(
          kind === "AEXPR_OP_ANY" ? "any" : "all",
          name,
          [lexpr, rexpr],
          isUnknown ? { spelled, volatile: true } : { spelled },
        );
      case "AEXPR_BETWEEN":
        return allOf(between(">=", "<="));
      case "AEXPR_NOT_BETWEEN":
        return anyOf(between("<", ">"));
      case "AEXPR_DISTINCT":
        return this.call("isDistinct", "", [lexpr, rexpr]);
      case "AEXPR_NOT_DISTINCT":
        return not(this.call("isDistinct", "", [lexpr, rexpr]));
      case "AEXPR_NULLIF":
        return this.call("choice", "nullif", [lexpr, rexpr]);
      case "AEXPR_IN":
        return this.call("list", name, [lexpr, ...items]);
      default:
        return undefined;
    }
  }

  private functionCall(node: Node, { funcname, args = [], over, func_variadic }: FuncCall): Scalar {
    const name = plainName(funcname);
    if (isSupersetMark(node)) return { ...this.call("superset", "", args), volatile: args.length > 1 };
    const { aggregate, volatile, returnsSet } = this.scope.traits(namesOf(funcname).at(-1) ?? "");
    const isUnusual = func_variadic || args.some((arg) => "NamedArgExpr" in arg);
    if (aggregate || over)
      return isUnusual ? refuse({ kind: "unsupported", what: `this call of ${name}` }) : this.scope.measure(node);
    if (isUnusual) return this.native(node, { name: "function", volatile, returnsSet });
    return this.call("function", name, args, { spelled: spelledName(funcname), volatile, returnsSet });
  }

  private choice({ arg, args, defresult }: CaseExpr): Scalar {
    const pairs = required(args).flatMap((branch) => {
      const { expr, result } = required(bodyOf(branch, "CaseWhen"));
      return [expr, result];
    });
    const given = (arg ? [arg, ...pairs] : pairs).map(this.bind);
    return call(arg ? "caseOf" : "case", "", [...given, defresult ? this.bind(defresult) : NULL]);
  }

  private cast({ arg, typeName }: TypeCast): Scalar {
    const [operand, { sql, type }] = [this.bind(arg), readTypeName(required(typeName))];
    // PostgreSQL drops a cast that changes nothing, and then finds the column among the keys of a grouping.
    const stored = operand.kind === "column" && operand.origin?.stored ? operand.type : undefined;
    if (isCommon(stored) && !stored.domain && type && typeSql(stored) === typeSql(type)) return operand;
    return call("cast", sql, [operand], { typeName: required(typeName), type: type && castType(operand, type) });
  }

  private subquery({ subLinkType, testexpr, operName, subselect }: SubLink): Scalar {
    const query = this.scope.subquery(required(subselect));
    switch (subLinkType) {
      case "EXISTS_SUBLINK":
        return { kind: "subquery", form: "exists", query: { ...query, outputs: [] }, type: BOOL };
      case "EXPR_SUBLINK":
        return scalarSubquery(query);
      case "ARRAY_SUBLINK":
        return { kind: "subquery", form: "array", query, type: undefined };
      default: {
        const comparison = { operand: this.bind(testexpr), operator: operatorSql(operName) };
        const form = subLinkType === "ANY_SUBLINK" ? "any" : "all";
        return { kind: "subquery", form, test: comparison, query, type: BOOL };
      }
    }
  }
}
