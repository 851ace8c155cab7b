import type { TableFacts } from "../../../../rewrite/cold/table.ts";
import {
  assumedBounds,
  assumedType,
  coldRowsOf,
  type HybridTable,
  hasEdges,
  type LocalTable,
  type Table,
} from "../../../../rewrite/plan/tables.ts";
import { declaredType } from "../../../../rewrite/plan/types.ts";
import type { Column, SqlType, TableName } from "../../../../rewrite/types.ts";
import { compareValues } from "../../../../rewrite/values.ts";
import type { ColdTable } from "../../../engine/cold-tables.ts";
import type { Engine } from "../../../engine/engine.ts";
import { reclaimedOf, writableOf } from "../../../rdbms/postgres/hybrid/heap-views.ts";
import { edgedColumns } from "../../../rdbms/postgres/hybrid/tier-views.ts";
import { helper, helperName, SCHEMA } from "../../../rdbms/postgres/session/names.ts";
import type { CallerSession } from "../rewriter.ts";
import { isReadableHybrid, type RelationMeaning, tableKey } from "./meanings.ts";
import { readStatistics, type Statistics } from "./statistics.ts";

const TEXT_BYTES: Partial<Record<SqlType["kind"], number>> = {
  boolean: 1,
  integer: 7,
  decimal: 10,
  date: 10,
  uuid: 36,
};
const BIGINT_TEXT_BYTES = 13;
const OTHER_TEXT_BYTES = 26;
/** Long values are stored compressed. */
const COMPRESSION = 8;
const LONG_VALUE_BYTES = 500;

function localTable(
  name: TableName,
  columns: readonly Column[],
  measured: Statistics | undefined,
  rows: number,
  known: Readonly<Record<string, number>> = {},
): LocalTable {
  const perRow = (bytes = 0) => bytes / Math.max(measured?.rows ?? 1, 1);
  const each = <T>(value: (column: Column) => T, key: "name" | "field") =>
    Object.fromEntries(columns.map((column) => [column[key], value(column)]));
  const distinct = ({ name: column, field }: Column) => {
    const count = measured?.columns.get(column)?.distinct ?? known[field] ?? -1;
    return Math.min(count > 0 ? count : -count * rows, rows);
  };
  const width = ({ name: column, type }: Column) => {
    if (type.kind === "integer" && type.bits === 64) return BIGINT_TEXT_BYTES;
    if (type.kind !== "text" && type.kind !== "bytes") return TEXT_BYTES[type.kind] ?? OTHER_TEXT_BYTES;
    const inline = measured?.columns.get(column)?.width ?? perRow(measured?.bytes);
    return (inline > LONG_VALUE_BYTES ? inline * COMPRESSION : inline) + perRow(measured?.toastBytes) * COMPRESSION;
  };
  const bounds = each(({ type }) => assumedBounds(type, rows), "field");
  const facts = { version: `${name.schema}.${name.name}`, columns, rows, bounds, distinct: each(distinct, "field") };
  const statistics = (column: Column) => {
    const quantiles = hasEdges(column) && measured?.columns.get(column.name)?.quantiles;
    const own = { width: width(column), isIndexed: measured?.indexes.leaders.includes(column.name) };
    if (!quantiles) return own;
    return {
      ...own,
      bounds: { min: quantiles[0], max: quantiles.at(-1) },
      spread: { rows: measured.rows, quantiles },
    };
  };
  return { kind: "local", name, facts, statistics: each(statistics, "name"), uniqueKeys: measured?.indexes.uniqueKeys };
}

/** A manifest names a user's type as it was called at the offload, and the type may have been renamed since. */
function withPresentTypes(table: ColdTable, { columns }: RelationMeaning, enums: readonly string[] = []): ColdTable {
  const present = new Map(columns.map(([name, declared]) => [name, declared]));
  const renamed = (column: Column) =>
    column.declared.includes(".")
      ? { ...column, declared: present.get(column.name) ?? column.declared, isEnum: enums.includes(column.name) }
      : column;
  return { ...table, columns: table.columns.map(renamed) };
}

