import type { CalendarUnit, Expr } from "../backend-tree.ts";
import { arithmetic } from "../expressions/arithmetic.ts";
import { extract, formatTimestamp } from "../expressions/calendar.ts";
import { compare } from "../expressions/comparison.ts";
import { choose } from "../expressions/conditional.ts";
import { integerToText } from "../expressions/convert.ts";
import { integerLiteral, nullLiteral } from "../expressions/nodes.ts";
import { concat, substring, textLiteral } from "../expressions/text.ts";
import { TEXT } from "../types.ts";
import { gregorian, settled, startOfWeek } from "./dates.ts";
import { MONTHS } from "./read-date.ts";
import { unknownSetting, unsupported } from "./refusals.ts";
import type { Session, Value } from "./value.ts";

/** Matches one piece of a mask: a run of elements that every RDBMS prints alike, or one of Oracle's own. */
const PIECE = /(?:YYYY|HH24|DDD?|MM|MI|SS|Q|[-/,.;:_ ])+|RRRR|YY|RR|MON(?!TH)|D(?![AYLS])|"[^"]*"|[^A-Z\d"]/giy;

const FINEST_UNITS: readonly (readonly [RegExp, CalendarUnit])[] = [
  [/SS/i, "second"],
  [/MI/i, "minute"],
  [/HH/i, "hour"],
  [/D/i, "day"],
  [/[MQ]/i, "month"],
];

function monthName(moment: Expr, element: string, { nls }: Session): Expr {
  if (!nls.englishMonths) unknownSetting("the session's language", "OFFLOAD_NLS_DATE_LANGUAGE");
  const capitals = element.startsWith("MO") ? 3 : element.startsWith("M") ? 1 : 0;
  const spelt = (name: string) => name.slice(0, capitals) + name.slice(capitals, 3).toLowerCase();
  const month = extract("month", moment);
  return choose(
    MONTHS.map((_, index) => compare("=", month, integerLiteral(index + 1))),
    [...MONTHS.map((name) => textLiteral(spelt(name))), nullLiteral(TEXT)],
  );
}

function pieceOf(moment: Expr, piece: string, session: Session): Expr {
  const element = piece.toUpperCase();
  if (element === "MON") return monthName(moment, piece, session);
  if (element === "YY" || element === "RR") return substring(formatTimestamp(moment, "YYYY", TEXT), 3, 2);
  if (element === "D") {
    const weekday = extract("isoWeekday", gregorian(moment));
    const sinceStart = arithmetic("add", weekday, integerLiteral(7 - startOfWeek(session)));
    return integerToText(arithmetic("add", arithmetic("remainder", sinceStart, integerLiteral(7)), integerLiteral(1)));
  }
  if (piece.startsWith('"')) return textLiteral(piece.slice(1, -1));
  if (!/[A-Z]/.test(element)) return textLiteral(piece);
  return formatTimestamp(element.includes("DDD") ? gregorian(moment) : moment, element.replace("RRRR", "YYYY"), TEXT);
}

/** TO_CHAR of a date or a timestamp. */
export function formatDate(value: Value, mask: string, session: Session): Value {
  const pieces = mask.match(PIECE) ?? [];
  if (pieces.join("") !== mask) unsupported(`an element of the mask '${mask}'`);
  const moment = settled(FINEST_UNITS.find(([form]) => form.test(mask))?.[1] ?? "year", value);
  const [first, ...rest] = pieces.map((piece) => pieceOf(moment, piece, session));
  const expr = first && rest.length === 0 ? first : concat([first ?? textLiteral(""), ...rest]);
  return { kind: "varchar", expr, mayBeEmpty: /^("")+$/.test(mask) };
}
