import { describePulldown } from "../plan.ts";
import { type OracleProfile, OUTCOMES, type QueryProfile, type RecordedVerdict, topicOf } from "../profile.ts";
import { type Scan, titleOf } from "../scans.ts";
import { type Content, html, table } from "./html.ts";
import { titled, toggles } from "./page.ts";
import { efforts, funnel, pruning, stageTiles, timeline } from "./scan-figures.ts";

const MOST_TEXTS = 8;

const note = (text: Content) => html`<p class="faint">${text}</p>`;

export const verdictTable = (heading: string, verdicts: readonly RecordedVerdict[], outcomes: typeof OUTCOMES) =>
  table(
    "words",
    [heading, "Verdict", "Reason"],
    verdicts.map(({ subject, outcome, reason }) => [
      html`<code>${subject}</code>`,
      html`<span class="${outcome}">${outcomes[outcome]}</span>`,
      reason,
    ]),
  );

export const RULE_OUTCOMES = { exact: "Applied", superset: "Applied, and checked again", refused: "Declined" };

/** Shows one text of each request, such as its SQL, leaving out repeats. */
function texts({ requests }: Scan, textOf: (request: Scan["first"]) => string | undefined): Content {
  const distinct = [...new Set(requests.flatMap((request) => textOf(request) ?? []))];
  const more = distinct.length - MOST_TEXTS;
  const shown = distinct.slice(0, MOST_TEXTS).map((text) => html`<pre>${text}</pre>`);
  return shown.length > 0 && [shown, more > 0 && note(`And ${more} more, which the JSON has.`)];
}

function joinFilters({ first }: Scan, { rewrite }: QueryProfile): Content {
  const decisions = rewrite?.decisions.filter((one) => topicOf(one) === "joinFilter") ?? [];
  const pulldowns = first.oracle?.pulldowns ?? [];
  if (decisions.length > 0) return verdictTable("Join", decisions, RULE_OUTCOMES);
  if (pulldowns.length === 0) return note("No join was used to narrow this scan.");
  return pulldowns.map(
    (one) => html`<p>Pulldown ${describePulldown(one)}</p>${one.sql && html`<pre>${one.sql}</pre>`}`,
  );
}

function oracleNotes({ table, doubts, columns, groupedBy, joined }: OracleProfile): Content {
  return [
    doubts.map((doubt) => html`<p><b class="superset">In doubt, so more was sent.</b> ${doubt}</p>`),
    groupedBy &&
      html`<p>Oracle rewrote the statement to read ${table}, grouped by ${groupedBy.join(", ") || "nothing"}.</p>`,
    joined && html`<p>${table} is a join of ${joined.join(", ")}, which the backend ran.</p>`,
    columns && note(`Columns sent: ${columns.join(", ") || "none"}`),
  ];
}

function pushdown(scan: Scan): Content {
  const { handedBack, oracle } = scan.first;
  const { verdicts } = scan;
  return [
    verdicts.length > 0
      ? verdictTable("Predicate or operation", verdicts, OUTCOMES)
      : note("No predicate reached the connector."),
    handedBack && html`<p>Fallback, finished by the database: ${handedBack}</p>`,
    oracle && oracleNotes(oracle),
  ];
}

export function scanSection(scan: Scan, query: QueryProfile): Content {
  const { number, requests, lines } = scan;
  const { buttons, panels } = toggles({
    Request: texts(scan, ({ request }) => request),
    Query: texts(scan, ({ backendSql }) => backendSql),
    Plan:
      texts(scan, ({ backend }) => backend?.plan) ||
      note("The backend gave no profile. It is asked for one when a statement is monitored or a scan is very large."),
    "Join filter pulldown": joinFilters(scan, query),
  });
  const link = requests.map(({ backend }) => backend?.link).find((url) => url && /^https?:\/\//.test(url));
  const errors = new Set(requests.flatMap(({ error }) => error ?? []));
  return html`<section id="scan-${number}"><h2>${titleOf(scan)}</h2>
<div class="row">${buttons}${query.rewrite && html`<a class="button" href="#rewrite">Rewrite</a>`}
${link && html`<a class="button" href="${link}" rel="noreferrer" target="_blank">Backend execution</a>`}
${lines[0] && html`<span class="faint">&nbsp;Plan ${lines[1] ? "lines" : "line"} ${lines.map(({ id }) => html`<a href="#line-${id}">${id}</a> `)}</span>`}</div>
${[...errors].map((error) => html`<p class="failed">${error}</p>`)}${panels}${stageTiles(scan)}
${titled("Pushdown", pushdown(scan))}${titled("Rows and bytes", funnel(scan))}
<div class="halves"><div>${titled("Time", efforts(scan))}</div><div>${titled("Left after pruning", pruning(scan))}</div></div>
${titled("Timeline", timeline(scan, query))}</section>\n`;
}
