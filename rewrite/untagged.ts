// The gateway's planner and its readers still word their own reasons. All other code gives a Reason to verdict.ts.
import type { Reason } from "./reason.ts";
import { Refusal } from "./verdict.ts";

export const tagged = (reason: Reason | string): Reason =>
  typeof reason === "string" ? { kind: "error", message: reason } : reason;

export function refuse(reason: Reason | string): never {
  throw new Refusal(tagged(reason));
}
