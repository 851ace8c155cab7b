import { formatMs, formatNumber, orBlank } from "../figures.ts";
import { linesBelow, oracleOf, ownMs, planOf } from "../plan.ts";
import type { PlanStep, QueryProfile } from "../profile.ts";
import type { Scan } from "../scans.ts";
import { bar, type Content, html, table } from "./html.ts";
import { toggleButton } from "./page.ts";

const HEADINGS = ["Line", "Estimated rows", "Rows", "Executions", "Time", "Its own share"];

const HOW_TO_TIME = html`For actual rows and times, run it with <code>tierline query --report</code>, as a user who may
load auto_explain, or with <code>--analyze</code>.`;

/** The lines that never ran, and the subplans that cost next to nothing. Most are the hybrid view's own checks. */
function minorLines(plan: readonly PlanStep[], { elapsedMs }: QueryProfile): Set<PlanStep> {
  const isSlight = (step: PlanStep) =>
    step.executions === 0 || (step.operation.startsWith("InitPlan") && (step.elapsedMs ?? 0) < elapsedMs / 50);
  const branches = plan.filter(isSlight).map((step) => [step, ...linesBelow(plan, step)]);
  return new Set(branches.filter((lines) => !lines.some((line) => line.external && line.executions !== 0)).flat());
}

function lineCell(step: PlanStep, scan: Scan | undefined, isMinor: boolean): Content {
  const { id, depth, operation, object, details, spilled } = step;
  return html`<div class="line ${scan && "external"} ${isMinor && "minor"}" id="line-${id}"><span>${id}</span>
<div style="padding-left:${Math.min(depth, 24) * 11}px">${operation} <span class="faint">${object}</span>
${spilled && html`<span class="badge closed">spilled</span>`} ${scan && html`<a href="#scan-${scan.number}">Scan ${scan.number}</a>`}
<div class="toggled panel-1">${details.map((detail) => html`<code>${detail}</code>`)}</div></div></div>`;
}

function sourceOf(query: QueryProfile, plan: readonly PlanStep[]): Content {
  const oracle = oracleOf(query);
  const { sqlId, monitor } = oracle ?? {};
  if (sqlId && monitor) {
    return `SQL_ID ${sqlId}. When the last cold row was read, SQL Monitor had counted ${formatMs(monitor.elapsedMs)} elapsed, ${formatMs(monitor.cpuMs)} of CPU and ${formatNumber(monitor.bufferGets)} buffer gets.`;
  }
  if (sqlId) return `SQL_ID ${sqlId}. Actual rows come from SQL Monitor, where it is licensed and switched on.`;
  if (oracle) return "The preprocessor could not find the statement.";
  if (plan[0] && query.error) return "These are the planner's estimates, since the statement did not finish.";
  if (plan.length === 0)
    return html`The plan was not seen, and the statement was not run again to get it. ${HOW_TO_TIME}`;
  return plan[0]?.rows === undefined && html`These are the planner's estimates. ${HOW_TO_TIME}`;
}

export function planSection(query: QueryProfile, scans: readonly Scan[]): Content {
  const plan = planOf(query);
  const minor = minorLines(plan, query);
  const rows = plan.map((step) => {
    const scan = scans.find(({ lines }) => lines.some(({ id }) => id === step.id));
    return [
      lineCell(step, scan, minor.has(step)),
      ...[step.estimatedRows, step.rows, step.executions].map((count) => orBlank(count, formatNumber)),
      orBlank(step.elapsedMs, formatMs),
      step.elapsedMs !== undefined && bar(scan ? "backend" : "rdbms", ownMs(plan, step), query.elapsedMs),
    ];
  });
  const source = sourceOf(query, plan);
  return html`<section class="plan"><header><h2>The database's plan</h2><div class="row">${plan.length > 0 && toggleButton("Conditions", 1)}${minor.size > 0 && toggleButton("Minor lines", 2)}</div></header>
${source && html`<p class="faint">${source}</p>`}${plan.length > 0 && table("numbers", HEADINGS, rows)}</section>\n`;
}
