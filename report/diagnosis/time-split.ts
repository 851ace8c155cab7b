import { sumOf } from "../figures.ts";
import { type QueryProfile, type RequestProfile, WAITS, type Wait, type Waits } from "../profile.ts";
import { lifeMs } from "../scans.ts";

export const PARTIES = ["client", "rdbms", "connector", "transfer", "backend"] as const;
export type Party = (typeof PARTIES)[number];

export const partyName = (party: Party): string => (party === "rdbms" ? "database" : party);

export interface TimeSplit {
  readonly totalMs: number;
  /** Each party's milliseconds, which add up to the total. */
  readonly parties: Readonly<Record<Party, number>>;
  /** The waits of all requests. Buckets that ran side by side count once. */
  readonly waits: Waits;
}

/** How many of these were running at a time, on average. */
function concurrencyOf(requests: readonly RequestProfile[]): number {
  let [covered, reached] = [0, 0];
  for (const request of requests.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const end = request.startedAt + lifeMs(request);
    covered += Math.max(0, end - Math.max(reached, request.startedAt));
    reached = Math.max(reached, end);
  }
  return Math.max(1, (sumOf(requests.map(lifeMs)) ?? 0) / (covered || 1));
}

/** A statement's time with the gateway's rewriting. A command's rewriting is left out: it is mostly loading code. */
export const totalMsOf = ({ origin, elapsedMs, rewrite }: QueryProfile): number =>
  elapsedMs + (origin === "gateway" ? (rewrite?.elapsedMs ?? 0) : 0);

/** What is not a measured wait for another party is the RDBMS's own time. */
export function splitTime(query: QueryProfile): TimeSplit {
  const { requests, plan = [] } = query;
  // A session reads its cursors one at a time, but programs run in parallel workers, so their waits overlap.
  const concurrency = concurrencyOf(requests.filter(({ cursor }) => !cursor));
  const waited = (wait: Wait) =>
    requests.reduce((sum, { cursor, waits }) => sum + waits[wait] / (cursor ? 1 : concurrency), 0) +
    (query.unlisted?.waits[wait] ?? 0);
  const waits = Object.fromEntries(WAITS.map((wait) => [wait, waited(wait)])) as Waits;
  const totalMs = totalMsOf(query);
  let left = totalMs;
  const take = (ms: number) => {
    const taken = Math.min(ms, left);
    left -= taken;
    return taken;
  };
  const client = take(query.clientWaitMs ?? 0);
  const backend = take(waits.backend + waits.connection);
  const connector = take(waits.connector + totalMs - query.elapsedMs);
  // A timed plan also shows how long the RDBMS took to receive and parse the rows.
  const inLines = sumOf(plan.map(({ external, elapsedMs }) => external && elapsedMs)) ?? 0;
  const transfer = take(Math.max(waits.transfer, inLines - backend - waits.connector - waits.handBack));
  return { totalMs, parties: { client, rdbms: left, connector, transfer, backend }, waits };
}
