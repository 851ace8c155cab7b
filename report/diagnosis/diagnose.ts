import { capitalise, formatBytes, formatCount, formatMs, formatShare, greatest, sumOf, total } from "../figures.ts";
import { describeStep, oracleOf, ownMs, planOf } from "../plan.ts";
import type { QueryProfile } from "../profile.ts";
import { coldRowsSent, lifeMs, scansOf } from "../scans.ts";
import { backendWork, connectionWait, memory, sortColumn, summary } from "./backend-rules.ts";
import type { Facts, Finding, Rule } from "./finding.ts";
import { PARTIES, type Party, partyName, splitTime, type TimeSplit } from "./time-split.ts";
import { doubt, fallback, keptPredicate, missedRewrite, rescans, skew, volume } from "./volume-rules.ts";

interface Diagnosis extends TimeSplit {
  /** The party that took the most time. */
  readonly party: Party;
  readonly headline: string;
  readonly evidence: readonly string[];
  /** The causes found, the likeliest first. */
  readonly findings: readonly Finding[];
}

const MOST_FINDINGS = 3;
const NOTABLE = 0.05;
/** A party's share of the time that one plan line must have to be blamed ahead of the cold rows. */
const MOST_OF_IT = 0.5;

const slowClient: Rule = {
  parties: ["client"],
  find: ({ query }) => ({
    cause: "slow reader",
    says: "the database waited for it to take rows",
    step:
      query.origin === "command"
        ? "That is tierline query printing the rows, or what reads its output. Use --analyze to time the statement without them."
        : "Look at the application and its network: fetch in larger batches, work on rows after reading them, or ask for fewer.",
  }),
};

const costlyLine: Rule = {
  parties: ["rdbms"],
  find({ query, parties }) {
    const plan = planOf(query);
    const own = plan.filter(({ external }) => !external);
    const line = greatest(own, (step) => ownMs(plan, step));
    if (!line || ownMs(plan, line) < MOST_OF_IT * parties.rdbms) return undefined;
    return {
      cause: "plan line",
      says: `line ${line.id} of its plan, ${describeStep(line)}, took ${formatMs(ownMs(plan, line))}`,
      ...(line.spilled
        ? { step: "It spilled to disk. Give the session more memory.", command: "SET work_mem = '256MB'" }
        : { step: "Tune that line as in any query. If it reads hot rows that no longer change, offload them too." }),
    };
  },
};

const databaseWork: Rule = {
  parties: ["rdbms"],
  find: ({ query }) => ({
    cause: "database work",
    says:
      query.clientWaitMs === undefined
        ? "it, or its client, was busy while the connector had nothing to do"
        : "it planned and ran its own part of the statement",
    step: oracleOf(query)
      ? "Open the statement in SQL Monitor, which times each line of its plan."
      : planOf(query).some(({ elapsedMs }) => elapsedMs !== undefined)
        ? "No one line of the plan stands out. The rest is planning, compiling and sending rows."
        : "Get the plan with actual times: run the statement with tierline query --report.",
  }),
};

const connectorWork: Rule = {
  parties: ["connector"],
  find({ parties, waits }) {
    const [says, step] =
      parties.connector > 2 * waits.connector
        ? ["it rewrote the statement", "A rewrite is kept by its text, so pass changing values as parameters."]
        : ["it planned the requests and encoded their rows", "Select fewer columns, or send shorter lists of keys."];
    return { cause: "connector work", says, step };
  },
};

const transferWork: Rule = {
  parties: ["transfer"],
  find: ({ query }) => ({
    cause: "transfer",
    says: `connecting, and moving ${formatBytes(total(query.requests, "bytesSent"))} to the database`,
    step: "Keep sessions open between statements, and run the connector close to the database.",
  }),
};

/** The particular causes, in the order in which they are likely to be the real one. */
const RULES = [
  ...[slowClient, memory, connectionWait, skew, rescans, keptPredicate, doubt, costlyLine],
  ...[fallback, missedRewrite, volume, summary, sortColumn],
];
const OTHERWISE = [backendWork, databaseWork, connectorWork, transferWork];

function evidenceOf({ query, waits, totalMs }: Facts): string[] {
  const { requests, unlisted, firstRowMs, clientWaitMs = 0 } = query;
  const rows = coldRowsSent(query);
  const firstCold = requests.flatMap(({ stages: { start = 0, execute } }) =>
    execute === undefined ? [] : start + execute,
  );
  const count = requests.length + (unlisted?.requests ?? 0);
  const ofConnector = [
    `${formatCount(count, "request")} sent ${formatCount(rows, "cold row")}${firstCold[0] ? `; ${count > 1 ? "the slowest" : "it"} had its first row after ${formatMs(Math.max(...firstCold))}` : ""}.`,
    `The connector waited ${formatMs(waits.backend)} for the backend's rows and ${formatMs(waits.connection)} for a connection, and was blocked on its reader for ${formatMs(waits.reader)}.`,
    waits.handBack > 0 && `The database took ${formatMs(waits.handBack)} to finish a request as the fallback.`,
  ];
  return [
    ...(count > 0 ? ofConnector : ["The statement asked the connector for nothing."]),
    firstRowMs !== undefined && `The client had its first row after ${formatMs(firstRowMs)}.`,
    clientWaitMs >= NOTABLE * totalMs && `The client kept the database waiting for ${formatMs(clientWaitMs)}.`,
  ].flatMap((line) => line || []);
}

export const dominantParty = ({ parties }: TimeSplit): Party => greatest(PARTIES, (party) => parties[party]) ?? "rdbms";

export function diagnose(query: QueryProfile): Diagnosis {
  const split = splitTime(query);
  const party = dominantParty(split);
  const length = ({ requests }: { requests: QueryProfile["requests"] }) => sumOf(requests.map(lifeMs)) ?? 0;
  const facts = { ...split, query, party, scans: scansOf(query).sort((a, b) => length(b) - length(a)) };
  const evidence = evidenceOf(facts);
  if (query.error !== undefined) {
    const headline = `The statement failed after ${formatMs(split.totalMs)}: ${query.error}`;
    return { ...split, party, headline, evidence, findings: [memory.find(facts) ?? []].flat() };
  }
  const found = (rules: readonly Rule[]) =>
    rules.filter(({ parties }) => parties.includes(party)).flatMap((rule) => rule.find(facts) ?? []);
  const particular = found(RULES).slice(0, MOST_FINDINGS);
  const findings = particular.length > 0 ? particular : found(OTHERWISE);
  const share = `${formatShare(split.parties[party], split.totalMs)} of ${formatMs(split.totalMs)}`;
  const took = query.state === "running" ? `has taken ${share} so far` : `took ${share}`;
  const headline = capitalise(`the ${partyName(party)} ${took}: ${findings[0]?.says}.`);
  return { ...split, party, headline, evidence, findings };
}
