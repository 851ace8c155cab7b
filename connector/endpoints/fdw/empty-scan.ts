// A nested loop or a recursive query asks for the cold rows of each outer row, and for a recent key there are none. The
// files' bounds tell that in less time than it takes to hand the request to a planning thread.
import { fileTest } from "../../../rewrite/cold/prune.ts";
import { tableColumn } from "../../../rewrite/cold/table.ts";
import { compare } from "../../../rewrite/expressions/comparison.ts";
import { and } from "../../../rewrite/expressions/logic.ts";
import { literal } from "../../../rewrite/expressions/nodes.ts";
import { toOrdinal } from "../../../rewrite/values.ts";
import { attempt, Refusal } from "../../../rewrite/verdict.ts";
import type { DataFile } from "../../catalog/manifest.ts";
import type { ColdTable } from "../../engine/cold-tables.ts";
import { type Parameters, parameterValue } from "./channel.ts";
import type { Bound } from "./request-tasks.ts";

const ORDINAL_KINDS = ["integer", "date", "timestamp", "timestamptz"];

/** The files in which a row may lie within the bounds. */
export function filesWithin(table: ColdTable, bounds: readonly Bound[], parameters: Parameters = []): DataFile[] {
  const conditions = bounds.flatMap(({ column: name, operator, value }) => {
    const column = table.columns.find((one) => one.name === name);
    const text = typeof value === "string" ? value : parameterValue(parameters, value);
    if (!column || text === null || !ORDINAL_KINDS.includes(column.type.kind)) return [];
    if (toOrdinal(column.type, text) === undefined) return [];
    const condition = attempt(() => compare(operator, tableColumn("t", table, column), literal(column.type, text)));
    return condition instanceof Refusal ? [] : [condition];
  });
  const mayMatch = fileTest(and(conditions), "t");
  return table.sets.flatMap(({ files }) => files.filter(mayMatch));
}
