import { total } from "../figures.ts";
import { sqlOf } from "../plan.ts";
import type { QueryProfile } from "../profile.ts";
import { coldRowsSent, type StageFigures, scansOf, stagesOf } from "../scans.ts";
import { dominantParty } from "./diagnose.ts";
import { type Party, splitTime } from "./time-split.ts";

const LONGEST_TEXT = 200;

/** A query's line in a list. */
export interface QuerySummary
  extends Pick<QueryProfile, "id" | "state" | "recorded" | "caller" | "startedAt" | "elapsedMs"> {
  /** The start of the query's SQL or, where that is not known, the tables that it read. */
  readonly text: string;
  readonly party: Party;
  readonly rowsSent: number;
  /** The progress of each stage, over all the query's scans. */
  readonly stages: readonly Omit<StageFigures, "times">[];
}

export function summarise(query: QueryProfile): QuerySummary {
  const { id, state, recorded, caller, startedAt, requests } = query;
  const tables = new Set(requests.flatMap(({ pruning }) => pruning.map(({ table }) => table)));
  const text = sqlOf(query) ?? (tables.size > 0 ? `(a read of ${[...tables].join(", ")})` : "");
  const start = text.slice(0, 10 * LONGEST_TEXT);
  const oneLine = start.trim().replace(/\s+/g, " ");
  const ofScans = scansOf(query).flatMap(stagesOf);
  const split = splitTime(query);
  return {
    ...{ id, state, recorded, caller, startedAt, elapsedMs: split.totalMs },
    text: [...oneLine].slice(0, LONGEST_TEXT).join(""),
    party: dominantParty(split),
    rowsSent: coldRowsSent(query),
    stages: [...new Set(ofScans.map(({ stage }) => stage))].map((stage) => {
      const same = ofScans.filter((figures) => figures.stage === stage);
      return { stage, passed: total(same, "passed"), expected: total(same, "expected") };
    }),
  };
}

export const newestFirst = (summaries: readonly QuerySummary[]): QuerySummary[] =>
  summaries.toSorted((a, b) => b.startedAt - a.startedAt);
