// Each side needs to give only as many rows as the query keeps. The query still sorts and limits them together.

import type { Node, SelectStmt } from "libpg-query";
import { bodyOf, conjunction, conjunctsOf, findAll, integerOf, required, targetsOf } from "../../postgres/syntax.ts";
import { expression } from "../../postgres/template.ts";
import { refuse } from "../../untagged.ts";
import { attempt, Refusal } from "../../verdict.ts";
import { applied, declined, type Rewriting, switchedOff } from "../context.ts";
import { hasWindowOrSet, isVolatile } from "../inspect.ts";
import type { Part, Shaped } from "../part.ts";

const RULE = "top-N pushdown";
const NO_LIMIT = 2 ** 52;

function limited(rewriting: Rewriting, original: SelectStmt, part: Part, select: SelectStmt): SelectStmt {
  const { limitCount, limitOffset, limitOption, sortClause, distinctClause } = original;
  if (!rewriting.isOn("top_n")) refuse(switchedOff("top_n"));
  if (!part.whole) refuse("some joins or conditions stay in PostgreSQL");
  if (distinctClause || hasWindowOrSet(rewriting, original))
    refuse("DISTINCT, a window or a set-returning function comes first");
  if (limitOption !== "LIMIT_OPTION_COUNT" || isVolatile(rewriting, [sortClause, limitCount, limitOffset]))
    refuse("the limit is not a plain count");
  const sortKeys = sortClause?.map((key): Node => {
    const sort = required(bodyOf(key, "SortBy"));
    const node = targetsOf(original)[(integerOf(sort.node) ?? 0) - 1]?.val ?? sort.node;
    return bodyOf(node, "A_Const") ? refuse("it sorts by a constant") : { SortBy: { ...sort, node } };
  });
  const count = required(limitCount);
  // Some drivers write the greatest bigint for no limit. A sum that would pass it is no limit either.
  const skipped = limitOffset && expression`coalesce(${limitOffset}::int8, 0)`;
  const total = skipped
    ? expression`CASE WHEN ${count}::int8 < ${NO_LIMIT} AND ${skipped} < ${NO_LIMIT} THEN ${count}::int8 + ${skipped} END`
    : count;
  const result = { ...select, sortClause: sortKeys, limitCount: total, limitOption };
  part.probe.check(result);
  return result;
}

export function topN(rewriting: Rewriting, original: SelectStmt, part: Part, shaped: Shaped): Shaped {
  if (!original.limitCount) return shaped;
  const select = attempt(() => limited(rewriting, original, part, shaped.select));
  if (select instanceof Refusal) return { ...shaped, verdicts: [...shaped.verdicts, declined(RULE, select.message)] };
  return { ...shaped, select, verdicts: [...shaped.verdicts, applied(RULE)] };
}

/** Where the backend has the query's own groups whole, it applies HAVING too, and then the limit. */
export function finishGroups(rewriting: Rewriting, original: SelectStmt, part: Part, shaped: Shaped): Shaped {
  const { probe } = part;
  const [conditions, rewritten] = [conjunctsOf(original.havingClause), conjunctsOf(shaped.rest.havingClause)];
  // They pair up by position, unless an AND among them is a group key and has become one column.
  if (conditions.length !== rewritten.length) return shaped;
  const isPushed = conditions.map(
    (condition) =>
      !findAll(probe.withSamples(condition), "SubLink").length && probe.condition(condition).outcome === "exact",
  );
  const filtered = {
    ...shaped,
    select: { ...shaped.select, havingClause: conjunction(conditions.filter((_, index) => isPushed[index])) },
    rest: { ...shaped.rest, havingClause: conjunction(rewritten.filter((_, index) => !isPushed[index])) },
  };
  return isPushed.every(Boolean) ? topN(rewriting, original, part, filtered) : filtered;
}
