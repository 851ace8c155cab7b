// Chooses which of a query's relations are joined in the backend, by what would have to travel each way.

import type { Node, SelectStmt } from "libpg-query";
import { DEFERRED_REASON, holdsDeferred } from "../../postgres/deferred.ts";
import { type Placement, placementsOf } from "../../postgres/joins.ts";
import { bodyOf, conjunction, findAll, freeAliases, freeColumns, partsOf, transform } from "../../postgres/syntax.ts";
import { plainSelect, tableNode } from "../../postgres/template.ts";
import { refuse } from "../../untagged.ts";
import { attempt, Refusal } from "../../verdict.ts";
import { applied, declined, type Rewriting } from "../context.ts";
import { FragmentWriter } from "../fragment.ts";
import { editFrom, flatten } from "../from-clause.ts";
import { aliasOfItem, isGrouped, picksAmongTies, readsHybrid, tableItemsIn, usedColumns } from "../inspect.ts";
import { Outputs, type Part, type Shaped } from "../part.ts";
import { Probe } from "../probe.ts";
import { aggregate, checkNoDependentColumns } from "./aggregation.ts";
import { hasColdRows, runTimeGates, withoutHotRows } from "./branch-pruning.ts";
import { localConditions, rowsAfter } from "./data-movement.ts";
import { pushConditions } from "./filter-pushdown.ts";
import { topN } from "./top-n.ts";

// In values read back from the backend.
const MOVED_CELL_COST = 2;
const MOVED_TABLE_COST = 2000;
export const SCANNED_ROW_COST = 0.05;
/** Grouping must leave at most this share of the rows, unless few are left anyway. */
const MOST_LEFT = 2 / 3;
const FEW_ROWS = 2000;

export interface Choice extends Shaped {
  readonly part: Part;
  /** Set where the anchor has no hot rows: why, as a condition on its cold view. */
  readonly assumption: Node | undefined;
  /** The anchor's hot rows move too, so the backend gives the whole part. */
  readonly movesAnchor: boolean;
  readonly grouped: boolean;
  readonly rows: number;
  readonly cost: number;
  /** What the hot side would cost in turn, to read the part's other hybrid views. */
  readonly hotCost: number;
}

/** The relation that gives only its cold rows to the part's fragment. */
export const coldAnchor = ({
  part: { anchor },
  assumption,
  movesAnchor,
}: Pick<Choice, "part" | "assumption" | "movesAnchor">) =>
  anchor && !movesAnchor ? { alias: aliasOfItem(anchor.item), assumption } : undefined;

interface Question {
  readonly select: SelectStmt;
  readonly anchor: Placement | undefined;
  /** The alias that the part will have. */
  readonly alias: string;
  /** False under EXISTS and IN, where a row counts once however often it comes. */
  readonly repeatsMatter: boolean;
}

const visibleAliases = (items: readonly Node[]) =>
  new Set(placementsOf({ fromClause: [...items] }).map(({ item }) => aliasOfItem(item)));

/** `joined` are items of the flattened FROM; without them the part is the anchor alone, wherever it stands. */
function partOf(
  rewriting: Rewriting,
  { select, anchor, alias }: Question,
  joined: readonly Node[] | undefined,
  hasHotRows: boolean,
): Part {
  const flat = flatten(select);
  const items = joined ?? (anchor ? [anchor.item] : []);
  const conditions = joined ? flat.conditions : (anchor?.conditions ?? []);
  const aliases = visibleAliases(items);
  const probe = new Probe(rewriting, items);
  const backendAlone = !hasHotRows && !rewriting.inBuckets;
  // The hot side, and each bucket of the cold side, would make a pick of its own. Cold rows come in no fixed order.
  const checkRepeatable = (tree: unknown) => {
    if (backendAlone || !picksAmongTies(tree)) return;
    if (
      picksAmongTies([probe.withSamples(tree), probe.valuesIn(tree).filter((value) => readsHybrid(rewriting, value))])
    )
      refuse("a subquery's LIMIT may choose among ties");
  };
  checkRepeatable(items);
  if (holdsDeferred(items)) refuse(DEFERRED_REASON);
  const local = placementsOf({ fromClause: [...items], whereClause: conjunction(conditions) }).filter(
    ({ item }) => rewriting.tableOf(item)?.kind === "local",
  );
  const { pushed, verdicts } = pushConditions(rewriting, {
    conditions,
    aliases,
    probe,
    beforeMoving: new Set(local.flatMap((placement) => localConditions(rewriting, placement))),
    checkTables(condition) {
      checkRepeatable(condition);
      if (probe.tableItems(condition).length === 0) return;
      new FragmentWriter(
        rewriting,
        plainSelect({ fromClause: [...items], whereClause: condition }),
        anchor && { alias: aliasOfItem(anchor.item), assumption: undefined },
      );
    },
  });
  const standIn = tableNode(undefined, alias, alias);
  const others = flat.items.filter((item) => !items.includes(item));
  const kept = flat.conditions.filter((condition) => !pushed.includes(condition));
  const rest = joined
    ? { ...select, fromClause: [standIn, ...others], whereClause: conjunction(kept) }
    : editFrom(select, (item) => (item === anchor?.item ? standIn : item), new Set(pushed));
  const nullable = !joined && anchor?.nullable === true;
  const whole = others.length === 0 && kept.length === 0;
  return {
    alias,
    items,
    aliases,
    anchor,
    nullable,
    whole,
    backendAlone,
    conditions: pushed,
    rest,
    probe,
    verdicts,
  };
}

