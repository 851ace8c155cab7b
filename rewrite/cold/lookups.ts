// The conditions on a table that an index could answer.
import type { ColumnRef, Expr } from "../backend-tree.ts";
import { conjunctsOf } from "../expressions/logic.ts";
import type { SqlType } from "../types.ts";

/** A row that matters has all of these terms in the column, or with `isEnough`, one of them. */
export interface Lookup {
  readonly field: string;
  /** What a row's terms are: its value, that value in one case, or the words of its text. */
  readonly form: "value" | "lower" | "upper" | "words";
  /** Canonical texts. There is at least one. */
  readonly terms: readonly string[];
  readonly isEnough: boolean;
}

/** Values of these kinds are equal only if they are stored alike. */
const KEY_KINDS: readonly SqlType["kind"][] = ["integer", "decimal", "uuid", "text"];
/** An index gains little where the values sought are over this share of the column's. */
const MOST_SOUGHT_SHARE = 1 / 500;
const MOST_TERMS = 500;

type Found = Omit<Lookup, "field"> & { readonly column: Expr | undefined };

function ofValues(operand: Expr, terms: readonly string[]): Found | undefined {
  const isCased = operand.kind === "call" && (operand.operation === "lower" || operand.operation === "upper");
  const [column, form] = isCased
    ? [operand.args[0], operand.operation as "lower" | "upper"]
    : [operand, "value" as const];
  const isSelective = column?.kind === "column" && terms.length <= (column.distinct ?? 0) * MOST_SOUGHT_SHARE;
  return isSelective && KEY_KINDS.includes(column.type.kind) ? { column, form, terms, isEnough: true } : undefined;
}

const isOf = (alias: string, column: Expr | undefined): column is ColumnRef =>
  column?.kind === "column" && column.source === alias;

function foundIn(condition: Expr): Found | undefined {
  if (condition.kind === "in") return ofValues(condition.operand, condition.values);
  if (condition.kind !== "call") return undefined;
  const [left, right] = condition.args;
  if (condition.words?.length) return { column: left, form: "words", terms: condition.words, isEnough: false };
  const isEquality = condition.operation === "=" && right?.kind === "literal" && left?.type.kind === right.type.kind;
  return isEquality && right.value !== null ? ofValues(left, [right.value]) : undefined;
}

const isAlike = (a: Lookup, b: Lookup) => a.field === b.field && a.form === b.form;

function lookupOf(condition: Expr, alias: string): Lookup | undefined {
  if (condition.kind === "call" && condition.operation === "or") {
    const branches = condition.args.map((branch) => lookupOf(branch, alias));
    const [first] = branches;
    if (!first || !branches.every((branch): branch is Lookup => !!branch && isAlike(branch, first))) return undefined;
    // Where a branch needs all of its terms, any one of them can stand for it.
    const terms = branches.flatMap(({ terms, isEnough }) => (isEnough ? terms : terms.slice(-1)));
    return { ...first, terms, isEnough: true };
  }
  const { column, ...found } = foundIn(condition) ?? {};
  return isOf(alias, column) && "form" in found ? { ...found, field: column.field } : undefined;
}

export function lookupsOf(conditions: readonly Expr[], alias: string): Lookup[] {
  const lookups: Lookup[] = [];
  for (const condition of conditions.flatMap(conjunctsOf)) {
    const lookup = lookupOf(condition, alias);
    if (!lookup) continue;
    // A search for a document comes as one condition for each of its pieces.
    const last = lookups.at(-1);
    const continues = last && isAlike(last, lookup) && !last.isEnough && !lookup.isEnough;
    if (continues) lookups.splice(-1, 1, { ...last, terms: [...last.terms, ...lookup.terms] });
    else lookups.push(lookup);
  }
  return lookups.filter(({ terms }) => terms.length <= MOST_TERMS);
}
