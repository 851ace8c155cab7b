import type { Pruning } from "../../report/profile.ts";
import type { Expr, Select, TableSource } from "../../rewrite/backend-tree.ts";
import { estimateRows } from "../../rewrite/cold/estimate.ts";
import { lookupsOf } from "../../rewrite/cold/lookups.ts";
import { fileTest } from "../../rewrite/cold/prune.ts";
import { and, conjunctsOf } from "../../rewrite/expressions/logic.ts";
import { Printer } from "../../rewrite/print/printer.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { quickestForm } from "../../rewrite/rules/quickest-form.ts";
import { columnsIn, mapSelect, mapSelects } from "../../rewrite/transform.ts";
import { type Column, scaleField } from "../../rewrite/types.ts";
import {
  type Backend,
  type BackendQuery,
  type Bucket,
  type FilePart,
  ROW_SLOT,
  type Scan,
} from "../backends/backend.ts";
import { dealParts, rowsOf, WHOLE } from "../backends/buckets.ts";
import type { DataFile } from "../catalog/manifest.ts";
import { changedRelation, partsInUse } from "./changed-relation.ts";
import type { ColdTable } from "./cold-tables.ts";
import { divideResult } from "./divide.ts";
import { layoutHints } from "./layout-hints.ts";

export interface BackendPlan extends BackendQuery {
  readonly pruning: readonly Pruning[];
  /** It groups, sorts or joins, so its memory may grow with the rows that it reads. */
  readonly keepsRows: boolean;
  /** An estimate of how many of the rows that it reads pass their own table's filters. */
  readonly filteredRows: number;
  /** The most rows that it gives, where it has a limit or aggregates them all. */
  readonly limit: number | undefined;
}

/** What planning needs of a backend. */
export interface PlanningBackend extends Pick<Backend, "dialect" | "divides"> {
  relation(scan: Scan, version: string): string;
}

/** By version. */
export type Tables = ReadonlyMap<string, ColdTable>;

export function tableOf(tables: Tables, version: string): ColdTable {
  const table = tables.get(version);
  if (!table) throw new Error(`The request may not read version ${version}`);
  return table;
}

/** A query that keeps no more than these needs little memory. */
export const FEW_ROWS = 100_000;

const BY_NUMBER = new Intl.Collator("en", { numeric: true }).compare;

const partitionsOf = (files: readonly DataFile[]) => [...new Set(files.map(({ partition }) => partition.join(", ")))];

function describePruning({ manifest, sets, rows }: ColdTable, parts: readonly FilePart[]): Pruning {
  const files = sets.flatMap((set) => set.files);
  const read = [...new Set(parts.map(({ file }) => file))];
  const labels = partitionsOf(read).sort(BY_NUMBER);
  const keys = manifest.content.kind === "offloaded" ? manifest.content.layout.partitionBy : [];
  const key = keys.map(({ column, granularity }) => `${column} by ${granularity}`).join(", ");
  return {
    table: displayTable(manifest.table),
    version: manifest.version,
    partitions: partitionsOf(files).length,
    partitionsRead: labels.length,
    files: files.length,
    filesRead: read.length,
    rows,
    bytes: files.reduce((total, file) => total + file.bytes, 0),
    rowsRead: parts.reduce((total, part) => total + rowsOf(part), 0),
    bytesRead: Math.round(
      parts.reduce((total, part) => total + (part.file.bytes * rowsOf(part)) / (part.file.rows || 1), 0),
    ),
    ...(key && labels.length > 0 && { partitionRange: `${key}: ${labels[0]} to ${labels.at(-1)}` }),
  };
}

/** A top-N of no more rows than this holds about as many as a scan does. */
const FEW_TOP_ROWS = 2048n;

function keepsRows(select: Select): boolean {
  const { from, groupBy, distinct, orderBy, limit, offset = 0n } = select;
  let keeps =
    from.length > 1 ||
    from[0]?.kind !== "table" ||
    Boolean(groupBy?.length || distinct || (orderBy && (limit === undefined || limit + offset > FEW_TOP_ROWS)));
  mapSelect(select, (expr) => {
    keeps ||= expr.kind === "subquery" || expr.kind === "window" || (expr.kind === "aggregate" && expr.distinct);
    return keeps ? expr : undefined;
  });
  return keeps;
}