/** Row for row, with just the columns that the query goes on to use. */
function project(rewriting: Rewriting, select: SelectStmt, part: Part): Shaped {
  checkNoDependentColumns(rewriting, select, part);
  const outputs = new Outputs(part);
  const rest = transform(part.rest, (node) =>
    "ColumnRef" in node && part.aliases.has(partsOf(node.ColumnRef).alias) ? outputs.add(node) : undefined,
  );
  const own = plainSelect({
    targetList: outputs.targets(),
    fromClause: [...part.items],
    whereClause: conjunction(part.conditions),
  });
  const shaped = { select: own, rest, types: outputs.types(rewriting), verdicts: [] };
  return isGrouped(rewriting, select) ? shaped : topN(rewriting, select, part, shaped);
}

/** What the hybrid views that stay outside the part would send by themselves. */
function costOutside(rewriting: Rewriting, select: SelectStmt, rest: SelectStmt): number {
  return placementsOf(select)
    .filter(
      ({ item }) =>
        rewriting.hybridOf(item) &&
        tableItemsIn(rest.fromClause).some((left) => aliasOfItem(left) === aliasOfItem(item)),
    )
    .map(
      (placement) =>
        rowsAfter(rewriting, placement.item, localConditions(rewriting, placement)) *
        usedColumns(select, aliasOfItem(placement.item)).length,
    )
    .reduce((sum, cost) => sum + cost, 0);
}

function evaluate(
  rewriting: Rewriting,
  question: Question,
  joined: readonly Node[] | undefined,
  movesAnchor = false,
): Choice {
  const { select, anchor, repeatsMatter } = question;
  const table = anchor && rewriting.hybridOf(anchor.item);
  const assumption = table && withoutHotRows(rewriting, anchor, table);
  const hasHotRows = table !== undefined && !assumption && !movesAnchor;
  if (joined && hasHotRows && anchor?.nullable)
    refuse("the split table is on the side of an outer join that nulls can fill");
  const part = partOf(rewriting, question, joined, hasHotRows);
  const measure = (shaped: Shaped) => {
    if (freeColumns(shaped.select).length) refuse("a subquery in FROM uses another relation's columns");
    const writer = new FragmentWriter(rewriting, shaped.select, coldAnchor({ part, assumption, movesAnchor }));
    if (!anchor && writer.movesHotRows) refuse("a subquery in FROM does better to split its own tables");
    // Conditions that go before a move, or that are checked again, need not be the backend's.
    part.probe.check({ ...shaped.select, whereClause: undefined });
    return { ...shaped, writer, rows: part.probe.rows(part.probe.read(shaped.select)) };
  };
  const grouped = attempt(() => {
    const result = measure(aggregate(rewriting, select, part, repeatsMatter));
    const before = part.probe.rows(
      part.probe.read(plainSelect({ fromClause: [...part.items], whereClause: conjunction(part.conditions) })),
    );
    const finishes = part.whole && part.backendAlone;
    return finishes || result.rows <= Math.max(before * MOST_LEFT, FEW_ROWS)
      ? result
      : refuse(`it would leave about ${result.rows} of ${before} rows`);
  });
  const chosen = grouped instanceof Refusal ? measure(project(rewriting, select, part)) : grouped;
  const { writer, rows, types, rest } = chosen;
  const verdicts = [...part.verdicts, ...writer.verdicts, ...chosen.verdicts];
  if (grouped instanceof Refusal && grouped.message) verdicts.push(declined("aggregation pushdown", grouped.message));
  if (part.probe.tableItems(chosen.select).length > 1)
    verdicts.push(applied(`join pushdown of ${part.probe.tableItems(chosen.select).map(aliasOfItem).join(", ")}`));
  const moving = writer.movements.reduce((sum, { cells }) => sum + cells * MOVED_CELL_COST + MOVED_TABLE_COST, 0);
  const cost = rows * (types.length + 1) + moving + costOutside(rewriting, select, rest);
  const scanned = part.probe
    .tableItems(chosen.select)
    .filter((item) => !anchor || aliasOfItem(item) !== aliasOfItem(anchor.item))
    .reduce((sum, item) => sum + (rewriting.hybridOf(item)?.facts.rows ?? 0), 0);
  const hotCost = hasHotRows && scanned > 0 ? moving + scanned * SCANNED_ROW_COST : 0;
  return { ...chosen, part, assumption, movesAnchor, grouped: chosen === grouped, verdicts, cost, hotCost };
}

