import type { Command } from "commander";
import type { Context, Output, RunProgram } from "../context.ts";

/** Adds a command's flags. Its action imports the work only when it runs, which keeps start-up short. */
export type DefineCommand = (
  program: Command,
  context: () => Context,
  host: Output & { readonly runProgram: RunProgram },
) => void;
