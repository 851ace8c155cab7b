import type { Workload } from "../backends/backend.ts";
import { type BackendPlan, FEW_ROWS } from "./backend-plan.ts";

/** The workloads under which to run a plan, each after the one before it ran out of memory. */
export function workloadsOf({ keepsRows, filteredRows }: BackendPlan): readonly Workload[] {
  if (!keepsRows) return ["scan"];
  // Small queries share their memory, so the first failure may be another query's doing.
  return filteredRows > FEW_ROWS ? ["heavy"] : ["small", "small", "heavy"];
}
