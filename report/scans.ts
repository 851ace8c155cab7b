import type { Reason } from "../rewrite/reason.ts";
import { formatAmount, formatBytes, formatMs, formatNumber, greatest, orBlank, sumOf, total } from "./figures.ts";
import { planOf } from "./plan.ts";
import {
  type PlanStep,
  type Pruning,
  type QueryProfile,
  type RecordedVerdict,
  type RequestProfile,
  recordVerdict,
  STAGES,
  type Stage,
  scanKey,
  topicOf,
  WAITS,
} from "./profile.ts";

/** One read of an external table: its buckets, or its rescans in a nested loop. */
export interface Scan {
  readonly number: number;
  readonly first: RequestProfile;
  readonly requests: readonly RequestProfile[];
  /** The plan's lines that made the requests. */
  readonly lines: readonly PlanStep[];
  readonly verdicts: readonly RecordedVerdict[];
}

const ENDPOINTS = { fdw: "the foreign data wrapper", gateway: "the gateway", preprocessor: "the preprocessor" };

function linesOf({ oracle, cursor, pruning, buckets }: RequestProfile, free: readonly PlanStep[]): PlanStep[] {
  if (oracle) return free.filter(({ id }) => oracle.lines.includes(id));
  if (cursor) return free.filter(({ external }) => external?.sql === cursor.sql).slice(0, 1);
  const programs = free.filter(({ external }) => external?.program);
  const own = programs.filter(({ external }) => pruning.some(({ version }) => external?.program?.includes(version)));
  return (own.length > 0 ? own : programs).slice(0, buckets);
}

/** The conditions that the plan shows the connector was never sent. */
function keptIn(lines: readonly PlanStep[], { door }: RequestProfile, { rewrite }: QueryProfile): RecordedVerdict[] {
  const kept = [...new Set(lines.flatMap(({ external }) => external?.kept ?? []))];
  const refused = (reason: Reason) => kept.map((subject) => recordVerdict({ subject, outcome: "refused", reason }));
  if (door === "preprocessor" && !rewrite?.sql) return refused({ kind: "notInLocationFile" });
  // The plan and the rewriter spell a condition differently, but one kept and one declined must be the same one.
  const declined = rewrite?.decisions.filter((one) => one.outcome === "refused" && topicOf(one) === "condition");
  if (kept.length === 1 && declined?.length === 1) return declined;
  return refused({ kind: "notSent" });
}

export function scansOf(query: QueryProfile): Scan[] {
  const groups = new Map<string, [RequestProfile, ...RequestProfile[]]>();
  for (const request of query.requests) {
    if (!groups.get(scanKey(request))?.push(request)) groups.set(scanKey(request), [request]);
  }
  let free = planOf(query).filter(({ executions, external }) => !external || executions !== 0);
  return [...groups.values()].map((requests, index) => {
    const [first] = requests;
    const lines = linesOf(first, free);
    free = free.filter((line) => !lines.includes(line));
    const verdicts = [...first.verdicts, ...keptIn(lines, first, query)];
    return { number: index + 1, first, requests: requests.toSorted((a, b) => a.bucket - b.bucket), lines, verdicts };
  });
}

export function titleOf({ number, first }: Scan): string {
  const tables = [...new Set(first.pruning.map(({ table }) => table))].join(", ");
  return `Scan ${number}${tables && ` of ${tables}`}, through ${ENDPOINTS[first.door]}`;
}

export interface StageFigures {
  readonly stage: Stage;
  /** How many of the expected requests have finished the stage. */
  readonly passed: number;
  readonly expected: number;
  readonly times?: { readonly min: number; readonly average: number; readonly max: number };
}

export const stagesOf = ({ first, requests }: Pick<Scan, "first" | "requests">): StageFigures[] =>
  STAGES.map((stage, index) => {
    const times = requests.flatMap(({ stages }) => stages[stage] ?? []);
    // A request that failed or was closed has a time for the stage that it never finished.
    const isPast = ({ state, stages }: RequestProfile) =>
      state === "done" || Object.keys(stages).length > index + (state === "running" ? 0 : 1);
    const average = (sumOf(times) ?? 0) / times.length;
    return {
      stage,
      passed: requests.filter(isPast).length,
      expected: Math.max(first.buckets, requests.length),
      times: times.length > 0 ? { min: Math.min(...times), average, max: Math.max(...times) } : undefined,
    };
  });

/** A request's time from its start to its last row. */
export const lifeMs = ({ waits }: RequestProfile): number => sumOf(WAITS.map((wait) => waits[wait])) ?? 0;

