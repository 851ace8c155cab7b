import { total } from "../../report/figures.ts";
import { filesOf, type Workload } from "../backends/backend.ts";
import { type BackendPlan, FEW_ROWS } from "./backend-plan.ts";

/** Even few rows need much memory if they hold more than this. */
const FEW_BYTES = 32 * 2 ** 20;

export const rowsReadBy = (plan: BackendPlan): number => total(plan.pruning, "rowsRead");

/** The workloads under which to run a plan, each after the one before it ran out of memory. */
export function workloadsOf(plan: BackendPlan): readonly Workload[] {
  if (!plan.keepsRows) return ["scan"];
  const wideBytes = filesOf(plan).reduce((bytes, { rows, rowBytes = 0 }) => bytes + rows * rowBytes, 0);
  if (rowsReadBy(plan) > FEW_ROWS || wideBytes > FEW_BYTES) return ["heavy"];
  // Small queries share their memory, so the first failure may be another query's doing.
  return ["small", "small", "heavy"];
}
