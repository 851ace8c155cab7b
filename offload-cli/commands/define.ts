import type { Command } from "commander";
import type { Context, Output, RunProgram } from "../context.ts";

/** Adds a command to the program. Its action imports the command's code only when it runs, to keep start-up short. */
export type DefineCommand = (
  program: Command,
  context: () => Context,
  host: Output & { readonly runProgram: RunProgram },
) => void;
