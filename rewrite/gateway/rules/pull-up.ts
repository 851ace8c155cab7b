import type { Node, SelectStmt } from "libpg-query";
import { outputField } from "../../plan.ts";
import {
  bodyOf,
  conjunction,
  findAll,
  freeColumns,
  isSetOperation,
  partsOf,
  required,
  syntaxKey,
  targetsOf,
  transform,
  walk,
} from "../../postgres/syntax.ts";
import { expression } from "../../postgres/template.ts";
import type { Rewriting } from "../context.ts";
import { flatten } from "../from-clause.ts";
import { withGuardedValues } from "../guarded-values.ts";
import { aliasOfItem, hasWindowOrSet, isGrouped, isVolatile, readsHybrid, usedColumns } from "../inspect.ts";

function simpleBody(rewriting: Rewriting, item: Node): SelectStmt | undefined {
  const subquery = bodyOf(item, "RangeSubselect");
  const body = subquery?.lateral ? undefined : bodyOf(subquery?.subquery, "SelectStmt");
  if (!body?.fromClause || isSetOperation(body) || !readsHybrid(rewriting, body.fromClause)) return undefined;
  const shaped = body.distinctClause || body.sortClause || body.limitCount || body.limitOffset || body.withClause;
  // An output is copied to each place that uses it.
  const copyable = !isVolatile(rewriting, body) && findAll(body.targetList, "SubLink").length === 0;
  return shaped || !copyable || isGrouped(rewriting, body) || hasWindowOrSet(rewriting, body) ? undefined : body;
}

/** A bare constant would be a position in GROUP BY, and a quoted one would take another type. */
function standAlone(output: Node): Node {
  const constant = bodyOf(output, "A_Const");
  if (!constant) return output;
  return constant.sval || constant.isnull ? expression`${output}::text` : expression`coalesce(${output})`;
}

/**
 * Grouping sets blank a key wherever its expression appears, so each output must stay distinct from the others and from
 * the query's own constants.
 */
function blurKeys(select: SelectStmt, outputs: readonly Node[]): boolean {
  if (findAll(select.groupClause, "GroupingSet").length === 0) return false;
  const keys = outputs.map(syntaxKey);
  return outputs.some((output, index) => {
    let repeats = freeColumns(output).length === 0;
    walk(output, (part) => {
      repeats ||= keys.some((key, other) => other !== index && key === syntaxKey(part));
      return !repeats;
    });
    return repeats;
  });
}

/** Merges each subquery or view in FROM that only joins and filters hybrid views, so that the other rules see through it. */
export function pullUp(rewriting: Rewriting, select: SelectStmt): SelectStmt {
  const { items, conditions } = flatten(select);
  for (const item of items) {
    const body = simpleBody(rewriting, item);
    if (!body) continue;
    const alias = aliasOfItem(item);
    const outputs = new Map(targetsOf(body).map(({ val }, index) => [outputField(index), standAlone(required(val))]));
    const grouped = usedColumns(select.groupClause, alias).map((name) => required(outputs.get(name)));
    if (blurKeys(select, grouped)) continue;
    const merged = {
      ...select,
      fromClause: items.flatMap((other) => (other === item ? required(body.fromClause) : [other])),
      whereClause: conjunction([...(body.whereClause ? [body.whereClause] : []), ...conditions]),
    };
    const replace = (node: Node) =>
      "ColumnRef" in node && partsOf(node.ColumnRef).alias === alias
        ? outputs.get(partsOf(node.ColumnRef).name)
        : undefined;
    const pulled = transform(merged, replace);
    // An expression of the subquery's constants has now become a value itself.
    const hasConstants = [...outputs.values()].some((output) => freeColumns(output).length === 0);
    return pullUp(rewriting, hasConstants ? withGuardedValues(rewriting, pulled) : pulled);
  }
  return select;
}
