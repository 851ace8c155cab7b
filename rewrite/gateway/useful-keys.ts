import type { Placement } from "../postgres/joins.ts";
import { describeSyntax } from "../postgres/parse.ts";
import { required } from "../postgres/syntax.ts";
import { attempt, Refusal } from "../verdict.ts";
import { applied, declined, type HybridTable, hasEdges, type Rewriting, switchedOff } from "./context.ts";
import { FragmentWriter } from "./fragment.ts";
import { andWhere } from "./from-clause.ts";
import { storedColumn } from "./inspect.ts";
import { drivingAnchor } from "./part.ts";
import { shareWithin } from "./rules/cold-range.ts";
import { amongKeys, type KeyFilter, type KeySource, keyCosts, refusalOf } from "./rules/join-filter.ts";
import { type Choice, coldAnchor, SCANNED_ROW_COST } from "./rules/join-pushdown.ts";

/** A cost that is never worth weighing. */
const SLIGHT = 50_000;

function isWorthListing(rewriting: Rewriting, { part, rows, types }: Choice, source: KeySource): boolean {
  const { finding, listing } = keyCosts(rewriting, source);
  const stored = (part.anchor && rewriting.hybridOf(part.anchor.item)?.facts.rows) ?? 0;
  return finding + listing < SLIGHT + rows * (types.length + 1) + stored * SCANNED_ROW_COST;
}

/** Most of the partner's values lie outside the cold rows' range, as recent ids do. */
function isWorthBounding(rewriting: Rewriting, anchor: Placement, { name, column, keys }: KeySource): boolean {
  const [table, partner] = [rewriting.hybridOf(anchor.item), rewriting.tableOf(required(keys.fromClause?.[0]))];
  const own = storedColumn(table, name);
  if (!table || !own || partner?.kind !== "local" || !hasEdges(column)) return false;
  return own === table.boundary?.column || shareWithin(partner, column.name, table, own) < 1 / 2;
}

/** The sources of keys that are worth their cost and that the backend can use. Says why of the others. */
export function usefulKeys(rewriting: Rewriting, choice: Choice, sources: readonly KeySource[]): KeyFilter[] {
  const { aliases, conditions, probe } = choice.part;
  const anchor = drivingAnchor(choice.part);
  return sources.flatMap((source) => {
    const joinedAlready = source.semiJoin ? conditions.includes(source.semiJoin) : aliases.has(source.alias);
    if (!anchor || joinedAlready) return [];
    const rangeOnly = source.filtered && !source.offloaded && !isWorthListing(rewriting, choice, source);
    const inBackend = () => {
      const select = andWhere(choice.select, [amongKeys(source)]);
      const written = attempt(() => new FragmentWriter(rewriting, select, coldAnchor(choice)));
      return written instanceof Refusal ? written.message : probe.condition(amongKeys(source)).reason;
    };
    const reason = !rewriting.isOn("join_filter")
      ? switchedOff("join_filter")
      : !source.filtered
        ? `nothing filters ${source.alias}`
        : source.offloaded
          ? inBackend()
          : rangeOnly && !isWorthBounding(rewriting, anchor, source)
            ? "finding the keys would cost more than it saves"
            : refusalOf(rewriting, anchor.item, source);
    const subject = `join filter pulldown from ${source.alias} to ${describeSyntax(source.key)}`;
    const verdict = reason
      ? declined(subject, reason)
      : applied(subject, source.offloaded ? "as a subquery in the backend" : undefined);
    rewriting.decide({ ...verdict, topic: "joinFilter" });
    return reason ? [] : [{ ...source, rangeOnly }];
  });
}

/** Finding the keys once more costs less than reading the hot rows that they rule out. */
export const paysOnHotSide = (rewriting: Rewriting, { hot }: HybridTable, source: KeySource): boolean =>
  !source.semiJoin && keyCosts(rewriting, source).finding < SLIGHT + hot.facts.rows / 2;
