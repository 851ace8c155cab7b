import { UserError } from "../../connector/errors.ts";
import { Archive } from "../../connector/monitor/archive.ts";
import { newestFirst, type QuerySummary } from "../../report/diagnosis/summary.ts";
import { queryReport } from "../../report/pages/query-report.ts";
import type { QueryProfile } from "../../report/profile.ts";
import { asJson, profileJson } from "../../report/text/json.ts";
import { listText, textReport } from "../../report/text/text-report.ts";
import type { Context } from "../context.ts";
import { askService } from "../service-client.ts";
import { deliver, type OutputOptions } from "./files.ts";

const FORMATS = { text: textReport, html: queryReport, json: profileJson };

export interface ReportOptions extends OutputOptions<keyof typeof FORMATS> {
  readonly list?: boolean;
  readonly session?: string;
}

/** Asks the connector, which also knows the running queries. While it is down, the recorded ones are read from disk. */
export async function report(context: Context, id: string | undefined, options: ReportOptions): Promise<void> {
  const { settings } = context;
  const archive = new Archive(settings);
  const known = await askService<QuerySummary[]>(settings, "GET", "/queries").catch(() => archive.list());
  const queries = newestFirst(known).filter(
    ({ caller }) => options.session === undefined || caller === options.session,
  );
  if (options.list) return deliver(context, queries, { text: listText, json: asJson }, options);
  const chosen = id === undefined ? queries[0] : queries.find((query) => query.id === id);
  const profile =
    chosen &&
    (await askService<QueryProfile>(settings, "GET", `/queries/${chosen.id}`).catch(() => archive.read(chosen.id)));
  if (profile) return deliver(context, profile, FORMATS, options);
  throw id === undefined
    ? new UserError("No such query is recorded", "Run one with a /*+ MONITOR */ hint, or with tierline query --report")
    : new UserError(`No query ${id} is kept`, "List those that are with tierline report --list");
}