/** The same part in one request, where sending the anchor's hot rows costs less than working on them apart. */
function orInOneRequest(rewriting: Rewriting, question: Question, split: Choice | Refusal): Choice | Refusal {
  const { anchor } = question;
  const table = anchor && rewriting.hybridOf(anchor.item);
  if (split instanceof Refusal || !table || split.assumption || rewriting.inBuckets) return split;
  // A statement that may need no cold row must be able to do without the connector.
  const gates = runTimeGates(rewriting, anchor, table);
  if (!hasColdRows(rewriting, anchor, table) || gates.some(({ cold }) => cold.length > 0)) return split;
  const { items } = split.part;
  const joined = items.length === 1 && items[0] === anchor.item ? undefined : items;
  const whole = attempt(() => evaluate(rewriting, question, joined, true));
  if (whole instanceof Refusal || whole.cost >= split.cost + split.hotCost) return split;
  const leftOut = split.verdicts.filter(({ subject, outcome }) => outcome === "refused" && /^join push/.test(subject));
  return { ...whole, verdicts: [...whole.verdicts, ...leftOut] };
}

/** The items that conditions tie to the first, directly or through one another. */
function connected(first: Node, items: readonly Node[], conditions: readonly Node[]): Node[] {
  const reached = [first];
  const links = conditions.filter((condition) => !findAll(condition, "SubLink").length).map(freeAliases);
  for (const _ of items) {
    const inside = visibleAliases(reached);
    const next = items.find((item) => {
      const own = visibleAliases([item]);
      const ties = (link: readonly string[]) =>
        link.some((alias) => own.has(alias)) &&
        link.some((alias) => inside.has(alias)) &&
        link.every((alias) => own.has(alias) || inside.has(alias));
      return !reached.includes(item) && links.some(ties);
    });
    if (next) reached.push(next);
  }
  return items.filter((item) => reached.includes(item));
}

/** Starts from all that is joined to the anchor, and leaves relations out for as long as that is cheaper. */
function chooseRelations(rewriting: Rewriting, question: Question): Choice | Refusal {
  const { select, anchor } = question;
  const { items, conditions } = flatten(select);
  const tried = (joined: readonly Node[] | undefined) => attempt(() => evaluate(rewriting, question, joined));
  if (!anchor) return tried(items);
  const home = items.find((item) => visibleAliases([item]).has(aliasOfItem(anchor.item))) ?? anchor.item;
  const costOf = (choice: Choice | Refusal) => (choice instanceof Refusal ? Number.POSITIVE_INFINITY : choice.cost);
  const possible = (item: Node) =>
    item === home ||
    (!bodyOf(item, "RangeSubselect")?.lateral &&
      tableItemsIn(item).length > 0 &&
      tableItemsIn(item).every((table) => rewriting.tableOf(table)));
  let joined = connected(home, items.filter(possible), conditions);
  if (joined.length === 1 && home === anchor.item) return tried(undefined);

  const everything = tried(joined);
  let best = everything;
  const nothingMoves =
    !(best instanceof Refusal) &&
    best.grouped &&
    joined.every((item) => tableItemsIn(item).every((table) => readsHybrid(rewriting, table))) &&
    best.part.backendAlone;
  if (nothingMoves) return best;
  for (let improved = true; improved && joined.length > 1; ) {
    const options = joined
      .filter((item) => item !== home)
      .map((dropped) =>
        connected(
          home,
          joined.filter((item) => item !== dropped),
          conditions,
        ),
      )
      .map((smaller) => ({ smaller, choice: tried(smaller) }))
      .sort((a, b) => Math.sign(costOf(a.choice) - costOf(b.choice)) || b.smaller.length - a.smaller.length);
    const [option] = options;
    improved = option !== undefined && (best instanceof Refusal || costOf(option.choice) < best.cost);
    if (option && improved) [joined, best] = [option.smaller, option.choice];
  }
  const alone = tried(undefined);
  const chosen = costOf(alone) <= costOf(best) ? alone : best;
  if (chosen instanceof Refusal || chosen === everything) return chosen;
  const reason =
    everything instanceof Refusal ? everything.message : "fewer values travel when PostgreSQL does the join";
  const left = [...visibleAliases(items)].filter((alias) => !chosen.part.aliases.has(alias));
  return { ...chosen, verdicts: [...chosen.verdicts, declined(`join pushdown of ${left.join(", ")}`, reason)] };
}

export const choosePart = (rewriting: Rewriting, question: Question): Choice | Refusal =>
  orInOneRequest(rewriting, question, chooseRelations(rewriting, question));
