// Chooses the conditions that go into a part. Unlike postgres_fdw, it takes those that depend on the session too.

import type { Node } from "libpg-query";
import { DEFERRED_REASON, holdsDeferred } from "../../postgres/deferred.ts";
import { subjectOf } from "../../postgres/split-statement.ts";
import { builtInName, kindOf, walk } from "../../postgres/syntax.ts";
import type { Reason } from "../../reason.ts";
import { attempt, Refusal, type Verdict } from "../../verdict.ts";
import { declined, type Rewriting, switchedOff } from "../context.ts";
import { isVolatile, readsOnly } from "../inspect.ts";
import type { Probe } from "../probe.ts";

/** The first two depend on the session. postgres_fdw drops a CHAR constant's type beside a VARCHAR column. */
const UNPLAIN_TYPES = ["timestamptz", "interval", "bpchar"];

/** Comparisons of columns with plain values, which postgres_fdw sends by itself. */
export function isPlainFilter(condition: Node, probe: Probe): boolean {
  let plain = true;
  walk(probe.withSamples(condition), (node) => {
    if ("TypeCast" in node) plain &&= !UNPLAIN_TYPES.includes(builtInName(node.TypeCast.typeName?.names) ?? "");
    else if ("A_Expr" in node) plain &&= node.A_Expr.kind !== "AEXPR_NULLIF";
    else
      plain &&= ["ColumnRef", "A_Const", "BoolExpr", "NullTest", "List", "String", "Integer", "A_ArrayExpr"].includes(
        kindOf(node),
      );
    return plain;
  });
  walk(condition, (node) => (plain &&= !("FuncCall" in node || "SQLValueFunction" in node)));
  return plain;
}

interface Candidates {
  readonly conditions: readonly Node[];
  readonly aliases: ReadonlySet<string>;
  /** Conditions that PostgreSQL applies before it moves a relation's rows, whatever they are. */
  readonly beforeMoving: ReadonlySet<Node>;
  readonly probe: Probe;
  /** Refuses a condition whose subqueries read what cannot be had in the backend. */
  checkTables(condition: Node): void;
}

export function pushConditions(
  rewriting: Rewriting,
  { conditions, aliases, beforeMoving, probe, checkTables }: Candidates,
) {
  const verdicts: Verdict[] = [];
  const pushed = conditions.filter((condition) => {
    if (!readsOnly(condition, aliases)) return false;
    const subject = () => subjectOf(condition, false);
    const keep = (reason: Reason | string) => verdicts.push({ ...declined(subject(), reason), topic: undefined }) < 0;
    if (holdsDeferred(condition)) return keep(DEFERRED_REASON);
    if (beforeMoving.has(condition)) return true;
    if (isVolatile(rewriting, condition)) return keep("it calls a volatile function");
    if (!rewriting.isOn("filter_pushdown") && !isPlainFilter(condition, probe))
      return keep(switchedOff("filter_pushdown"));
    const { outcome, reason = "" } = probe.condition(condition);
    // The connector has PostgreSQL check a superset again, which it can do only for its own functions.
    if (outcome === "refused" || (outcome === "superset" && !probe.isDoubtful(condition))) return keep(reason);
    const tables = attempt(() => checkTables(condition));
    if (tables instanceof Refusal) return keep(tables.message);
    verdicts.push({ subject: subject(), outcome, ...(reason && { reason }) });
    return true;
  });
  return { pushed, verdicts };
}
