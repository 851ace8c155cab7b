import type { Measure, MeasureFunction, SummaryDefinition } from "../../connector/catalog/derived.ts";
import { columnOf } from "../../connector/catalog/named-column.ts";
import { UserError } from "../../connector/errors.ts";
import type { SqlType } from "../../rewrite/types.ts";
import type { Job } from "../tiering/job.ts";
import { baseOf } from "./bases.ts";

export interface SummaryOptions {
  readonly aggregateBy?: string;
  readonly measures?: string;
  readonly numericFns?: string;
  readonly dateFns?: string;
  readonly stringFns?: string;
}

const FOR_NUMBERS = ["avg", "min", "max", "count", "sum"] as const;
const FOR_ORDERED = ["min", "max", "count"] as const;

function chosen(flag: string, list: string | undefined, known: readonly MeasureFunction[]): readonly MeasureFunction[] {
  if (list === undefined) return known;
  return [...new Set(list.split(",").map((name) => name.trim().toLowerCase()))].map((name) => {
    const found = known.find((candidate) => candidate === name);
    if (found) return found;
    throw new UserError(`${flag} cannot be "${name}"`, `Choose from ${known.join(", ").toUpperCase()}`);
  });
}

function functionsByKind(options: SummaryOptions): Partial<Record<SqlType["kind"], readonly MeasureFunction[]>> {
  const numbers = chosen("--numeric-fns", options.numericFns, FOR_NUMBERS);
  const dates = chosen("--date-fns", options.dateFns, FOR_ORDERED);
  return {
    ...{ integer: numbers, decimal: numbers, float: numbers },
    ...{ date: dates, time: dates, timestamp: dates, timestamptz: dates },
    text: chosen("--string-fns", options.stringFns, FOR_ORDERED),
  };
}

export async function defineSummary(job: Job, options: SummaryOptions): Promise<SummaryDefinition> {
  const { rdbms, table } = job;
  if (options.aggregateBy === undefined) throw new UserError("A summary needs dimensions", "Add --aggregate-by");
  const base = await baseOf(job, table);
  const columns = (list: string) => [...new Set(rdbms.names.parseNames(list))].map((name) => columnOf(base, name));
  const dimensions = columns(options.aggregateBy).map(({ name }) => name);
  const functions = functionsByKind(options);
  const measured = options.measures === undefined ? [] : columns(options.measures);
  const measures: Omit<Measure, "name">[] = [
    { function: "count" },
    ...measured.flatMap(({ name, type }) =>
      (functions[type.kind] ?? ["count" as const]).map((one) => ({ function: one, column: name })),
    ),
  ];
  // The prefixes are put in the database's own letter case, so that the measures' names need no quotes.
  const wanted = measures.map(({ function: one, column }) =>
    column === undefined ? rdbms.names.parseNames("count_star").join() : `${rdbms.names.parseNames(one)}_${column}`,
  );
  const names = rdbms.names.columnNames([...dimensions, ...wanted]).slice(dimensions.length);
  return {
    kind: "summary",
    table,
    dimensions,
    measures: measures.map((measure, index) => ({ ...measure, name: names[index] ?? "" })),
  };
}
