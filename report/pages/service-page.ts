// The service's page is an empty shell. Its script asks for the content with the secret in a header, and keeps the secret
// in the tab's own storage: a cookie would also go to every other port of the host.

import { createHash } from "node:crypto";
import type { QuerySummary } from "../diagnosis/summary.ts";
import { capitalise, formatMs, formatNumber } from "../figures.ts";
import type { QueryProfile } from "../profile.ts";
import { type Content, html, table } from "./html.ts";
import { badge, colourKey, download, page } from "./page.ts";
import { queryReport, querySections, startFacts } from "./query-report.ts";

const SCRIPT = html`
const [main, form, problem, signOut] = ["main", "form", "#problem", "#sign-out"].map((name) => document.querySelector(name));
let shown, timer;

function askForSecret(reason) {
  clearTimeout(timer);
  sessionStorage.clear();
  main.innerHTML = shown = "";
  problem.textContent = reason;
  form.hidden = !(signOut.hidden = true);
}

function show(markup) {
  if (markup === shown) return;
  const ticked = [...main.querySelectorAll("input")].map((box) => box.checked);
  main.innerHTML = shown = markup;
  main.querySelectorAll("input").forEach((box, index) => (box.checked = ticked[index]));
}

async function refresh() {
  const secret = sessionStorage.getItem("secret");
  if (!secret) return askForSecret("");
  try {
    const response = await fetch("content" + location.search, { headers: { authorization: "Bearer " + secret } });
    const text = await response.text();
    if (secret !== sessionStorage.getItem("secret")) return;
    if (response.status === 401) return askForSecret("That is not the connector's secret.");
    form.hidden = !(signOut.hidden = false);
    problem.textContent = response.ok ? "" : text;
    show(response.ok ? text : "");
    if (!main.querySelector("[data-live]")) return;
  } catch {
    problem.textContent = "The service does not answer.";
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, 1000);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("secret", form.querySelector("input").value.trim());
  form.reset();
  refresh();
});
signOut.addEventListener("click", () => askForSecret(""));
refresh();
`;

const NAVIGATION = html`<nav class="row"><a class="button" href=".">Queries</a><a class="button" href="?tables">Tables</a>
<button class="button" id="sign-out" hidden>Sign out</button></nav>`;

// The field has no name, so no browser can put it in a URL.
const BODY = html`<form hidden><section><h2>Sign in</h2>
<p><label for="secret">The connector's secret, from <code>conf/connector.secret</code> in OFFLOAD_HOME. This tab keeps it until it is closed.</label></p>
<div class="row"><input id="secret" type="password" pattern="[ -~]+" autocomplete="off" required autofocus><button class="button">Sign in</button></div></section></form>
<p id="problem" class="failed" role="alert"></p><main></main><script>${SCRIPT}</script>`;

export const SERVICE_PAGE = page("Tierline", BODY, {
  navigation: NAVIGATION,
  policy: `connect-src 'self'; script-src 'sha256-${createHash("sha256").update(SCRIPT.text).digest("base64")}'`,
});

function querySection(title: string, queries: readonly QuerySummary[], ifNone: string): Content {
  const rows = queries.map(({ id, text, startedAt, caller, state, recorded, elapsedMs, party, rowsSent, stages }) => [
    html`<a href="?query=${id}"><code>${text || id}</code></a>
<div class="faint">${startFacts({ startedAt, caller }).join(" · ")}</div>`,
    html`<span class="${state}">${state}</span>`,
    formatMs(elapsedMs),
    formatNumber(rowsSent),
    colourKey(party),
    state === "running"
      ? stages.map(({ stage, passed, expected }) => [badge(passed, expected, capitalise(stage)), " "])
      : recorded,
  ]);
  const progress = queries[0]?.state === "running" ? "Stages" : "Recorded as";
  const headings = ["Statement", "State", "Elapsed", "Cold rows", "Most time in", progress];
  return html`<section class="queries" data-live><h2>${title}</h2>
${rows.length > 0 ? table("numbers", headings, rows) : html`<p class="faint">${ifNone}</p>`}</section>`;
}

export function queryList(queries: readonly QuerySummary[]): Content {
  const inState = (isRunning: boolean) => queries.filter(({ state }) => (state === "running") === isRunning);
  return [
    querySection("Running", inState(true), "No hybrid query is running."),
    querySection("Recent and recorded", inState(false), "None has run yet."),
  ];
}

export const queryPage = (query: QueryProfile): Content =>
  query.state === "running"
    ? html`<div data-live>${querySections(query)}</div>`
    : querySections(query, download("Save report", `${query.id}.html`, queryReport(query)));
