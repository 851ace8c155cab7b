import { InvalidArgumentError, Option } from "commander";
import { UserError } from "../../connector/errors.ts";
import type { SummaryOptions } from "../derived/define-summary.ts";
import type { PreprocessorOptions } from "../present/preprocessor.ts";
import type { SourceOptions } from "../present/source.ts";
import type { DefineCommand } from "./define.ts";
import { forceOption, joinOption, summaryOptions } from "./derived.ts";
import { ddlFileOption, executeOption, planAndRun, type TableOptions } from "./on-table.ts";

const matching = (pattern: RegExp, advice: string) => (text: string) => {
  if (pattern.test(text)) return text;
  throw new InvalidArgumentError(advice);
};

const DATE_FORMAT = /^(DD[/.-]MM[/.-](YY){1,2}|MM[/.-]DD[/.-](YY){1,2}|(YY){1,2}[/.-]MM[/.-]DD)$/;

const sourceOptions = () => [
  new Option("--from <path>", "a Parquet, CSV, JSON or DuckDB file, or a glob in quotes"),
  new Option("--format <format>", "where the file's name does not tell").choices(["parquet", "csv", "json"]),
  new Option("--backend-table <name>", "a table of the backend; for DuckDB, in the file that --from names"),
  new Option("--delimiter <text>", "CSV: what separates fields; \\t is a tab (default: detected)"),
  new Option("--encoding <name>", "CSV (default: utf-8)").choices(["utf-8", "utf-16", "latin-1"]),
  new Option("--skip-rows <count>", "CSV: lines above the header").argParser(matching(/^\d{1,6}$/, "Use a count.")),
  new Option("--no-header", "CSV: the first line is data"),
  new Option("--null-text <text>", "CSV: what stands for NULL, unquoted (default: an empty field)"),
  new Option("--decimal-separator <mark>", "CSV (default: detected)").choices([".", ","]),
  new Option("--date-format <format>", "CSV, JSON: the order of a date's parts (default: detected)").argParser(
    matching(DATE_FORMAT, "Use DD/MM/YYYY, MM/DD/YYYY, DD/MM/YY, MM/DD/YY or YY/MM/DD."),
  ),
  new Option("--text-columns <names>", "CSV, JSON: keep these columns as text"),
  new Option("--truncate-nanoseconds", "Parquet, DuckDB: read nanosecond times to the microsecond"),
];

const viewOptions = () => [
  new Option("--columns <names>", "only these columns"),
  new Option("--filter <condition>", "only the rows that meet this SQL condition"),
  new Option("--num-buckets <count>", "how many parts are read at once (default: one a core, up to 8)"),
  new Option("--run-lengths <when>", "send equal rows once, with a count").choices(["auto", "on", "off"]),
];

type PresentOptions = TableOptions &
  SourceOptions &
  PreprocessorOptions &
  SummaryOptions & { preprocessor?: true; presentJoin?: string[]; force?: true };

export const definePresent: DefineCommand = (program, context) => {
  const [forSource, forView, forSummary] = [sourceOptions(), viewOptions(), summaryOptions()];
  const command = program
    .command("present")
    .description("Make a hybrid view of files or a backend table, or add a parallel view, a join or a summary")
    .requiredOption("-t, --table <schema.table>", "the name; sh.clicks gets the view sh_h.clicks")
    .addOption(executeOption())
    .option("--target-name <name>", "the name of a parallel view or summary (default: <table>_parallel, <table>_agg)")
    .addOption(forceOption())
    .addOption(ddlFileOption())
    .optionsGroup("Data to present:");
  for (const option of forSource) command.addOption(option.conflicts("preprocessor"));
  command
    .optionsGroup("A parallel view of an offloaded or presented table:")
    .option("--preprocessor", "the database runs smart-connector itself, once for each bucket");
  for (const option of forView) command.addOption(option);
  const notDerived = ["preprocessor", ...[...forSource, ...forView].map((option) => option.attributeName())];
  command.optionsGroup("A summary of an offloaded or presented table:");
  for (const option of forSummary) command.addOption(option.conflicts(notDerived));
  const join = joinOption("--present-join", "a view of a join, which -t names");
  command
    .optionsGroup("A join of offloaded or presented tables:")
    .addOption(join.conflicts([...notDerived, "targetName", ...forSummary.map((option) => option.attributeName())]));

  command.action(async (options: PresentOptions) => {
    const { presentJoin } = options;
    if (presentJoin || forSummary.some((option) => option.attributeName() in options)) {
      const { planJoin, planSummary } = await import("../derived/plan.ts");
      return planAndRun(context(), "present", options, (job) =>
        presentJoin ? planJoin(job, presentJoin, options) : planSummary(job, options),
      );
    }
    if (options.preprocessor) {
      const { planPreprocessor } = await import("../present/preprocessor.ts");
      return planAndRun(context(), "present", options, (job) => planPreprocessor(job, options));
    }
    const stray = forView.find((option) => option.attributeName() in options);
    if (stray) throw new UserError(`${stray.long} shapes a parallel view`, "Add --preprocessor, or leave it out");
    if (options.targetName)
      throw new UserError("--target-name names a parallel view or a summary", "Name the data with -t");
    const source = (await import("../present/source.ts")).sourceOf(options);
    await planAndRun(context(), "present", options, async (job) =>
      (await import("../present/present.ts")).planPresent(job, source),
    );
  });
};
