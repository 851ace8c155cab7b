// The planner's own proofs decide which partitions a condition touches, so no bound or collation is compared here.

import type { TableName } from "../../../../rewrite/types.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import { coldCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { EXPLAIN_AS_JSON, type PlanNode } from "../session/plan-steps.ts";
import type { Relation } from "./describe.ts";

async function planOf(db: Database, from: string, condition: string): Promise<PlanNode> {
  const text = await db.text(`${EXPLAIN_AS_JSON} SELECT FROM ${from} WHERE ${condition}`);
  return (JSON.parse(text ?? "") as [{ Plan: PlanNode }])[0].Plan;
}

function scanned({ Schema: schema, "Relation Name": name, Plans: children = [] }: PlanNode): TableName[] {
  return schema && name ? [{ schema, name }] : children.flatMap(scanned);
}

/** The leaf partitions, or the table itself, in which a condition may be true. */
export const leavesWhere = async ({ db, sql }: Relation, condition: string): Promise<TableName[]> =>
  scanned(await planOf(db, sql, condition));

export const estimateRows = async (db: Database, from: string, condition: string): Promise<number> =>
  (await planOf(db, from, condition))["Plan Rows"];

/** Whether every row that could ever meet a partition's constraint is cold. */
export async function isWhollyCold({ db, sql }: Relation, constraint: string, cold: ColdRows): Promise<boolean> {
  const anyRow = `jsonb_populate_recordset(NULL::${sql}, '[]')`;
  const plan = await planOf(db, anyRow, `(${constraint}) AND (${coldCondition(cold)}) IS NOT TRUE`);
  return plan["One-Time Filter"] === "false";
}
