import type { Target } from "../emit/backend/expressions.ts";
import type { Scalar } from "../plan/nodes.ts";
import type { Switches } from "../plan/switches.ts";
import type { HostType } from "../plan/types.ts";

/** What placement may know of the caller's session and of the backend. */
export interface Site extends Target {
  readonly switches: Switches;
  /** The readers of a request each get part of its rows, so none may finish a group. */
  readonly inBuckets: boolean;
  /** The built-in type of a value whose type the plan does not know. Undefined where it is another, or is not known yet. */
  typeOf(value: Scalar): HostType | undefined;
}