/** A table's changed rows are part of its relation, so each run on a few of its files would give them again. */
function rowByRow(select: Select, tables: Tables): BackendQuery["rowByRow"] {
  const { from, shared, groupBy, orderBy, offset, limit } = select;
  const isPlain = !shared && !groupBy && !orderBy?.length && !offset && !keepsRows(select);
  return isPlain && from[0]?.kind === "table" && !tableOf(tables, from[0].version).changes ? { limit } : undefined;
}

/** Each column that the select names at any depth, after its source's alias. A backend takes time over each that it is shown. */
function fieldsIn(select: Select): Set<string> {
  const fields = new Set<string>();
  const note = (expr: Expr) => void (expr.kind === "column" && fields.add(`${expr.source}.${expr.field}`));
  mapSelects(select, (each) => mapSelect(each, note));
  return fields;
}

/** Prints a select over just the files that it needs. The bucket divides the relation of that alias. */
export function planBackend(
  backend: PlanningBackend,
  select: Select,
  tables: Tables,
  divided?: Bucket & { alias: string },
): BackendPlan {
  const pruning = new Map<string, Pruning>();
  const scans: Scan[] = [];
  let filteredRows = 0;
  const bySlot = backend.divides === "results" && divided && divided.buckets > 1 ? divided : undefined;
  const relation = (source: TableSource, conditions: readonly Expr[]) => {
    const { alias, version } = source;
    const table = tableOf(tables, version);
    const { content, tableId } = table.manifest;
    const mayMatch = fileTest(and(conditions), alias);
    const hash = content.kind === "offloaded" ? content.layout.hash : undefined;
    const files = table.sets.flatMap((set) => set.files);
    const bucket = divided?.alias === alias && !bySlot ? divided : WHOLE;
    const dealt = dealParts(files, hash, bucket, backend.divides === "rows");
    const matching = new Set(files.filter(mayMatch));
    const pruned = files.filter((file) => !matching.has(file));
    const parts = partsInUse(table, source, dealt).filter(({ file }) => matching.has(file));
    const scanned = { ...describePruning(table, parts), ...layoutHints(table, alias, select, conditions) };
    // A summary may be read beside its table, under one alias.
    if (source.part !== "changed") pruning.set(`${alias} ${version}`, scanned);
    const where = conditions
      .flatMap(conjunctsOf)
      .filter((each) => columnsIn(each).every(({ source }) => source === alias));
    const passing = estimateRows({ outputs: [], from: [{ kind: "table", alias, version }], where }, () => table.rows);
    filteredRows += Math.min(passing, scanned.rowsRead);
    const lookups = lookupsOf(conditions, alias);
    const read = (some: readonly FilePart[], wanted: readonly Column[]) => {
      const sets = table.sets.map(({ types, files: own }) => {
        const members = new Set(own);
        return { types, parts: some.filter(({ file }) => members.has(file)) };
      });
      const columns = bySlot?.alias === alias ? [...wanted, ROW_SLOT] : wanted;
      const scan = { tableId, columns, sets: sets.filter((set) => set.parts.length > 0), pruned, lookups };
      scans.push(scan);
      return backend.relation(scan, version);
    };
    const isUsed = ({ field }: Column) => [field, scaleField(field)].some((name) => used.has(`${alias}.${name}`));
    // The files by themselves also have the columns that changed rows were sent without.
    const columns = (source.part === "unchanged" ? table.manifest.columns : table.columns).filter(isUsed);
    const withChangedRows = source.part !== "unchanged" && bucket.bucket === 0;
    return changedRelation(backend.dialect, { ...table, columns }, parts, read, withChangedRows);
  };
  const immutable = [...tables.values()].every(({ manifest }) => manifest.content.kind === "offloaded");
  const { select: printed, shared } = bySlot ? divideResult(select, bySlot, immutable) : { select };
  const quickest = quickestForm(printed, (version) => tableOf(tables, version).rows, backend.dialect);
  const used = fieldsIn(quickest);
  const sql = new Printer(backend.dialect, relation).statement(quickest);
  return {
    sql,
    scans,
    shared,
    types: select.outputs.map(({ type }) => type),
    pruning: [...pruning.values()],
    keepsRows: keepsRows(select),
    rowByRow: rowByRow(quickest, tables),
    filteredRows,
    limit: select.groupBy?.length === 0 ? 1 : select.limit === undefined ? undefined : Number(select.limit),
  };
}
