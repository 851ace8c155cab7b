// Tells from a table's conditions whether they may reach its reclaimed rows. The test runs with the statement, so it
// serves parameters, now() and the columns of an outer row as well as constants.
import { fileTest } from "../cold/prune.ts";
import type { Site } from "../place/site.ts";
import { fixedFilter } from "../place/tier-pruning.ts";
import { allOf, anyOf, argsOf, BOOL, call, cast, isCall, isUntyped, native, operator } from "../plan/build.ts";
import { type Columns, columnsIn, overlap } from "../plan/columns.ts";
import { givesSet } from "../plan/may-fail.ts";
import type { Plan, Scalar, Scan } from "../plan/nodes.ts";
import { holdsSubquery, isRepeatable, MIRRORED, mayBringCollation, mayFail } from "../plan/properties.ts";
import { hybridOf, type Reclaimed } from "../plan/tables.ts";
import { descendantsOf, substitute } from "../plan/traverse.ts";
import { groupAlike, type HostType, isExact, isInteger, isOrdinal, isText, isTime } from "../plan/types.ts";
import { required } from "../postgres/syntax.ts";
import { quotePostgresText, quoteText } from "../quote.ts";
import type { Column } from "../types.ts";
import { compareValues } from "../values.ts";

export const reclaimedOf = ({ table }: Scan): Reclaimed | undefined => hybridOf(table)?.reclaimed;

export const isReclaimed = (plan: Plan): plan is Scan & { table: { kind: "hybrid" | "cold" } } =>
  plan.kind === "scan" && reclaimedOf(plan) !== undefined;

/** The scan, over just the rows that are still in PostgreSQL. */
export function keptRows(scan: Scan): Scan {
  const { hot, facts, reclaimed, writable } = required(hybridOf(scan.table));
  const rows = hot.facts.rows + facts.rows - required(writable).reclaimedRows;
  return { ...scan, table: { ...hot, name: required(reclaimed).keptView, facts: { ...hot.facts, rows } } };
}

/** What stands in for a bound that is not recorded. Times have `infinity`. */
const GREATEST: Readonly<Record<string, string>> = {
  int2: String(2 ** 15 - 1),
  int4: String(2 ** 31 - 1),
  int8: String(2n ** 63n - 1n),
  numeric: "NaN",
  uuid: "ffffffff-ffff-ffff-ffff-ffffffffffff",
};

/** Whether recent rows are likely to have greater values than all the reclaimed ones. */
function grows(scan: Scan, { name, field, type }: Column): boolean {
  const { boundaryColumn, uniqueKeys, facts } = required(reclaimedOf(scan));
  if (name === boundaryColumn || /^(date|timestamp)/.test(type.kind)) return true;
  const [seen, reclaimed] = [hybridOf(scan.table)?.hot.statistics[name]?.bounds?.max, facts.bounds[field]?.max];
  const isGreater = seen !== undefined && reclaimed !== undefined && (compareValues(type, seen, reclaimed) ?? 0) > 0;
  // A number that only begins a key may be a product's or a tenant's, so there the statistics decide.
  return isGreater || uniqueKeys.some(([first, next]) => first === name && (!next || type.kind !== "integer"));
}

/** A value that no reclaimed row's exceeds, for a column of the scan that grows and has a recorded bound. */
export function greatestReclaimed(scan: Scan, column: Scalar | undefined): Scalar | undefined {
  const reclaimed = reclaimedOf(scan);
  if (column?.kind !== "column" || !scan.columns.includes(column) || !reclaimed?.bounded.includes(column.name))
    return undefined;
  if (!isOrdinal(column.type) && column.type?.name !== "uuid") return undefined;
  const [{ name }, stored] = [required(column.type), required(column.origin?.stored)];
  if (!grows(scan, stored)) return undefined;
  const recorded = `tierline.snapshot_bound(${quoteText(reclaimed.boundsName)}, ${quoteText(`max_${stored.field}`)})`;
  return native(`(SELECT COALESCE(${recorded}, ${quoteText(GREATEST[name] ?? "infinity")})::${name})`, { name });
}

