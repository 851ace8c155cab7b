import { Option } from "commander";
import type { QueryOptions } from "../query/query.ts";
import type { DefineCommand } from "./define.ts";

export const defineQuery: DefineCommand = (program, context) => {
  program
    .command("query")
    .description("Run one SQL statement in the database, and report what the connector did for it")
    .argument("<sql>", "the statement")
    .addOption(
      new Option("--format <format>", "how to print the rows").choices(["table", "csv", "json"]).default("table"),
    )
    .option("--report <file>", "write an HTML report")
    .option("--profile <file>", "write the report's figures as JSON")
    .option("--timings", "print the report as text on standard error")
    .addOption(
      new Option("--analyze", "run it under EXPLAIN ANALYZE, and print the report instead of its rows").conflicts([
        "format",
        "timings",
      ]),
    )
    .option("--preprocessor", "PostgreSQL reads the cold rows from smart-connector, in parallel buckets")
    .addOption(
      new Option("--num-buckets <count>", "how many parts are read at once (default: one a core, up to 8)").implies({
        preprocessor: true,
      }),
    )
    .addOption(
      new Option("--explain", "print the plan and do not run it").conflicts([
        "format",
        "report",
        "profile",
        "timings",
        "analyze",
      ]),
    )
    .action(async (sql: string, options: QueryOptions) =>
      (await import("../query/query.ts")).query(context(), sql, options),
    );
};
