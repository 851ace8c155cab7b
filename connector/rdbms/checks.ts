import type { RequestProfile } from "../../report/profile.ts";
import type { TableName } from "../../rewrite/types.ts";
import { messageOf } from "../errors.ts";
import type { ProgramOutput } from "./program-output.ts";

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
