// Rules about how many rows cross from the backend to the RDBMS, and how.
import { formatBytes, formatCount, formatNumber, formatShare, greatest, orBlank, sumOf, total } from "../figures.ts";
import { type RequestProfile, topicOf } from "../profile.ts";
import { MANY_ROWS, ofScan, type Rule, tierline } from "./finding.ts";

const MOVERS = ["rdbms", "connector", "transfer"] as const;
/** Buckets are skewed where the heaviest has this many times the average's rows. */
const SKEW = 1.5;
const MANY_RESCANS = 20;
const WORTH_BUCKETS = 100_000;

const LOADS = [
  { verb: "sent", of: ({ rowsSent }: RequestProfile) => rowsSent },
  { verb: "read", of: ({ pruning }: RequestProfile) => total(pruning, "rowsRead") },
];

export const skew: Rule = {
  parties: [...MOVERS, "backend"],
  find: ofScan(({ first: { buckets, pruning, oracle }, requests }, { query }) => {
    if (buckets === 1 || requests.length !== buckets || requests.some(({ state }) => state !== "done"))
      return undefined;
    for (const { verb, of } of LOADS) {
      const [heaviest, all = 0] = [greatest(requests, of), sumOf(requests.map(of))];
      if (!heaviest || of(heaviest) < Math.max(MANY_ROWS, (SKEW * all) / buckets)) continue;
      const { table = "", hash } = pruning[0] ?? {};
      const isParallelView = !oracle && !query.rewrite?.sql;
      const isHashed = hash && hash.buckets % buckets === 0;
      // With a bucket count that does not divide the hash buckets, files are dealt by size, which evens them out.
      let better = isHashed ? buckets + 1 : 2 * buckets;
      while (hash && hash.buckets % better === 0) better++;
      return {
        cause: "skew",
        says: `the buckets are skewed, and bucket ${heaviest.bucket + 1} of ${buckets} ${verb} ${formatShare(of(heaviest), all)} of the rows`,
        step: isHashed
          ? `The hash of ${hash.column} is uneven. With ${better} buckets, rows are dealt by count instead.`
          : `The rows that match lie in few files. With ${better} buckets, those are cut finer.`,
        command: isParallelView
          ? tierline("present", "-t", table, "--preprocessor", "--num-buckets", String(better))
          : undefined,
      };
    }
    return undefined;
  }),
};

export const keptPredicate: Rule = {
  parties: [...MOVERS, "backend"],
  find: ofScan(({ first, requests, lines, verdicts }) => {
    const inexact = verdicts.filter((one) => one.outcome !== "exact" && topicOf(one) === "condition");
    const blocker = inexact.find(({ outcome }) => outcome === "refused") ?? (first.oracle ? undefined : inexact[0]);
    const moved = total(requests, first.oracle ? "rowsSent" : "rowsFromBackend");
    const inPlan = sumOf(lines.map(({ external }) => external?.rowsRemoved)) ?? 0;
    // Oracle does not report how many of the rows it kept.
    const kept = first.oracle ? undefined : total(requests, "rowsSent") - inPlan;
    if (!blocker || moved - (kept ?? 0) < Math.max(MANY_ROWS, moved / 2)) return undefined;
    return {
      cause: "unpushed predicate",
      says: `${blocker.subject} was not pushed down, so ${formatCount(moved, "cold row")} crossed${orBlank(kept, (rows) => ` for ${formatNumber(rows)} to be kept`)}`,
      step: `Restate that condition, or add one that the backend can apply. It was kept because ${blocker.reason}.`,
    };
  }),
};

export const rescans: Rule = {
  parties: [...MOVERS, "backend"],
  find: ofScan(({ first, requests, number }, { query }) =>
    first.cursor && requests.length >= MANY_RESCANS
      ? {
          cause: "rescans",
          says: `scan ${number} ran ${query.unlisted ? "at least " : ""}${formatCount(requests.length, "time")}, once for each row of another table`,
          step: "Write a correlated subquery as a join, or have the planner read the cold rows once.",
          command: "SET enable_nestloop = off",
        }
      : undefined,
  ),
};

export const fallback: Rule = {
  parties: MOVERS,
  find: ofScan(({ first, requests }, { waits, parties, party }) =>
    first.handedBack && 2 * (waits.handBack + waits.connector) > parties[party]
      ? {
          cause: "handed back",
          says: `the backend could not finish the request, so ${formatCount(total(requests, "rowsFromBackend"), "cold row")} went back for the database to do it`,
          step: `Restate what stopped it: ${first.handedBack}.`,
        }
      : undefined,
  ),
};

export const doubt: Rule = {
  parties: [...MOVERS, "backend"],
  find: ofScan(({ first, requests }) => {
    const [reason] = first.oracle?.doubts ?? [];
    const rows = total(requests, "rowsSent");
    if (!reason || rows < MANY_ROWS) return undefined;
    const says = `the preprocessor could not be sure what Oracle needed, and sent ${formatCount(rows, "row")}`;
    return { cause: "doubt", says, step: `Remove the reason for doubt. ${reason}` };
  }),
};

export const missedRewrite: Rule = {
  parties: MOVERS,
  find(facts) {
    if (keptPredicate.find(facts)) return undefined;
    const { requests, origin, rewrite, rowsReturned = 0 } = facts.query;
    const throughCursors = requests.filter(({ cursor }) => cursor);
    const rows = total(throughCursors, "rowsSent");
    const declined = rewrite?.decisions.find(({ outcome }) => outcome === "refused");
    if (rows < Math.max(MANY_ROWS, 10 * rowsReturned) || !(declined || origin === "direct")) return undefined;
    const crossed = `${formatCount(rows, "cold row")} crossed`;
    return declined
      ? {
          cause: "declined rule",
          says: `${declined.subject} was declined, so ${crossed}`,
          step: `Restate the query so that the rule applies. It declined because ${declined.reason}.`,
        }
      : {
          cause: "no gateway",
          says: `${crossed}, with no aggregate or join pushed down`,
          step: "If the statement aggregates or joins them, connect to the gateway's port (OFFLOAD_GATEWAY_PORT) instead of the database's.",
        };
  },
};

export const volume: Rule = {
  parties: MOVERS,
  find: ofScan(({ first, requests }) => {
    const rows = total(requests, "rowsSent");
    const table = first.pruning[0]?.table;
    if (rows < WORTH_BUCKETS || !table) return undefined;
    const says = `${formatCount(rows, "cold row")} (${formatBytes(total(requests, "bytesSent"))}) crossed to the database`;
    if (!first.cursor)
      return { cause: "volume", says, step: "Select fewer columns or rows, or read more buckets at once." };
    const step = "Read them through the preprocessor, in binary and in parallel buckets, or select fewer columns.";
    return { cause: "volume", says, step, command: tierline("present", "-t", table, "--preprocessor") };
  }),
};
