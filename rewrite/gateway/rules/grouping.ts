// The keys and partial aggregates that a part gives, and what takes each expression's place in the query above it.

import type { FuncCall, Node, SelectStmt } from "libpg-query";
import { typeNameOf } from "../../postgres/casts.ts";
import { placementsOf } from "../../postgres/joins.ts";
import { describeSyntax } from "../../postgres/parse.ts";
import {
  bodyOf,
  builtInName,
  findAll,
  freeAliases,
  integerNode,
  nameNodes,
  partsOf,
  syntaxKey,
  transform,
  walk,
} from "../../postgres/syntax.ts";
import { expression, plainSelect } from "../../postgres/template.ts";
import { refuse } from "../../untagged.ts";
import { attempt, Refusal } from "../../verdict.ts";
import type { Rewriting } from "../context.ts";
import { aliasOfItem, isGrouped, isStrict, mayDivideByZero, readsOnly } from "../inspect.ts";
import { fallibleOperations } from "../may-fail.ts";
import { declaredColumn, Outputs, type Part } from "../part.ts";
import { combine, ignoresRepeats, type Partials } from "./combine.ts";

/** The expressions in GROUP BY, those within ROLLUP and its kin included. */
export function groupExpressions(keys: readonly Node[] | undefined): Node[] {
  return (keys ?? []).flatMap((key) => {
    const inner = "GroupingSet" in key ? (key.GroupingSet.content ?? []) : bodyOf(key, "RowExpr")?.args;
    return inner ? groupExpressions(inner) : [key];
  });
}

export const callOf = (name: string, value: Node | undefined, filter: Node | undefined): Node => ({
  FuncCall: {
    funcname: nameNodes(name),
    ...(value ? { args: [value] } : { agg_star: true }),
    agg_filter: filter,
    funcformat: "COERCE_EXPLICIT_CALL",
  },
});

export class Grouping {
  readonly outputs: Outputs;
  readonly keys: Node[] = [];
  private readonly groupKeys: Set<string>;

  constructor(
    private readonly rewriting: Rewriting,
    private readonly part: Part,
    private readonly original: SelectStmt,
  ) {
    this.outputs = new Outputs(part);
    const given =
      original.groupClause ??
      (isGrouped(rewriting, original) ? [] : findAll(original.targetList, "ResTarget").flatMap(({ val }) => val ?? []));
    const keys = groupExpressions(given);
    this.groupKeys = new Set(keys.map(syntaxKey));
    // Beside `rate`, the key `rate::text` tells apart what `rate` alone would merge.
    const sortKeys = findAll(original.sortClause, "SortBy").flatMap(({ node }) => node ?? []);
    const perRow = original.groupClause ? keys : [...keys, ...(original.distinctClause ?? []), ...sortKeys];
    for (const key of perRow) {
      walk(Object.values(key), (inner) => {
        if (this.groupKeys.has(syntaxKey(inner)) && this.mergesValues(inner)) this.groupKeys.delete(syntaxKey(inner));
        return true;
      });
    }
  }

  /** The backend can work it out for the part's rows. `isAlwaysReached` is false where the query may leave some of them out. */
  isOwn(value: Node, isAlwaysReached = this.part.whole): boolean {
    const { aliases, nullable, probe, items, backendAlone } = this.part;
    // The stored bounds show that no cold row fails, but say nothing of the hot rows.
    const mayFailEarly = () =>
      !isAlwaysReached && !backendAlone && fallibleOperations(this.rewriting, value, items).length > 0;
    return (
      readsOnly(value, aliases) &&
      !findAll(value, "SubLink").length &&
      (!nullable || isStrict(value)) &&
      !mayDivideByZero(value) &&
      probe.accepts(value) &&
      !mayFailEarly()
    );
  }

  /** The backend groups by it just as PostgreSQL does. */
  isExactKey(value: Node): boolean {
    const read = this.isOwn(value) && this.part.probe.value(value);
    return read !== false && !(read instanceof Refusal) && read.type.kind !== "verbatim";
  }

  /** It adds no key to the part's groups. */
  staysInBackend(call: FuncCall): boolean {
    if (call.agg_distinct) return this.part.probe.accepts({ FuncCall: call }) && readsOnly(call, this.part.aliases);
    const trial = new Grouping(this.rewriting, this.part, this.original);
    return !(attempt(() => trial.aggregate(call)) instanceof Refusal) && trial.keys.length === 0;
  }

