// PostgreSQL's constants, as the backend's expressions take them.
import type { A_Const } from "libpg-query";
import { booleanLiteral, decimalLiteral, integerLiteral, literal } from "../../expressions/nodes.ts";
import type { Operand } from "../../postgres/operand.ts";
import { BIGINT, INTEGER } from "../../types.ts";
import { toOrdinal } from "../../values.ts";

export function readConstant({ ival, fval, boolval, sval }: A_Const): Operand {
  if (ival) return integerLiteral(ival.ival ?? 0);
  if (boolval) return booleanLiteral(boolval.boolval ?? false);
  if (fval?.fval === undefined) return { kind: "untyped", text: sval ? (sval.sval ?? "") : null };
  const digits = fval.fval;
  const type = [INTEGER, BIGINT].find((integer) => toOrdinal(integer, digits) !== undefined);
  return type ? literal(type, digits) : decimalLiteral(digits);
}

/** The same number without the zeros that end its fraction, for where only its value matters. */
export const trimmed = (operand: Operand): Operand =>
  operand.kind === "literal" && operand.type.kind === "decimal" && operand.value?.includes(".")
    ? decimalLiteral(operand.value.replace(/\.?0*$/, ""))
    : operand;
