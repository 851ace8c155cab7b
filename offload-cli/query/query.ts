import { pipeline } from "node:stream/promises";
import { codeOf, UserError } from "../../connector/errors.ts";
import { openUserSession } from "../../connector/user-session/open.ts";
import type { Page, Preprocessor } from "../../connector/user-session/user-session.ts";
import { explainText, textReport } from "../../report/text/text-report.ts";
import type { Context } from "../context.ts";
import { checkWritable, type ReportFiles, writeReports } from "../report/files.ts";
import { PRINTERS, type Printer } from "./formats.ts";
import { measure } from "./measure.ts";
import { preparePreprocessor } from "./preprocessor.ts";

export interface QueryOptions extends ReportFiles {
  readonly format: keyof typeof PRINTERS;
  readonly timings?: boolean;
  readonly analyze?: boolean;
  readonly explain?: boolean;
  readonly preprocessor?: boolean;
  readonly numBuckets?: string;
}

async function print({ stdout }: Pick<Context, "stdout">, printer: Printer, pages: AsyncIterable<Page>): Promise<void> {
  let failure: unknown;
  // The failure is held back, because pipeline would otherwise destroy stdout with rows still in its buffer.
  async function* untilFailure() {
    try {
      yield* printer(pages);
    } catch (error) {
      failure = error;
    }
  }
  await pipeline(untilFailure, stdout, { end: false }).catch((error: unknown) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  if (failure && codeOf(failure) !== "EPIPE") throw failure;
}

async function explain(context: Context, sql: string, preprocessor: Preprocessor | undefined): Promise<void> {
  const session = await openUserSession(context.settings);
  try {
    const rewrite = await session.rewrite?.(sql, preprocessor);
    context.stdout.write(explainText(rewrite, await session.explain(rewrite?.sql ?? sql)));
  } finally {
    await session.close();
  }
}

export async function query(context: Context, sql: string, options: QueryOptions): Promise<void> {
  if (!sql.trim()) throw new UserError("The statement is empty", "Give the SQL as one quoted argument");
  const preprocessor = options.preprocessor
    ? await preparePreprocessor(context.settings, options.numBuckets)
    : undefined;
  if (options.explain) return explain(context, sql, preprocessor);
  await checkWritable(options);
  const { report, profile, timings, analyze } = options;
  const reported = Boolean(report ?? profile ?? timings ?? analyze);
  const read = (pages: AsyncIterable<Page>) => print(context, PRINTERS[options.format], pages);
  const measured = await measure(context.settings, sql, analyze ? "analyze" : read, { preprocessor, reported });
  if (preprocessor && !measured.rewrite?.sql && !measured.failure) {
    context.stderr.write("note: the statement ran as written, without the preprocessor; --explain gives the reasons\n");
  }
  if (reported) {
    const profiled = await measured.profile().catch((error: unknown) => Promise.reject(measured.failure ?? error));
    await writeReports(profiled, options);
    if (analyze || timings) context[analyze ? "stdout" : "stderr"].write(textReport(profiled));
  }
  if (measured.failure) throw measured.failure;
}
