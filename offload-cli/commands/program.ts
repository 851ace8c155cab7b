import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import { codeOf, messageOf } from "../../connector/errors.ts";
import { checkOsUser } from "../../connector/secret.ts";
import { loadSettings } from "../../connector/settings.ts";
import type { Context, Invocation } from "../context.ts";
import { defineAdvise } from "./advise.ts";
import { defineConnect } from "./connect.ts";
import { defineCutover } from "./cutover.ts";
import { defineDemo } from "./demo.ts";
import { defineLife } from "./life.ts";
import { definePresent } from "./present.ts";
import { defineQuery } from "./query.ts";
import { defineReport } from "./report.ts";
import { defineServe } from "./serve.ts";
import { defineAfterOffload, defineOffload } from "./tiering.ts";
import { defineUpkeep } from "./upkeep.ts";

const { version } = createRequire(import.meta.url)("#package") as { version: string };

const COMMANDS = [
  defineAdvise,
  defineOffload,
  defineAfterOffload,
  defineCutover,
  definePresent,
  defineLife,
  defineUpkeep,
  defineServe,
  defineQuery,
  defineConnect,
  defineReport,
  defineDemo,
];

const HELP_FOOTER = `
Settings come from the environment, or else from $OFFLOAD_HOME/conf/offload.env
(~/.tierline by default). Start with the database:
  OFFLOAD_RDBMS=postgres://user@host:port/database`;

/** Runs one command line and gives its exit code. */
export async function runProgram(args: readonly string[], { env, stdout, stderr }: Invocation): Promise<number> {
  const program = new Command("tierline")
    .description("Moves the cold rows of a table to a columnar backend and leaves a hybrid view")
    .version(version)
    // Options belong to the command that they follow, because `export` has a --version of its own.
    .enablePositionalOptions()
    .addHelpText("after", HELP_FOOTER)
    .configureHelp({ minWidthToWrap: 30 })
    .exitOverride()
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      outputError: (text, write) => write(`${text.trim().replaceAll("\n", " ")} (see --help)\n`),
    });
  const context = (): Context => {
    const settings = loadSettings(env);
    checkOsUser(settings);
    return { settings, stdout, stderr };
  };
  for (const define of COMMANDS) define(program, context, { stdout, stderr, runProgram });
  try {
    await program.parseAsync(args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    stderr.write(`error: ${env.OFFLOAD_DEBUG && error instanceof Error ? error.stack : messageOf(error)}\n`);
    return 1;
  }
}

/** The commands that parse so many statements that it pays to optimize the SQL parser, which takes a quarter of a second. */
const SERVING = ["serve", "demo"];

/** Runs a command line on this process's streams. A command whose output is lost still runs to its end, so none stops half-way. */
export async function runAsProcess(args: readonly string[]): Promise<void> {
  if (!SERVING.includes(args[0] ?? "")) setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
  let lost: unknown;
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error) => {
    // A reader such as `head` closes the pipe on purpose.
    if (codeOf(error) !== "EPIPE") lost = error;
  });
  process.exitCode = await runProgram(args, process);
  // A stream reports a failed write only after the call.
  await setImmediate();
  if (!lost || process.exitCode) return;
  process.stderr.write(`error: the command has run, but its output cannot be written: ${messageOf(lost)}\n`);
  process.exitCode = 1;
}
