import { diagnose } from "../diagnosis/diagnose.ts";
import type { QuerySummary } from "../diagnosis/summary.ts";
import { PARTIES, partyName } from "../diagnosis/time-split.ts";
import { capitalise, formatBytes, formatCount, formatMs, formatNumber, formatTime, orBlank } from "../figures.ts";
import { describePulldown, describeStep, planOf, sqlOf } from "../plan.ts";
import { OUTCOMES, type PlanStep, type QueryProfile, type Rewrite } from "../profile.ts";
import { effortCells, hopsOf, prunedOf, resourcesOf, type Scan, scansOf, stagesOf, titleOf } from "../scans.ts";
import { asText, columns } from "../terminal.ts";

const indent = (lines: readonly string[], by = "  ") => lines.map((line) => by + line);
const linesIn = (text = "") => (text ? text.replaceAll("\t", "  ").split(/\r?\n/) : []);
const oneLine = (text: string) => text.replace(/\s*\n\s*/g, " ");
const titled = (title: string, lines: readonly string[]) => (lines.length > 0 ? [title, ...indent(lines)] : []);
const withReason = (subject: string, reason?: string) => oneLine(reason ? `${subject}: ${reason}` : subject);

function rewriteLines({ sql, decisions }: Rewrite): string[] {
  const lines = decisions.map(
    ({ subject, outcome, reason }) =>
      `${outcome === "refused" ? "declined" : "applied "}  ${withReason(subject, reason)}`,
  );
  return [sql ? "The statement is rewritten." : "The statement runs as written.", ...indent(lines), ""];
}

function scanLines(scan: Scan): string[] {
  const { first, requests } = scan;
  const stages = stagesOf(scan).map(({ stage, passed, expected, times }) => [
    capitalise(stage),
    `${passed}/${expected}`,
    ...[times?.min, times?.average, times?.max].map((ms) => orBlank(ms, formatMs)),
  ]);
  const hops = hopsOf(scan).map(({ name, rows, bytes }) => [
    name,
    orBlank(rows, formatNumber),
    orBlank(bytes, formatBytes),
  ]);
  return titled(titleOf(scan), [
    ...new Set(requests.flatMap(({ error }) => (error ? `Failed: ${oneLine(error)}` : []))),
    ...scan.verdicts.map(({ subject, outcome, reason }) => `${OUTCOMES[outcome]}: ${withReason(subject, reason)}`),
    ...(first.handedBack ? [`Fallback: ${oneLine(first.handedBack)}`] : []),
    ...(first.oracle?.doubts.map((doubt) => `In doubt: ${doubt}`) ?? []),
    ...(first.oracle?.pulldowns.map((pulldown) => `Join filter: ${describePulldown(pulldown)}`) ?? []),
    ...prunedOf(scan).map(
      ({ name, read }) =>
        `${name}: ${read.partitionsRead} of ${formatCount(read.partitions, "partition")}, ${read.filesRead} of ${formatCount(read.files, "file")}`,
    ),
    ...columns([["Stage", "Done", "Min", "Average", "Max"], ...stages], [1, 2, 3, 4]),
    ...columns([["Flow", "Rows", "Bytes"], ...hops], [1, 2]),
    ...columns(effortCells(scan, "Time"), [1, 2, 3]),
    ...resourcesOf(scan),
  ]);
}

function stepLines(step: PlanStep, scans: readonly Scan[]): string[] {
  const { depth, estimatedRows, executions, rows, elapsedMs, details } = step;
  const figures = [
    orBlank(estimatedRows, (count) => `estimated ${formatNumber(count)}`),
    executions === 0 ? "never run" : orBlank(rows, (count) => formatCount(count, "row")),
    executions && executions > 1 ? formatCount(executions, "execution") : "",
    executions === 0 ? "" : orBlank(elapsedMs, formatMs),
  ].filter(Boolean);
  const scan = scans.find(({ lines }) => lines.some(({ id }) => id === step.id));
  const below = [...details.map(oneLine), ...(scan?.lines.at(-1)?.id === step.id ? scanLines(scan) : [])];
  const head = `${step.id} ${describeStep(step)}${figures[0] ? `  (${figures.join(", ")})` : ""}`;
  return indent([`-> ${head}`, ...indent(below, "     ")], "  ".repeat(depth));
}

/** Before a run: what the rewriter decided, the plan, and a summary of what would reach the connector. */
export function explainText(rewrite: Rewrite | undefined, plan: readonly PlanStep[] | string): string {
  if (typeof plan === "string") return asText(linesIn(plan));
  const external = plan.flatMap((step) => (step.external ? { ...step, ...step.external } : []));
  const summary = external.flatMap(({ id, estimatedRows = 0, kept }) => [
    `Line ${id} asks the connector for an estimated ${formatCount(estimatedRows, "row")}.`,
    ...indent(kept.map((condition) => `${OUTCOMES.refused}: ${oneLine(condition)}`)),
  ]);
  return asText([
    ...(rewrite ? rewriteLines(rewrite) : []),
    ...plan.flatMap((step) => stepLines(step, [])),
    "",
    ...(summary.length > 0 ? summary : ["The plan asks the connector for nothing."]),
  ]);
}

/** After a run: the verdict, and the plan as a tree with each scan under its line. */
export function textReport(query: QueryProfile): string {
  const { headline, evidence, findings, parties } = diagnose(query);
  const scans = scansOf(query);
  return asText([
    oneLine(headline),
    ...indent([PARTIES.map((party) => `${partyName(party)} ${formatMs(parties[party])}`).join(", "), ...evidence]),
    ...findings.flatMap(({ step, command }, index) => [
      `${index ? "Also" : "Next"}: ${oneLine(step)}`,
      ...indent(linesIn(command)),
    ]),
    "",
    `Query ${query.id}, started ${formatTime(query.startedAt)}${orBlank(query.rowsReturned, (rows) => `, returned ${formatCount(rows, "row")}`)}`,
    ...indent(linesIn(sqlOf(query))),
    "",
    ...(query.rewrite ? rewriteLines(query.rewrite) : []),
    ...planOf(query).flatMap((step) => stepLines(step, scans)),
    ...scans.filter(({ lines }) => lines.length === 0).flatMap(scanLines),
  ]);
}

export function listText(queries: readonly QuerySummary[]): string {
  const rows = queries.map(({ id, startedAt, state, recorded = "", elapsedMs, party, rowsSent, text }) => [
    ...[id, formatTime(startedAt), state, recorded],
    ...[formatMs(elapsedMs), partyName(party), formatNumber(rowsSent), text.slice(0, 60)],
  ]);
  const headings = ["Id", "Started", "State", "Recorded", "Elapsed", "Most time in", "Cold rows", "Statement"];
  return asText(columns([headings, ...rows], [4, 6]));
}
