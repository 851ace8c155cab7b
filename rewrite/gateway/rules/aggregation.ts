// Groups a part by the columns that the rest of the query needs, below its other joins and on each side of the boundary.
// The query keeps its own GROUP BY, HAVING and windows, and adds up the partial results.

import type { FuncCall, Node, SelectStmt } from "libpg-query";
import {
  builtInName,
  conjunction,
  findAll,
  freeAliases,
  ownCalls,
  syntaxKey,
  transform,
  walk,
} from "../../postgres/syntax.ts";
import { expression, plainSelect } from "../../postgres/template.ts";
import { refuse } from "../../untagged.ts";
import { applied, type Rewriting, switchedOff } from "../context.ts";
import {
  aliasOfItem,
  columnOf,
  hasWindowOrSet,
  isAggregateCall,
  isGrouped,
  isVolatile,
  readsOnly,
  tableItemsIn,
  upperClauses,
} from "../inspect.ts";
import type { Part, Shaped } from "../part.ts";
import { callOf, Grouping, groupExpressions } from "./grouping.ts";
import { finishGroups } from "./top-n.ts";

/** The columns that a query uses after grouping, outside its aggregates and the keys as GROUP BY spells them. */
function ungroupedColumns(rewriting: Rewriting, select: SelectStmt): Node[] {
  const listed = new Set(groupExpressions(select.groupClause).map(syntaxKey));
  const found: Node[] = [];
  walk(upperClauses(select), (node) => {
    if (
      listed.has(syntaxKey(node)) ||
      ("FuncCall" in node && isAggregateCall(rewriting, node.FuncCall) && freeAliases(node).length)
    )
      return false;
    if ("ColumnRef" in node && listed.add(syntaxKey(node))) found.push(node);
    return true;
  });
  return found;
}

/** Refuses a part that takes in a table whose primary key, in GROUP BY, may be what lets the query name another column. */
export function checkNoDependentColumns(rewriting: Rewriting, select: SelectStmt, part: Part): void {
  if (!select.groupClause) return;
  const moved = tableItemsIn(part.items).filter((item) => rewriting.tableOf(item)?.kind === "local");
  const aliases = new Set(moved.map(aliasOfItem));
  if (ungroupedColumns(rewriting, select).some((column) => readsOnly(column, aliases)))
    refuse("a column outside GROUP BY depends on a table's primary key");
}

const hasPositions = ({ groupClause = [] }: SelectStmt): boolean => groupClause.some((key) => "A_Const" in key);

/** A table's primary key in GROUP BY lets a query name its other columns. The part has no key, so they are listed. */
function withDependentKeys(rewriting: Rewriting, select: SelectStmt, alias: string): SelectStmt {
  const added = ungroupedColumns(rewriting, select).filter((node) => columnOf(node)?.alias === alias);
  return added.length && select.groupClause && !hasPositions(select)
    ? { ...select, groupClause: [...select.groupClause, ...added] }
    : select;
}

function checkGroupable(rewriting: Rewriting, select: SelectStmt, repeatsMatter: boolean): "aggregation" | "distinct" {
  const grouped = isGrouped(rewriting, select);
  const distinct = select.distinctClause !== undefined || (!repeatsMatter && !select.limitCount && !select.limitOffset);
  if (!grouped && (!distinct || hasWindowOrSet(rewriting, select))) refuse("");
  const rule = grouped ? "aggregation" : "distinct";
  if (!rewriting.isOn(rule)) refuse(switchedOff(rule));
  const calls = ownCalls(upperClauses(select)).filter((call) => isAggregateCall(rewriting, call));
  const perRow = grouped
    ? [select.fromClause, select.whereClause, select.groupClause, calls.map((FuncCall) => ({ FuncCall }))]
    : select;
  if (isVolatile(rewriting, perRow)) refuse("a volatile function must see every row");
  // To PostgreSQL `a / 2::int` is the key `a / 2`. Here `a` would pass for a dependent column, and split the groups.
  const inKeys = new Set(findAll(select.groupClause, "ColumnRef").map((ColumnRef) => syntaxKey({ ColumnRef })));
  if (ungroupedColumns(rewriting, select).some((column) => inKeys.has(syntaxKey(column))))
    refuse("a key is spelled otherwise than in GROUP BY");
  return rule;
}

/** Refuses with an empty reason where the query neither aggregates nor ignores repeated rows. */
export function aggregate(rewriting: Rewriting, original: SelectStmt, part: Part, repeatsMatter: boolean): Shaped {
  const rule = checkGroupable(rewriting, original, repeatsMatter);
  if (hasPositions(original)) checkNoDependentColumns(rewriting, original, part);
  const { rest } = part;
  const grouping = new Grouping(rewriting, part, original);
  const finishing =
    part.whole && part.backendAlone && !original.groupClause?.some((key) => "GroupingSet" in key || "RowExpr" in key);
  const groupClause = grouping.overKeys(rest.groupClause, true);
  // Where the backend has each group whole, it can finish a DISTINCT aggregate too.
  const complete = finishing && (original.groupClause ?? []).every((key) => grouping.isExactKey(key));
  const calls = ownCalls(upperClauses(rest)).filter((call) => isAggregateCall(rewriting, call));
  const finished = complete && calls.every((call) => grouping.staysInBackend(call));
  const aggregated = transform(upperClauses(rest), (node) => {
    if ("SelectStmt" in node) return node;
    if (!("FuncCall" in node) || !isAggregateCall(rewriting, node.FuncCall)) return undefined;
    if (!finished || !node.FuncCall.agg_distinct) return grouping.aggregate(node.FuncCall);
    const only = callOf("max", grouping.outputs.add(node), undefined);
    return builtInName(node.FuncCall.funcname) === "count" ? expression`coalesce(${only}, 0)` : only;
  });
  const lower = grouping.overKeys({ fromClause: rest.fromClause, whereClause: rest.whereClause }, false);
  const rewritten = { ...rest, ...lower, groupClause, ...grouping.overKeys(aggregated, true) };
  const { outputs, keys } = grouping;
  const ignoresEmptyGroup = ({ funcname, args, agg_distinct }: FuncCall) =>
    readsOnly(args, part.aliases) || (builtInName(funcname) === "count" && !agg_distinct);
  // Without keys, an aggregate gives a row even for no rows, which would then be joined or grouped as if it were one.
  // A query that only adds up the partial results takes no harm from that row, but `max(1)` would take a value from it.
  const onlyAddsUp = part.whole && !original.groupClause && rule === "aggregation" && calls.every(ignoresEmptyGroup);
  const guard = keys.length === 0 && !onlyAddsUp;
  if (guard) outputs.add(callOf("count", undefined, undefined));
  const select = plainSelect({
    targetList: outputs.targets(),
    fromClause: [...part.items],
    whereClause: conjunction(part.conditions),
    groupClause: keys.length ? keys : undefined,
    havingClause: guard ? expression`count(*) > 0` : undefined,
  });
  const whole =
    finished && keys.length === new Set(original.groupClause?.map(syntaxKey)).size && rule === "aggregation";
  const shaped = {
    select,
    rest: withDependentKeys(rewriting, rewritten, part.alias),
    types: outputs.types(rewriting),
    verdicts: [applied(rule === "distinct" ? "DISTINCT pushdown" : "aggregation pushdown")],
  };
  return whole && keys.length ? finishGroups(rewriting, original, part, shaped) : shaped;
}
