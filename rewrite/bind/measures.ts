// Binds the calls of aggregates and window functions in one SELECT.
import type { FuncCall, Node, SelectStmt, WindowDef } from "libpg-query";
import { measure } from "../plan/build.ts";
import { keyOf } from "../plan/columns.ts";
import type { FrameEdge, Measure, Scalar, SortKey, WindowFrame } from "../plan/nodes.ts";
import { isVolatile } from "../plan/properties.ts";
import { scalarsOfMeasure } from "../plan/traverse.ts";
import { bodyOf, required, syntaxKey } from "../postgres/syntax.ts";
import { refuse } from "../verdict.ts";
import { plainName, spelledName } from "./scalars.ts";

type Bind = (node: Node | undefined) => Scalar;

export const bindSortKeys = (clause: readonly Node[], bind: Bind): SortKey[] =>
  clause.map((node) => {
    const key = required(bodyOf(node, "SortBy"));
    if (key.useOp) refuse({ kind: "unsupported", what: "ORDER BY with USING" });
    const descending = key.sortby_dir === "SORTBY_DESC";
    const nullsFirst =
      key.sortby_nulls === "SORTBY_NULLS_DEFAULT" ? descending : key.sortby_nulls === "SORTBY_NULLS_FIRST";
    return { value: bind(key.node), descending, nullsFirst };
  });

// The bits of a window's frameOptions. Each bit for the end of a frame is twice that for its start.
const UNITS = [
  [0x4, "ROWS"],
  [0x8, "GROUPS"],
] as const;
const STARTS = [
  [0x20, "UNBOUNDED PRECEDING"],
  [0x80, "UNBOUNDED FOLLOWING"],
  [0x200, "CURRENT ROW"],
  [0x800, "PRECEDING"],
  [0x2000, "FOLLOWING"],
] as const;
const EXCLUSIONS = [
  [0x8000, "CURRENT ROW"],
  [0x10000, "GROUP"],
  [0x20000, "TIES"],
] as const;

export class MeasureBinder {
  readonly aggregates: Measure[] = [];
  readonly windows: Measure[] = [];
  private readonly known = new Map<string, Measure>();

  constructor(
    private readonly select: SelectStmt,
    private readonly bind: Bind,
  ) {}

  /** The arguments of `grouping(…)` are turned into positions once the keys are known. */
  columnOf(node: Node): Scalar {
    const found =
      this.known.get(syntaxKey(node)) ??
      ("GroupingFunc" in node
        ? measure("grouping", required(node.GroupingFunc.args).map(this.bind), { positions: [] })
        : this.call(required(bodyOf(node, "FuncCall"))));
    const list = found.over ? this.windows : this.aggregates;
    if (!list.includes(found)) list.push(found);
    if (!scalarsOfMeasure(found).some(isVolatile)) this.known.set(syntaxKey(node), found);
    return found.column;
  }

  private call({ funcname, args = [], agg_filter, agg_order, over, ...flags }: FuncCall): Measure {
    const made = measure(plainName(funcname), args.map(this.bind), {
      spelled: spelledName(funcname),
      star: flags.agg_star,
      distinct: flags.agg_distinct,
      withinGroup: flags.agg_within_group,
      filter: agg_filter && this.bind(agg_filter),
      order: agg_order && bindSortKeys(agg_order, this.bind),
      over: over && this.frame(over.name ? this.named(over.name) : over),
    });
    const { withinGroup, column } = made;
    return withinGroup ? { ...made, column: { ...column, type: undefined } } : made;
  }

  private named(name: string): WindowDef {
    const windows = (this.select.windowClause ?? []).map((node) => bodyOf(node, "WindowDef"));
    return required(windows.find((window) => window?.name === name));
  }

  private frame({
    refname,
    partitionClause,
    orderClause,
    frameOptions = 0,
    startOffset,
    endOffset,
  }: WindowDef): WindowFrame {
    const base = refname ? this.frame(this.named(refname)) : undefined;
    const flagged = <T>(choices: readonly (readonly [number, T])[], shift = 0) =>
      choices.find(([bit]) => frameOptions & (bit << shift))?.[1];
    const edges = [startOffset, endOffset].map(
      (offset, end): FrameEdge => ({ edge: required(flagged(STARTS, end)), offset: offset && this.bind(offset) }),
    );
    return {
      partition: base?.partition ?? (partitionClause ?? []).map(this.bind),
      order: orderClause ? bindSortKeys(orderClause, this.bind) : (base?.order ?? []),
      units: flagged(UNITS) ?? "RANGE",
      edges,
      exclude: flagged(EXCLUSIONS),
    };
  }
}

/** Each value once, in the order of first use. */
export const distinctValues = (values: readonly Scalar[]): Scalar[] => [
  ...new Map(values.map((value) => [keyOf(value), value])).values(),
];
