// Forms of a value that may be worked out for rows which PostgreSQL would not have reached.
import { anyOf, builtIn, call, cast, constant, integerOf, isCall, NULL, not, operator } from "./build.ts";
import type { Scalar } from "./nodes.ts";
import { mayFail } from "./properties.ts";

const RANGES: Readonly<Record<string, readonly [least: string, greatest: string]>> = {
  int4: [String(-(2 ** 31)), String(2 ** 31 - 1)],
  int8: [String(-(2n ** 63n)), String(2n ** 63n - 1n)],
  date: ["4714-11-24 BC", "5874897-12-31"],
};

/** The value, or null where it would overflow. Beyond a step such as `id - 1`, it is undefined for one that may fail. */
export function unfailing(value: Scalar): Scalar | undefined {
  if (!mayFail(value)) return value;
  const type = value.type?.name ?? "";
  const isDown = isCall(value, "operator", "-");
  const [start, step] = value.kind === "call" && (isDown || isCall(value, "operator", "+")) ? value.args : [];
  const end = RANGES[type]?.[isDown ? 0 : 1];
  if (!end || !start || !step || mayFail(start) || (integerOf(step) ?? -1) < 0) return undefined;
  const last = operator(isDown ? "+" : "-", cast(constant({ sval: { sval: end } }), type), step);
  const fits = operator(isDown ? ">=" : "<=", start, last);
  return call("case", "", [type === "date" ? anyOf([fits, not(builtIn("isfinite", start))]) : fits, value, NULL]);
}