export const coldRowsSent = ({ requests, unlisted }: QueryProfile): number =>
  total(requests, "rowsSent") + (unlisted?.rowsSent ?? 0);

export const rowsRead = (requests: readonly RequestProfile[]): number =>
  sumOf(requests.map(({ pruning }) => total(pruning, "rowsRead"))) ?? 0;

/** The places that rows pass on their way from storage to the RDBMS. */
export function hopsOf({ first, requests, lines }: Scan) {
  const read = requests.flatMap(({ pruning }) => pruning);
  const ofBackend = (figure: "rowsScanned" | "bytesScanned") => sumOf(requests.map(({ backend }) => backend?.[figure]));
  const hop = (name: string, rows?: number, bytes?: number) => ({ name, rows, bytes });
  const stored = (name: string, files: readonly Pruning[], rows: "rows" | "rowsRead", bytes: "bytes" | "bytesRead") =>
    read.length > 0 ? hop(name, total(files, rows), total(files, bytes)) : hop(name);
  const [rowsSent, recordsSent] = [total(requests, "rowsSent"), total(requests, "recordsSent")];
  const scanned = hop("Scanned by the backend", ofBackend("rowsScanned"), ofBackend("bytesScanned"));
  return [
    stored("In storage", first.pruning, "rows", "bytes"),
    stored("Left after pruning", read, "rowsRead", "bytesRead"),
    ...((scanned.rows ?? scanned.bytes) === undefined ? [] : [scanned]),
    hop("Backend to connector", total(requests, "rowsFromBackend"), total(requests, "bytesFromBackend")),
    hop("Connector to database", recordsSent, total(requests, "bytesSent")),
    ...(rowsSent === recordsSent ? [] : [hop("With runs expanded", rowsSent)]),
    hop("Out of the plan line", sumOf(lines.map(({ rows }) => rows))),
  ];
}

/** What each part of the system spent on a scan, summed over its requests. The first row holds the headings. */
export function effortCells({ requests, lines }: Scan, title = ""): string[][] {
  const effort = (name: string, elapsedMs?: number, cpuMs?: number, rows = 0) => [
    name,
    ...[elapsedMs, cpuMs].map((ms) => orBlank(ms, formatMs)),
    cpuMs ? formatNumber(Math.round((rows * 1000) / cpuMs)) : "",
  ];
  const profiled = requests.filter(({ backend }) => backend?.cpuMs !== undefined);
  const ofBackend = (figure: "elapsedMs" | "cpuMs") => sumOf(requests.map(({ backend }) => backend?.[figure]));
  const scanned = profiled.map(({ backend, pruning }) => backend?.rowsScanned ?? total(pruning, "rowsRead"));
  return [
    [title, "Elapsed", "CPU", "Rows per CPU second"],
    effort("Backend", ofBackend("elapsedMs"), ofBackend("cpuMs"), sumOf(scanned)),
    effort("Connector", sumOf(requests.map(lifeMs)), total(requests, "workMs"), total(requests, "rowsSent")),
    effort("Database", sumOf(lines.map(({ elapsedMs }) => elapsedMs))),
  ];
}

/** Memory and spill at their highest, and what the backend charges by. */
export function resourcesOf({ requests }: Scan): string[] {
  const all = requests.flatMap(({ backend }) => backend ?? []);
  const { peakMemoryBytes: peak, memoryLimitBytes: limit } = greatest(all, (one) => one.peakMemoryBytes ?? 0) ?? {};
  const spilled = greatest(all, (one) => one.spilledBytes ?? 0)?.spilledBytes;
  const units = new Set(all.flatMap(({ consumption }) => Object.keys(consumption ?? {})));
  return [
    peak !== undefined && `Peak memory ${formatBytes(peak)}${limit ? `, limit ${formatBytes(limit)}` : ""}`,
    spilled !== undefined && (spilled > 0 ? `${formatBytes(spilled)} spilled to disk` : "No spill"),
    ...[...units].map(
      (unit) => `${orBlank(sumOf(all.map(({ consumption }) => consumption?.[unit])), formatAmount)} ${unit}`,
    ),
  ].flatMap((text) => text || []);
}

/** What pruning left of each table, in each bucket. Buckets may share a file, so their counts do not add up. */
export const prunedOf = ({ requests }: Scan): { name: string; read: Pruning }[] =>
  requests
    .filter(({ bucket }, index) => bucket !== requests[index - 1]?.bucket)
    .flatMap(({ bucket, buckets, pruning }) =>
      pruning.map((read) => ({ name: buckets > 1 ? `${read.table}, bucket ${bucket + 1}` : read.table, read })),
    );
