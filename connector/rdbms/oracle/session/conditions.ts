import type { DeclaredColumn } from "../../../../rewrite/oracle/column-types.ts";
import { tokenize } from "../../../../rewrite/oracle/tokens.ts";
import { quoteName } from "../../../../rewrite/quote.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import type { Selection } from "../../source.ts";
import { familyOf, literalOf } from "./literals.ts";
import { joined } from "./predicate.ts";

type Columns = readonly DeclaredColumn[];

/** The tokens that name columns. In a predicate's normal form, these are exactly the quoted names. */
const nameTokens = (predicate: string) => tokenize(predicate).filter(({ kind }) => kind === "name");

export const namesIn = (predicate: string): string[] => nameTokens(predicate).map(({ value }) => value);

export const replaceNames = (predicate: string, sqlFor: (name: string) => string): string =>
  nameTokens(predicate).reduceRight(
    (text, { start, end, value }) => text.slice(0, start) + sqlFor(value) + text.slice(end),
    predicate,
  );

function boundOf(columns: Columns, { column: name, below }: NonNullable<ColdRows["boundary"]>): string {
  const column = columns.find((candidate) => candidate.name === name);
  if (!column) throw new Error(`The table has no column ${name}`);
  return literalOf(familyOf(column), below);
}

/** A condition that is true of cold rows, and false or null of the others. `prefix` goes before each column. */
export function coldCondition(columns: Columns, { all, boundary, predicates }: ColdRows, prefix = ""): string {
  if (all) return "1 = 1";
  const below = boundary ? [`${quoteName(boundary.column)} < ${boundOf(columns, boundary)}`] : [];
  const condition = `(${joined([...below, ...predicates], "OR") || "1 = 0"})`;
  return replaceNames(condition, (name) => prefix + quoteName(name));
}

/** A condition that is true of exactly the hot rows. It uses CASE because LNNVL takes no compound condition. */
export function hotCondition(columns: Columns, { all, boundary, predicates }: ColdRows): string {
  if (all) return "1 = 0";
  const key = boundary && quoteName(boundary.column);
  const above = boundary ? [`(${key} >= ${boundOf(columns, boundary)} OR ${key} IS NULL)`] : [];
  return [...above, ...predicates.map((one) => `CASE WHEN ${one} THEN 1 END IS NULL`)].join(" AND ") || "1 = 1";
}

export const selectionCondition = (columns: Columns, { rows, except }: Selection): string =>
  `${coldCondition(columns, rows)} AND ${hotCondition(columns, except)}`;

export function decidingColumns<Column extends DeclaredColumn>(columns: readonly Column[], cold: ColdRows): Column[] {
  const names = [cold.boundary?.column, ...cold.predicates.flatMap(namesIn)];
  return columns.filter(({ name }) => names.includes(name));
}

/** Whether text decides which rows are cold. If so, a session that compares text linguistically would misplace rows. */
export const isDecidedByText = (columns: Columns, cold: ColdRows): boolean =>
  decidingColumns(columns, cold).some(({ type }) => type.kind === "text");
