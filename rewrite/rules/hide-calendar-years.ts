// A calendar table often covers centuries, and the facts a few years. DuckDB takes `year = 2020` to keep the same share of
// the facts as of the calendar, and so builds its hash tables from the facts. It takes a condition that it cannot look
// into to keep a fifth, which is then much nearer the truth.

import type { Expr, Select } from "../backend-tree.ts";
import { estimateRows, type TableRows } from "../cold/estimate.ts";
import { call, FALSE } from "../expressions/nodes.ts";
import type { Dialect } from "../print/dialect.ts";
import { isAmongColumnsOf, type Leaf } from "../transform.ts";
import { starOf } from "./star.ts";

/** A hidden condition prunes no files, which does not matter in a table this small. */
const MOST_CALENDAR_ROWS = 200_000;
/** A calendar's keys span at least this many times as much as the facts' do. */
const WIDER = 8n;
/** Where fewer of the facts are left, DuckDB's own estimate is the nearer one. */
const LEAST_SHARE = 1 / 10;

const sidesOf = (condition: Expr): readonly Expr[] =>
  condition.kind === "call" && condition.operation === "=" ? condition.args : [];

function spanIn(link: Expr, { alias }: Leaf): bigint | undefined {
  const range = sidesOf(link).find((side) => side.kind === "column" && side.source === alias)?.range;
  return range && range.max - range.min + 1n;
}

export function hideCalendarYears(given: Select, tableRows: TableRows, dialect: Dialect): Select {
  const star = dialect.spreadsFactsEvenly ? starOf(given, tableRows) : undefined;
  if (!star || star.select.from.length < 3) return given;
  const { select, table } = star;
  const misleads = (calendar: Leaf) => {
    if (calendar.kind !== "table" || tableRows(calendar.version) > MOST_CALENDAR_ROWS) return false;
    const isWider = select.where.some((link) => {
      const [wide, narrow] = [spanIn(link, calendar), spanIn(link, table)];
      return wide && narrow && wide >= narrow * WIDER;
    });
    if (!isWider) return false;
    const from = [table, calendar];
    const left = estimateRows({ outputs: [], from, where: select.where.filter(isAmongColumnsOf(from)) }, tableRows);
    return left >= tableRows(table.version) * LEAST_SHARE;
  };
  const isOfCalendar = isAmongColumnsOf(select.from.filter(misleads));
  const isYear = (condition: Expr) =>
    sidesOf(condition).some(({ kind }) => kind === "literal") && isOfCalendar(condition);
  const hidden = (condition: Expr) => call("coalesce", [condition, FALSE], condition);
  return select.where.some(isYear)
    ? { ...select, where: select.where.map((one) => (isYear(one) ? hidden(one) : one)) }
    : given;
}
