// The commonest refusals. Each is declared with its type, so that the compiler knows that a call does not return.
import { refuse } from "../verdict.ts";

type Refuse = (what: string) => never;
type RefuseWith = (what: string, detail: string) => never;

export const unsupported: Refuse = (what) => refuse({ kind: "unsupported", what });
export const mismatch: RefuseWith = (what, expected) => refuse({ kind: "mismatch", what, expected });
export const missing: RefuseWith = (owner, what) => refuse({ kind: "missing", owner, what });
export const unknownSetting: RefuseWith = (what, setting) => refuse({ kind: "unknown", what, setting });