const isLiteral = (value: Scalar | undefined): boolean =>
  value?.kind === "constant" || (isCall(value, "cast") && value.args.every(isLiteral));

/** The operand of an expression that does not fall as that operand rises, unless clocks are put back. */
function risingOperand(value: Scalar): Scalar | undefined {
  if (value.kind !== "call") return undefined;
  const [first, second, third] = value.args;
  if (value.form === "cast") {
    const widens = isInteger(first?.type) && (value.name === "int8" || value.name === "numeric");
    return widens || (isTime(first?.type) && isTime(value.type)) ? first : undefined;
  }
  if (value.form !== "function" || third) return undefined;
  if (value.name === "date") return isTime(first?.type) && !second ? first : undefined;
  const isYear = first?.kind === "constant" && first.syntax.sval?.sval === "year";
  const rises = /^(date_trunc|timezone)$/.test(value.name) || (/^(extract|date_part)$/.test(value.name) && isYear);
  return rises && isLiteral(first) && isTime(second?.type) ? second : undefined;
}

/** No zone has put its clocks back by more than a day at once. */
const DAYS_OF_MARGIN = 2;

/** A value that the expression does not exceed in any reclaimed row. */
function greatestValue(scan: Scan, value: Scalar, depth = 0): Scalar | undefined {
  const steps = chainOf(value);
  const column = steps.at(-1);
  const greatest = greatestReclaimed(scan, column);
  if (!greatest || column?.kind !== "column") return undefined;
  const days = DAYS_OF_MARGIN * (steps.length - 1 + depth);
  if (days === 0 || !isTime(column.type)) return substitute(value, new Map([[column, greatest]]));
  // The margin must not pass the end of the type's range.
  if (!/^\d{4}-/.test(reclaimedOf(scan)?.facts.bounds[required(column.origin?.stored).field]?.max ?? ""))
    return undefined;
  const later = operator("+", greatest, native(`'${days} days'::interval`, { name: "interval" }));
  return substitute(value, new Map([[column, cast(later, required(column.type).name)]]));
}

const chainOf = (value: Scalar): Scalar[] => {
  const operand = risingOperand(value);
  return operand ? [value, ...chainOf(operand)] : [value];
};

const elementOf = (array: HostType | undefined): HostType | undefined =>
  array?.name.endsWith("[]") ? { name: array.name.slice(0, -2) } : undefined;

/** A constant, or arithmetic on constants. */
const isFixed = (value: Scalar): boolean =>
  descendantsOf(value).every(
    (part) => part.kind === "constant" || (part.kind === "call" && ["cast", "operator", "array"].includes(part.form)),
  );

export class Reach {
  constructor(
    private readonly site: Site,
    private readonly scan: Scan,
    /** The columns that have no value yet where the test runs. */
    private readonly inner: Columns,
  ) {}

  /** A test that is true if a reclaimed row may meet all the conditions. Undefined where that is always so. */
  test(conditions: readonly Scalar[]): Scalar | undefined {
    const tests = conditions.flatMap((condition) => this.testOf(condition) ?? []);
    return tests.length > 0 ? allOf(tests) : undefined;
  }

  /** Whether the value can be worked out before any row of the scan is read. */
  readonly isKnown = (value: Scalar): boolean =>
    !overlap(columnsIn(value), this.inner) && isRepeatable(value) && !holdsSubquery(value) && !givesSet(value);

  typeOf(value: Scalar): HostType | undefined {
    if (value.type || columnsIn(value).size > 0) return value.type;
    const type = this.site.typeOf(value);
    // The session tells a type without its collation, under which different texts may be equal.
    return isText(elementOf(type) ?? type) && mayBringCollation(value) ? undefined : type;
  }

