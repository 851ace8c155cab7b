import { setTimeout as sleep } from "node:timers/promises";
import { loadSettings } from "../../connector/settings.ts";
import { askService } from "../../offload-cli/service-client.ts";
import type { QuerySummary } from "../../report/diagnosis/summary.ts";
import type { QueryProfile } from "../../report/profile.ts";

/** How one statement went through the gateway. */
export interface Route {
  readonly requests: number;
  /** Whether the statement made one request, with no fallback, and no more rows were sent than the answer has. */
  readonly isWhole: boolean;
  /** The time that the gateway took to rewrite it. */
  readonly planningMs: number | undefined;
}

/** A request is recorded as ended a moment after its last row has left. */
const SETTLE_MS = 20;

/** The profile of the latest statement since a time, in milliseconds since 1970. One that read no hybrid view has none. */
export async function latestProfile(env: NodeJS.ProcessEnv, since: number): Promise<QueryProfile | undefined> {
  await sleep(SETTLE_MS);
  const settings = loadSettings(env);
  const [latest] = await askService<QuerySummary[]>(settings, "GET", "/queries");
  if (!latest || latest.startedAt + latest.elapsedMs < since) return undefined;
  return askService<QueryProfile>(settings, "GET", `/queries/${latest.id}`);
}

export function routeOf({ requests, unlisted, rewrite, rowsReturned = 0 }: QueryProfile): Route {
  return {
    requests: requests.length + (unlisted?.requests ?? 0),
    isWhole:
      requests.length === 1 && requests.every(({ handedBack, rowsSent }) => !handedBack && rowsSent <= rowsReturned),
    planningMs: rewrite?.elapsedMs,
  };
}
