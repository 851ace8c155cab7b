import type { RequestProfile } from "../../report/profile.ts";
import type { TableName } from "../../rewrite/types.ts";
import { messageOf } from "../errors.ts";

/** One line of `tierline connect`. */
export interface Check {
  readonly subject: string;
  readonly outcome: "ok" | "warning" | "failed";
  readonly detail: string;
}

/** The result of a check that did not fail, in words. A check fails by throwing. */
export type Finding = string | { readonly warning: string };

export async function check(subject: string, look: () => Promise<Finding>): Promise<Check> {
  try {
    const found = await look();
    return typeof found === "string"
      ? { subject, outcome: "ok", detail: found }
      : { subject, outcome: "warning", detail: found.warning };
  } catch (error) {
    return { subject, outcome: "failed", detail: messageOf(error).replace(/\s*\n\s*/g, " ") };
  }
}

// A command's output and exit status travel as hex, which any loader takes as it is, whatever the command prints.
export interface ProgramOutput {
  readonly ok: boolean;
  /** Standard output and standard error together. */
  readonly output: string;
}

/** Wraps a shell command so that it prints its output and exit status as lines of hex. */
export const printedAsHex = (command: string): string =>
  `{ (${command}) 2>&1; printf ' %d' $?; } | od -An -v -tx1 | tr -d ' '`;

export function readProgramOutput(hexLines: readonly string[]): ProgramOutput {
  const text = Buffer.from(hexLines.join(""), "hex").toString();
  return { ok: text.endsWith(" 0"), output: text.replace(/ \d+$/, "").trim() };
}

/** Setting Tierline up on a host, and checking that it is. */
export interface SetUp {
  /** The checks of `tierline connect`, which change nothing. */
  checks(): Promise<Check[]>;
  /** A script with which an administrator grants this session's user what it needs to offload these tables. */
  privileges(tables: readonly TableName[]): Promise<string>;
  /** Runs a shell command as the database's OS user. */
  runProgram(command: string): Promise<ProgramOutput>;
  /** Tests Tierline's assumptions about the RDBMS on scratch objects, and records the result. */
  selfTest?(tools: SelfTestTools): AsyncIterable<Check>;
  /** Fails until the self-test has passed. */
  checkProven?(table: TableName): Promise<void>;
}

/** What a self-test may use of the rest of Tierline. */
export interface SelfTestTools {
  /** Runs a Tierline command, and throws if it fails. */
  tierline(...args: string[]): Promise<void>;
  /** The connector's profiles of one session's requests. */
  requests(caller: string): Promise<RequestProfile[]>;
}