  private testOf(condition: Scalar): Scalar | undefined {
    if (condition.kind !== "call") return undefined;
    const { form, name, args } = condition;
    if (form === "and") return this.test(args);
    if (form === "or") {
      const tests = args.map((term) => this.testOf(term));
      // A term such as `$1 IS NULL`, which makes a condition optional, is its own test.
      const all = args.map((term, at) => tests[at] ?? (this.isKnown(term) && !mayFail(term) ? term : undefined));
      return tests.some(Boolean) && all.every((one) => one !== undefined) ? anyOf(all) : undefined;
    }
    const [left, right] = args;
    if (!left || !right) return undefined;
    const filtered = isCall(condition, "operator", "=") && (this.inFilter(left, right) ?? this.inFilter(right, left));
    if (filtered) return filtered;
    if (form === "operator") return this.atLeast(left, name, right) ?? this.atLeast(right, MIRRORED[name] ?? "", left);
    if (name !== "=" || !args.slice(1).every(this.isKnown)) return undefined;
    const array = form === "list" ? listAsArray(left, args.slice(1)) : form === "any" ? right : undefined;
    const greatest = array && this.greatestBeside(left, isUntyped(array) ? array.type : elementOf(this.typeOf(array)));
    return greatest && !this.isSureToReach(condition, args.slice(1)) ? call("any", ">=", [greatest, array]) : undefined;
  }

  /** Random keys lie within any bounds, so the filter of the reclaimed keys is asked instead. */
  private inFilter(column: Scalar, value: Scalar): Scalar | undefined {
    if (column.kind !== "column" || !this.scan.columns.includes(column) || !this.isKnown(value)) return undefined;
    const { bounded, uniqueKeys, keyFilter } = required(reclaimedOf(this.scan));
    const { name, type } = column;
    const isUniqueText = groupAlike(type, { name: "text" }) && uniqueKeys.some((key) => key.join() === name);
    const isKey = type?.name === "uuid" ? bounded.includes(name) : isUniqueText;
    if (!isKey || !(isUntyped(value) || groupAlike(type, this.typeOf(value)))) return undefined;
    const pieces = [`${keyFilter}(pg_catalog.jsonb_build_object(${quotePostgresText(name)}, `, "))"];
    return call("native", "", [cast(value, "text")], { pieces, type: BOOL });
  }

  private atLeast(subject: Scalar, comparison: string, value: Scalar): Scalar | undefined {
    if (!/^(>=?|=)$/.test(comparison)) return undefined;
    const [[first], [firstValue]] = [argsOf(subject, "native", "RowExpr"), argsOf(value, "native", "RowExpr")];
    if (first?.type && firstValue) return this.atLeast(first, ">=", firstValue);
    const greatest = this.isKnown(value) ? this.greatestBeside(subject, this.typeOf(value)) : undefined;
    const name = comparison === ">" ? ">" : ">=";
    return greatest && !this.isSureToReach(operator(name, subject, value), [value])
      ? operator(name, greatest, value)
      : undefined;
  }

  /** The greatest value of the subject, if it is compared with that type in its own order. */
  private greatestBeside(subject: Scalar, type: HostType | undefined): Scalar | undefined {
    const own = subject.type;
    const isAlike = type?.name === "unknown" || groupAlike(own, type) || (own?.name === "float8" && isExact(type));
    if (!isAlike && !(isTime(own) && isTime(type))) return undefined;
    // Beside an instant, a clock reading is converted, as by a cast.
    return greatestValue(this.scan, subject, own?.name === "timestamp" && type?.name === "timestamptz" ? 1 : 0);
  }

  private isSureToReach(condition: Scalar, values: readonly Scalar[]): boolean {
    const table = required(hybridOf(this.scan.table));
    const facts = required(table.reclaimed).facts;
    return values.every(isFixed) && fileTest(fixedFilter(this.site, table, [condition]), "t")(facts);
  }
}

/** The items of an IN list as one array, where they are all of one kind. */
function listAsArray(subject: Scalar, items: readonly Scalar[]): Scalar | undefined {
  const name = subject.type?.name;
  const array = call("array", "", items);
  if (name && items.every(isUntyped)) return call("cast", `${name}[]`, [array], { type: { name: `${name}[]` } });
  if (items.every(({ type }) => isExact(type))) return { ...array, type: { name: "numeric[]" } };
  return items.every(({ type }) => type?.name === name) ? { ...array, type: { name: `${name}[]` } } : undefined;
}
