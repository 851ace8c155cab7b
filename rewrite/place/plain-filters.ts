import type { Scalar } from "../plan/nodes.ts";

/** The first two depend on the session. postgres_fdw drops a CHAR constant's type beside a VARCHAR column. */
const UNPLAIN_TYPES = ["timestamptz", "interval", "bpchar"];
const PLAIN_FORMS = ["operator", "and", "or", "not", "list", "any", "all", "array", "isDistinct", "cast"];

/** It compares columns with plain values, which postgres_fdw sends by itself. */
export function isPlainFilter(value: Scalar): boolean {
  if (value.kind === "sent") return isPlainFilter(value.value);
  if (value.kind === "column" || value.kind === "constant") return true;
  if (UNPLAIN_TYPES.includes(value.type?.name ?? "")) return false;
  if (value.kind !== "call") return value.kind === "parameter";
  // postgres_fdw keeps an operator whose text result takes no collation from a column.
  if (value.name === "->>") return false;
  return (PLAIN_FORMS.includes(value.form) || value.name.endsWith("NULL")) && value.args.every(isPlainFilter);
}
