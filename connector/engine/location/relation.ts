// The rows that a location file names: one table's cold rows, or a join of several tables'.

import type { Expr, Source } from "../../../rewrite/backend-tree.ts";
import { tableColumn } from "../../../rewrite/cold/table.ts";
import { findColumn } from "../../../rewrite/find-column.ts";
import type { ReadableColumn } from "../../../rewrite/oracle/value.ts";
import type { Column, ColumnBounds, TableName } from "../../../rewrite/types.ts";
import type { Manifest } from "../../catalog/manifest.ts";
import { noSuchColumn } from "../../catalog/named-column.ts";
import type { ColdTable } from "../cold-tables.ts";

export interface RelationColumn extends Column, ReadableColumn {
  readonly bounds: ColumnBounds | undefined;
}

export interface Relation {
  readonly name: TableName;
  readonly rdbms: Manifest["rdbms"];
  readonly columns: readonly RelationColumn[];
  readonly from: Source;
  readonly where: readonly Expr[];
  readonly tables: readonly ColdTable[];
  /** The alias of the table that buckets divide. A right or full join has none. */
  readonly divided: string | undefined;
}

export function tableRelation(table: ColdTable, alias = "t"): Relation {
  const { manifest, version } = table;
  const neverEmpty = manifest.rdbms === "oracle" && manifest.content.kind === "offloaded";
  const columns = table.columns.map((column) => {
    const bounds = table.bounds[column.field];
    const mayBeEmpty = !neverEmpty && ["text", "bytes", "verbatim"].includes(column.type.kind) && !bounds?.min;
    return { ...column, expr: tableColumn(alias, table, column), bounds, mayBeEmpty };
  });
  const from = { kind: "table", alias, version } as const;
  return { name: manifest.table, rdbms: manifest.rdbms, columns, from, where: [], tables: [table], divided: alias };
}

export function columnNamed({ name, columns }: Relation, wanted: string): RelationColumn {
  const found = findColumn(columns, wanted);
  if (found) return found;
  throw noSuchColumn(name, columns, wanted);
}
