import { diagnose } from "../diagnosis/diagnose.ts";
import { PARTIES } from "../diagnosis/time-split.ts";
import { formatBytes, formatCount, formatMs, formatNumber, formatTime, orBlank, total } from "../figures.ts";
import { sqlOf } from "../plan.ts";
import type { QueryProfile, Rewrite } from "../profile.ts";
import { coldRowsSent, scansOf } from "../scans.ts";
import { profileJson } from "../text/json.ts";
import { type Content, figures, html, percent } from "./html.ts";
import { colourKey, download, page, toggles } from "./page.ts";
import { planSection } from "./plan-section.ts";
import { RULE_OUTCOMES, scanSection, verdictTable } from "./scan-section.ts";

const ORIGINS = {
  command: "run by tierline query",
  gateway: "sent through the gateway",
  direct: "sent straight to the database",
};

/** Wraps each word of a command, since a browser may otherwise break a line after a flag's hyphens. */
const unbroken = (command: string): Content =>
  command.split(" ").map((word, at) => html`${at > 0 && " "}<span>${word}</span>`);

function verdictSection(query: QueryProfile): Content {
  const { headline, party, parties, totalMs, evidence, findings } = diagnose(query);
  const isMeasured = (one: (typeof PARTIES)[number]) => one !== "client" || query.clientWaitMs !== undefined;
  const steps = findings.map(
    ({ step, command }) => html`<p>${step}</p>${command && html`<pre class="command">${unbroken(command)}</pre>`}`,
  );
  return html`<section class="verdict ${query.error === undefined ? party : "broken"}"><h2>${headline}</h2>
<div class="bar whole">${PARTIES.map((one) => html`<i class="${one}" style="width:${percent(parties[one], totalMs)}"></i>`)}</div>
<div class="row legend">${PARTIES.map((one) => colourKey(one, html` <b>${isMeasured(one) && formatMs(parties[one])}</b>`))}</div>
<div class="halves"><div><h3>Evidence</h3><ul>${evidence.map((line) => html`<li>${line}</li>`)}</ul></div>
${steps.length > 0 && html`<div><h3>Next step</h3>${steps}</div>`}</div></section>\n`;
}

/** When a query began, and in which session. */
export const startFacts = ({ startedAt, caller }: Pick<QueryProfile, "startedAt" | "caller">): string[] =>
  caller ? [formatTime(startedAt), `session ${caller}`] : [formatTime(startedAt)];

function statementSection(query: QueryProfile, actions: Content): Content {
  const { id, requests, unlisted, origin, state, recorded } = query;
  const sql = sqlOf(query);
  const named = {
    Elapsed: formatMs(query.elapsedMs),
    "First row": orBlank(query.firstRowMs, formatMs),
    "Rows returned": orBlank(query.rowsReturned, formatNumber),
    "Cold rows sent": formatNumber(coldRowsSent(query)),
    "Bytes sent": !unlisted && formatBytes(total(requests, "bytesSent")),
    State: html`<span class="${state}">${state}</span>`,
  };
  const facts = [...startFacts(query), ORIGINS[origin], recorded && `recorded as ${recorded}`, id];
  return html`<section><header>${figures(named)}<div class="row">${actions}${download("JSON", `${id}.json`, profileJson(query))}</div></header>
${sql ? html`<pre>${sql}</pre>` : html`<p>Its SQL was not seen. Each scan's Request shows what it asked of the connector.</p>`}
<p class="faint">${facts.filter(Boolean).join(" · ")}</p>
${unlisted && html`<p class="faint">The scans below leave out the last ${formatCount(unlisted.requests, "request")}.</p>`}</section>\n`;
}

function rewriteSection({ sql, decisions, elapsedMs }: Rewrite, { sql: before, origin }: QueryProfile): Content {
  const { buttons, panels } = toggles({
    "Before and after": sql && html`<div class="halves"><pre>${before}</pre><pre>${sql}</pre></div>`,
  });
  return html`<section id="rewrite"><header><h2>Rewrite</h2><div>${buttons}</div></header>
<p class="faint">${sql ? "The statement was rewritten." : "The statement ran as written."} Deciding took ${formatMs(elapsedMs)}, before it began${origin === "command" && ", with loading the rewriter"}.</p>
${decisions.length > 0 && verdictTable("Rule or predicate", decisions, RULE_OUTCOMES)}${panels}</section>\n`;
}

export function querySections(query: QueryProfile, actions?: Content): Content {
  const scans = scansOf(query);
  return [
    verdictSection(query),
    statementSection(query, actions),
    scans.map((scan) => scanSection(scan, query)),
    query.rewrite && rewriteSection(query.rewrite, query),
    planSection(query, scans),
  ];
}

export const queryReport = (query: QueryProfile): string => page("Hybrid query report", querySections(query));
