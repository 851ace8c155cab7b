// What one line of a plan asks of an external table.

import { findColumn } from "../find-column.ts";
import { refuse } from "../verdict.ts";
import { type Plan, type PlanLine, predicatesOf, projectionOf } from "./plan-lines.ts";
import { ConditionReader } from "./read.ts";
import { mismatch } from "./refusals.ts";
import { type ColumnName, columnsIn } from "./syntax.ts";
import type { ReadableColumn, Session } from "./value.ts";

export interface ExternalTable {
  readonly fields: readonly { readonly name: string }[];
  /** The fields that a filter can go down on, which are all but the measures. */
  readonly columns: readonly ReadableColumn[];
}

/** Refuses where anything about the line is in doubt, since a column that is left out makes Oracle lose every row. */
export function readScanLine(plan: Plan, line: PlanLine, table: ExternalTable, session: Session) {
  if (!line.operation.startsWith("EXTERNAL TABLE ACCESS")) mismatch(line.operation, "a plain scan");
  // The plan leaves a subquery out of the text, with the columns that it reads.
  if (plan.childrenOf(line).length > 0) refuse({ kind: "planText", problem: "filterSubquery" });
  const predicates = predicatesOf(line);
  const projected = projectionOf(line).items.flatMap((item) => {
    if (item.kind === "column" && item.name === "ROWID") return [];
    const field = item.kind === "column" ? findColumn(table.fields, item.name) : undefined;
    return field ?? mismatch(`it projects ${item.text}, which`, "a column");
  });
  const tested = predicates.flatMap(columnsIn).flatMap(({ name }) => findColumn(table.fields, name) ?? []);
  const column = ({ qualifier, name, text }: ColumnName) => {
    const own = plan.owns(line, qualifier) && findColumn(table.fields, name);
    if (!own) refuse({ kind: "foreignColumn", what: text });
    return findColumn(table.columns, name) ?? refuse({ kind: "unknown", what: `${text} before grouping` });
  };
  const reader = new ConditionReader(session, column);
  return {
    /** The names of the columns that the line hands on or tests. */
    needed: new Set([...projected, ...tested].map(({ name }) => name)),
    conjuncts: predicates.flatMap((predicate) => reader.conjuncts(predicate)),
  };
}