/** Which tier a partner's keys fall in is not known, so they are taken to keep the same share of the hot rows as of the cold. */
function sharingKeys({ facts, statistics }: LocalTable, { name, field, type }: Column, cold: TableFacts) {
  const distinct = { ...facts.distinct, [field]: cold.distinct[field] ?? cold.rows };
  const joinBounds = cold.bounds[field];
  // The source's own statistics may still count the cold rows, or may not have seen a hot one.
  const [min, max] = [joinBounds?.max, statistics[name]?.bounds?.max];
  const isKnown = min !== undefined && max !== undefined && (compareValues(type, max, min) ?? 0) > 0;
  const own = { width: 0, ...statistics[name], bounds: isKnown ? { min, max } : undefined, joinBounds };
  return { facts: { ...facts, distinct }, statistics: { ...statistics, [name]: own } };
}

function hybridTable(name: TableName, table: ColdTable, source: Statistics | undefined): HybridTable {
  // The rules need no list of files, which would be slow to copy to their thread.
  const { manifest, sets: _, ...facts } = table;
  const cold = manifest.content.kind === "offloaded" ? manifest.content.cold : undefined;
  const edged = edgedColumns(facts.columns);
  const key = edged.find((column) => column.name === cold?.boundary?.column);
  // Until they are reclaimed, cold rows are in the source's count too.
  const hotRows = Math.max((source?.rows ?? 0) - (facts.rows - (source?.reclaimed ?? 0)), 1);
  const hot = localTable(
    { schema: SCHEMA, name: helperName(manifest, "hot") },
    facts.columns,
    source,
    hotRows,
    facts.distinct,
  );
  return {
    kind: "hybrid",
    name,
    tableId: manifest.tableId,
    facts,
    hot: { ...hot, hotRowsOf: name, ...(key && sharingKeys(hot, key, facts)) },
    coldView: helper(manifest, "cold"),
    edged: new Set(edged),
    allCold: cold?.all ?? true,
    boundary: key && cold?.boundary && { column: key, below: cold.boundary.below },
    writable: writableOf(manifest, Math.min(source?.reclaimed ?? 0, facts.rows), source?.indexes.leaders),
    reclaimed: source?.reclaimed ? reclaimedOf(manifest, source.indexes) : undefined,
  };
}

/** What the rules may know of each relation whose size is known, by `tableKey`. */
export async function describeTables(
  engine: Engine,
  session: CallerSession,
  relations: readonly RelationMeaning[],
  sql: string,
): Promise<Map<string, Table>> {
  const colds = await Promise.all(relations.map(({ hybrid }) => hybrid && engine.tables.manifest(hybrid.version)));
  const versions = new Set(colds.flatMap((manifest) => manifest?.version ?? []));
  const joins =
    versions.size > 1 ? (await engine.stored.over(versions)).filter(({ shape }) => shape.kind === "join") : [];
  const text = [sql, ...relations.map(({ definition }) => definition)].join(" ").toLowerCase();
  const ids = colds.map((manifest) => manifest?.tableId);
  const measured = await readStatistics(session, relations, ids, text);
  const collation = await engine.catalog.defaultCollation();
  const tables = new Map<string, Table>();
  for (const [index, relation] of relations.entries()) {
    const { schema, name, hybrid } = relation;
    const statistics = measured[index];
    if (hybrid && isReadableHybrid(relation)) {
      const cold = withPresentTypes(await engine.tables.get(hybrid.version), relation, statistics?.enums);
      const storedWith = joins.flatMap(({ versions }) => (versions.includes(cold.version) ? versions : []));
      const table = { ...hybridTable({ schema, name }, cold, statistics), storedWith };
      tables.set(tableKey(relation), table.allCold ? coldRowsOf(table, "all_rows") : table);
    } else if ("rpm".includes(relation.kind) && statistics) {
      const columns = relation.columns.map(([column, declared, collate], at): Column => {
        const type = assumedType(declaredType(declared, collate ?? undefined), collation);
        return { name: column, field: `f${at}`, declared, ...(collate && { collate }), type, nullable: true };
      });
      tables.set(tableKey(relation), localTable({ schema, name }, columns, statistics, Math.max(statistics.rows, 1)));
    }
  }
  return tables;
}