  /** Replaces the part's columns, and the group keys that it can work out, by its outputs. */
  overKeys<T>(tree: T, grouped: boolean): T {
    return transform(tree, (node) => {
      const isKey = grouped && this.groupKeys.has(syntaxKey(node));
      const isColumn = "ColumnRef" in node && this.part.aliases.has(partsOf(node.ColumnRef).alias);
      if (!isColumn && !(isKey && this.isOwn(node))) return undefined;
      if (!isKey && this.mergesValues(node)) {
        if (declaredColumn(this.rewriting, this.part, node)?.type.kind !== "decimal")
          refuse(`equal values of ${describeSyntax(node)} may differ`);
        this.key(expression`scale(${node})`);
      }
      return this.key(node);
    });
  }

  /** Values that are equal may still differ, as 1.5 and 1.50 do. Grouping by them is safe only where the query does so too. */
  private mergesValues(value: Node): boolean {
    const column = declaredColumn(this.rewriting, this.part, value);
    if (column?.type.kind === "decimal") return !column.declared.includes("(");
    const read = this.part.probe.value(value);
    if (read instanceof Refusal) return true;
    return read.type.kind === "float" || read.type.kind === "verbatim" || (!column && read.type.kind === "decimal");
  }

  private key(value: Node): Node {
    const before = this.outputs.values.length;
    const reference = this.outputs.add(value);
    if (this.outputs.values.length > before) this.keys.push(integerNode(before + 1));
    return reference;
  }

  private typeOf(call: Node): string {
    const known = this.part.probe.value(call);
    const asked = () => {
      const used = freeAliases(call);
      const items = placementsOf(this.original).flatMap(({ item }) => (used.includes(aliasOfItem(item)) ? [item] : []));
      const fromClause = items.length > 0 ? items : undefined;
      return this.rewriting.typeOf(plainSelect({ targetList: [{ ResTarget: { val: call } }], fromClause }));
    };
    return known instanceof Refusal
      ? (asked() ?? refuse(`the type of ${describeSyntax(call)} is not known`))
      : typeNameOf(known.type);
  }

  /** avg and its kin give numeric just where sum does not give a float. */
  private resultType(name: string, value: Node): string {
    if (ignoresRepeats(name, {})) return "";
    const summed = this.typeOf(callOf("sum", value, undefined));
    if (name === "sum") return summed;
    return summed === "int8" ? "numeric" : summed === "float4" ? "float8" : summed;
  }

  aggregate(call: FuncCall): Node {
    const { nullable, probe } = this.part;
    const name = builtInName(call.funcname);
    const [value, another] = call.args ?? [];
    const filterIsOwn = call.agg_filter !== undefined && !nullable && this.isOwn(call.agg_filter);
    const measure = (partial: Node) => (probe.accepts(partial) ? this.outputs.add(partial) : undefined);
    const outerFilter = () => call.agg_filter && this.overKeys(call.agg_filter, false);
    /** The aggregate `outer` over the partial aggregate `inner`, where the backend can work that out. */
    const stacked = (outer: string, inner: string, argument: Node | undefined) => {
      const own = argument ? this.isOwn(argument, this.part.whole && (filterIsOwn || !call.agg_filter)) : !nullable;
      const partial = own ? measure(callOf(inner, argument, filterIsOwn ? call.agg_filter : undefined)) : undefined;
      return partial && callOf(outer, partial, filterIsOwn ? undefined : outerFilter());
    };
    const weight = () => {
      const rows = this.outputs.add(callOf("count", undefined, undefined));
      return nullable ? expression`coalesce(${rows}, 1)` : rows;
    };
    const partials: Partials = {
      count: (argument) => {
        const weighted = () =>
          argument ? expression`${weight()} * num_nonnulls(${this.overKeys(argument, false)})` : weight();
        return stacked("sum", "count", argument) ?? callOf("sum", weighted(), outerFilter());
      },
      sum: (argument) => {
        const pushed = stacked("sum", "sum", argument);
        if (pushed) return pushed;
        if (!["int8", "numeric"].includes(this.resultType("sum", value ?? argument)))
          refuse(`the backend cannot work out ${describeSyntax({ FuncCall: call })}`);
        return callOf("sum", expression`${this.overKeys(argument, false)}::numeric * ${weight()}`, outerFilter());
      },
      again: (same, argument) =>
        stacked(same, same, argument) ?? callOf(same, this.overKeys(argument, false), outerFilter()),
    };
    const plain = name !== undefined && !another && !call.agg_order && !call.agg_distinct;
    const combined = plain
      ? combine(name, value, () => (value ? this.resultType(name, value) : ""), partials)
      : undefined;
    if (combined) return combined;
    return ignoresRepeats(name, call)
      ? { FuncCall: this.overKeys(call, false) }
      : refuse(`${describeSyntax({ FuncCall: call })} has no partial form`);
  }
}
