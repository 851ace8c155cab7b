// Turns a table's changes into patches of its files, so that planning and the backend treat the result as any other table.
import { boundsHolding } from "../../rewrite/cold/changed-values.ts";
import type { ValueColumn } from "../../rewrite/cold/changes.ts";
import { required } from "../../rewrite/postgres/syntax.ts";
import { DUCKDB } from "../../rewrite/print/duckdb.ts";
import type { ColumnBounds } from "../../rewrite/types.ts";
import { textsOf } from "../../rewrite/value-list.ts";
import { type DataFile, type FileSet, type Patch, typesByField } from "../catalog/manifest.ts";
import { readShared, type Shared } from "../planning/protocol.ts";
import { changedRows, exclusion } from "./changed-relation.ts";
import { tablesWithChanges } from "./changed-tables.ts";
import type { ColdTable } from "./cold-tables.ts";

function boundsOf({ type, values }: ValueColumn): ColumnBounds {
  const samples = textsOf(values).filter((text) => text !== null);
  const first = { min: samples[0], max: samples[0], nulls: 0, ascii: true };
  return { ...boundsHolding(type, first, { values, samples }), nulls: values.length - samples.length };
}

interface PatchInput {
  readonly table: Shared<ColdTable>;
  /** In JSON, with all of the table's columns. */
  readonly changes: string;
  /** A digest that stands for those changes. */
  readonly id: string;
}

/** Undefined where a changed value needs a wider type than the files have. */
export function patchedFiles({ table: shared, changes: json, id }: PatchInput): FileSet[] | undefined {
  const table = readShared(shared);
  const { version, columns } = table;
  const changes = required(tablesWithChanges([table], new Map([[version, json]]), DUCKDB).get(version)?.changes);
  if (changes.hasWiderTypes) return undefined;
  const joins = changes.outdated.map((identities) => exclusion(DUCKDB, identities, columns, "outdated__rows").join);
  const antiJoin: Patch = { id, columns, kind: "antiJoin", sql: joins.join("") };
  const patched = (file: DataFile) => (changes.touched.has(file) ? { ...file, patch: antiJoin } : file);
  const sets = table.sets.map(({ types, files }) => ({ types, files: files.map(patched) }));
  if (changes.rows === 0) return sets;
  const added: DataFile = {
    path: "",
    rows: changes.rows,
    bytes: 0,
    sha256: id,
    partition: sets.at(-1)?.files.at(-1)?.partition ?? [],
    bucket: 0,
    bounds: Object.fromEntries(changes.columns.map((column) => [column.field, boundsOf(column)])),
    patch: { id, columns, kind: "rows", sql: changedRows(DUCKDB, changes) },
  };
  return [...sets, { types: typesByField(columns), files: [added] }];
}
