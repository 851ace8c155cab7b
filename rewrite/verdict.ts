import { describeReason, type Reason } from "./reason.ts";

/** What became of one predicate or operation on its way to the backend. */
export interface Verdict {
  /** The predicate's text, or the operation's name. */
  readonly subject: string;
  /** `superset`: the backend keeps too many rows, and the RDBMS checks again. */
  readonly outcome: "exact" | "superset" | "refused";
  readonly reason?: Reason;
  /** Absent where the subject is a condition. */
  readonly topic?: "rule" | "joinFilter";
}

/** Thrown by translation for what it cannot do exactly. If it escapes, users read its reason as the message. */
export class Refusal extends Error {
  constructor(readonly reason: Reason) {
    super(describeReason(reason));
  }
}

/** For input past one of the stated limits. */
export class PastLimit extends Refusal {
  readonly code = "54000";

  constructor(message: string) {
    super({ kind: "error", message });
  }
}

export function refuse(reason: Reason): never {
  throw new Refusal(reason);
}

/** Runs a translation and gives its refusal as a value. */
export function attempt<T>(translate: () => T): T | Refusal {
  try {
    return translate();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

export const applied = (subject: string): Verdict => ({ subject, topic: "rule", outcome: "exact" });

export const declined = (subject: string, reason: Reason): Verdict => ({
  subject,
  topic: "rule",
  outcome: "refused",
  reason,
});

export const switchedOff = (rule: string): Reason => ({ kind: "switchedOff", setting: `tierline.${rule}` });
