import type { Run } from "../../connector/rdbms/catalog.ts";
import type { Rdbms } from "../../connector/rdbms/rdbms.ts";
import { displayTable } from "../../rewrite/quote.ts";

export interface HistoryOptions {
  readonly table?: string;
  readonly last: number;
  readonly json?: boolean;
}

function describeRun({ table, command, startedAt, endedAt, outcome, steps, error }: Run): string {
  const time = endedAt ? ` after ${((Date.parse(endedAt) - Date.parse(startedAt)) / 1000).toFixed(1)} s` : "";
  const heading = `${startedAt.slice(0, 19)}Z  ${command} ${displayTable(table)}: ${outcome}${time}`;
  return [heading, ...steps, ...(error ? [error] : [])].join("\n  ");
}

export async function history(rdbms: Pick<Rdbms, "history" | "names">, { table, last, json }: HistoryOptions) {
  const all = await rdbms.history.runs(table === undefined ? undefined : rdbms.names.parseTable(table));
  const runs = all.slice(0, last);
  if (json) return JSON.stringify(runs, null, 2);
  return runs.map(describeRun).join("\n") || "No runs are recorded.";
}
