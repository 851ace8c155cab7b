// A statement's execution plan, as V$SQL_PLAN holds it.
import { refuse } from "../verdict.ts";
import { parseCondition, parseProjection } from "./parse.ts";
import { conjunctsIn, type Syntax } from "./syntax.ts";

export interface PlanLine {
  readonly id: number;
  readonly parentId?: number | undefined;
  /** The operation with its options, such as `HASH JOIN RIGHT OUTER`. */
  readonly operation: string;
  readonly owner?: string | undefined;
  readonly name?: string | undefined;
  /** The table's alias, without its query block. */
  readonly alias?: string | undefined;
  readonly access?: string | undefined;
  readonly filter?: string | undefined;
  readonly projection?: string | undefined;
}

/** Takes the alias from `S@SEL$1`, or from `"S"@"SEL$1"` as later releases write it. */
export const aliasOf = (objectAlias: string): string => objectAlias.replace(/@[^@]*$/, "").replace(/^"(.*)"$/, "$1");

/** Oracle cuts a text at 4,000 bytes without a mark, and what is left may still parse. */
const LONGEST_WHOLE_TEXT = 3900;

const whole = (text: string): string =>
  new TextEncoder().encode(text).length < LONGEST_WHOLE_TEXT ? text : refuse({ kind: "cut", what: "the text" });

export const predicatesOf = ({ access, filter }: PlanLine): Syntax[] =>
  [access, filter].flatMap((text) => (text ? conjunctsIn(parseCondition(whole(text), { fromPlan: true })) : []));

export const projectionOf = ({ projection }: PlanLine) =>
  parseProjection(whole(projection ?? refuse({ kind: "missing", owner: "it", what: "projection" })));

/** Operations that pass on all rows of their one input unchanged. */
export const PASSING =
  /^(PX |PARTITION |JOIN FILTER |PART JOIN FILTER |(BUFFER SORT|SORT JOIN|STATISTICS COLLECTOR|INLIST ITERATOR)\b)/;

export const JOINING = /^(HASH JOIN|MERGE JOIN|NESTED LOOPS)\b/;

/** Operations in which no input can refer to another input's row. */
const INDEPENDENT = /^(HASH JOIN|MERGE JOIN|UNION-ALL|CONCATENATION|MINUS|INTERSECTION|TEMP TABLE TRANSFORMATION)\b/;

export class Plan {
  constructor(readonly lines: readonly PlanLine[]) {}

  childrenOf({ id }: PlanLine): PlanLine[] {
    return this.lines.filter(({ parentId }) => parentId === id);
  }

  parentOf({ id, parentId }: PlanLine): PlanLine | undefined {
    return this.lines.find((line) => line.id === parentId && line.id < id);
  }

  /** The lines above this one, the nearest first. */
  ancestorsOf(line: PlanLine): PlanLine[] {
    const parent = this.parentOf(line);
    return parent ? [parent, ...this.ancestorsOf(parent)] : [];
  }

  scansOf(owner: string, name: string): PlanLine[] {
    return this.lines.filter((line) => line.owner === owner && line.name === name);
  }

  /** Whether the line may run once for each row of another, whose columns its predicates can then name. */
  isCorrelated(line: PlanLine): boolean {
    const parent = this.parentOf(line);
    if (!parent) return false;
    return (this.childrenOf(parent)[0] !== line && !INDEPENDENT.test(parent.operation)) || this.isCorrelated(parent);
  }

  /** Whether a name in the line's own predicates surely is one of its table's columns. */
  owns(line: PlanLine, qualifier: string | undefined): boolean {
    if (qualifier !== undefined && qualifier !== line.alias) return false;
    if (!this.isCorrelated(line)) return true;
    // A table and its index share one alias. So do the two sides of a view that is joined to itself.
    const others = this.lines.filter((other) => other !== line && other.alias === line.alias);
    return (
      qualifier !== undefined && others.every((other) => this.parentOf(other) === line || this.parentOf(line) === other)
    );
  }
}
