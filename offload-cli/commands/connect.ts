import type { InstallOptions } from "../connect/install-script.ts";
import type { DefineCommand } from "./define.ts";

export const defineConnect: DefineCommand = (program, context, { runProgram }) => {
  program
    .command("connect")
    .description("Check the RDBMS, the backend and the connector")
    .option(
      "-x, --execute",
      "Oracle: also run the self-test, on scratch objects; reclaim and rewrite rules wait for it",
    )
    .action(async ({ execute }: { execute?: true }) =>
      (await import("../connect/connect.ts")).connect(context(), execute, runProgram),
    );
  program
    .command("install-script")
    .description("Oracle: print the script by which a DBA installs Tierline, with least privileges")
    .requiredOption("--schemas <names>", "those whose tables are to be offloaded, or in which data is to be presented")
    .option("--tablespace <name>", "for the catalog", "USERS")
    .action(async (options: InstallOptions) =>
      (await import("../connect/install-script.ts")).printInstallScript(context(), options),
    );
};
