import { total } from "../../report/figures.ts";
import type { Workload } from "../backends/backend.ts";
import { type BackendPlan, FEW_ROWS } from "./backend-plan.ts";

/** A scan that is expected to give no more than this share of the rows that it reads is a search. */
const SEARCHED_SHARE = 1 / 8;

/** The workloads under which to run a plan, each after the one before it ran out of memory. */
export function workloadsOf({
  keepsRows,
  filteredRows,
  pruning,
  limit,
  scans,
}: BackendPlan): readonly [Workload, ...Workload[]] {
  const given = Math.min(filteredRows, limit ?? filteredRows);
  const isSearch =
    given <= Math.min(total(pruning, "rowsRead") * SEARCHED_SHARE, FEW_ROWS) ||
    scans?.some(({ lookups }) => lookups?.length);
  // A search runs as a small query, which reads native copies. DuckDB finds a few rows in those without decoding the others.
  if (!keepsRows) return isSearch ? ["small", "scan"] : ["scan"];
  // Small queries share their memory, so the first failure may be another query's doing.
  return filteredRows > FEW_ROWS ? ["heavy"] : ["small", "small", "heavy"];
}
