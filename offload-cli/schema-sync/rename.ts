// Carries new column names into the boundary, the predicates, the file layout, and the joins and summaries.
import type { Derived } from "../../connector/catalog/derived.ts";
import type { Chunk, ColdRows, Layout } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { displayName, displayTable } from "../../rewrite/quote.ts";
import { type Column, sameTable } from "../../rewrite/types.ts";
import { describeDerived, standingOn } from "../derived/upkeep.ts";
import { isDated } from "../tiering/boundary.ts";
import type { Version } from "../tiering/job.ts";
import type { Drift } from "./drift.ts";
import type { Sync } from "./hints.ts";

function changeOf({ version }: Sync, { columns }: Drift, name: string): { old: Column; now: Column } | undefined {
  const old = version.columns.find((column) => column.name === name);
  const now = columns.find(({ field }) => field === old?.field);
  return old && now && { old, now };
}

async function renameRows(sync: Sync, drift: Drift, { all, boundary, predicates }: ColdRows): Promise<ColdRows> {
  const { shown, source, migration } = sync;
  const deciding = (name: string) => {
    const change = changeOf(sync, drift, name);
    if (change && change.old.collate === change.now.collate && migration.widening(change.old, change.now))
      return change;
    throw new UserError(
      `Column ${displayName(name)} decides which rows of ${shown} are cold, so it can only be renamed or widened`,
      "Put it back as it was, or get the cold rows with tierline export",
    );
  };
  const renamed = [];
  for (const predicate of predicates)
    renamed.push(await migration.renameIn(predicate, (name) => deciding(name).now.name));
  if (!boundary) return { all, predicates: renamed };
  const { old, now } = deciding(boundary.column);
  const below = old.type.kind === now.type.kind ? boundary.below : await source.keys.read(now.name, boundary.below);
  return { all, boundary: { column: now.name, below }, predicates: renamed };
}

/** A column leaves the layout if it has gone, or is now of a kind that its granularity does not suit. */
function renameLayout(sync: Sync, drift: Drift, { partitionBy, sortBy, hash }: Layout): Layout {
  const family = ({ type }: Column) => (isDated(type) ? "date" : type.kind === "integer" ? "decimal" : type.kind);
  const kept = (name: string) => {
    const change = changeOf(sync, drift, name);
    return change && family(change.old) === family(change.now) ? [change.now.name] : [];
  };
  const [hashed] = hash ? kept(hash.column) : [];
  return {
    partitionBy: partitionBy.flatMap((partition) => kept(partition.column).map((column) => ({ ...partition, column }))),
    sortBy: sortBy.flatMap(kept),
    ...(hash && hashed && { hash: { ...hash, column: hashed } }),
  };
}

/** The version with the new columns, whose chunks still have their old files. */
export async function renameVersion(sync: Sync, drift: Drift): Promise<Version> {
  const { content } = sync.version;
  const rows = (cold: ColdRows) => renameRows(sync, drift, cold);
  const renameChunk = async (chunk: Chunk) => ({
    ...chunk,
    rows: await rows(chunk.rows),
    except: await rows(chunk.except),
  });
  const chunks = [];
  for (const chunk of content.chunks) chunks.push(await renameChunk(chunk));
  return {
    ...sync.version,
    columns: drift.columns,
    content: {
      ...content,
      cold: await rows(content.cold),
      layout: renameLayout(sync, drift, content.layout),
      chunks,
      ...(content.hotCopy && { hotCopy: await renameChunk(content.hotCopy) }),
    },
  };
}

/** A join's columns and a summary's measures keep the names that they were given. */
async function renameDefinition(sync: Sync, { names }: Drift, derived: Derived): Promise<Derived> {
  const rename = (name: string) => {
    // Where DDL is not atomic, a killed run may have renamed this definition's columns already.
    const now =
      names.get(name) ?? (sync.migration.names ? undefined : [...names.values()].find((known) => known === name));
    if (now !== undefined) return now;
    throw new UserError(
      `Column ${displayName(name)} was dropped, and ${describeDerived(sync.rdbms.names, derived)} uses it`,
      `Drop that with tierline recall -t ${displayTable(derived.name)} -x`,
    );
  };
  const { definition } = derived;
  if (definition.kind === "summary") {
    const measures = definition.measures.map((one) => (one.column ? { ...one, column: rename(one.column) } : one));
    return { ...derived, definition: { ...definition, dimensions: definition.dimensions.map(rename), measures } };
  }
  const own = definition.tables.filter(({ table }) => sameTable(table, sync.table)).map(({ alias }) => alias);
  const inOwn = <T extends { alias: string; column: string }>(one: T): T =>
    own.includes(one.alias) ? { ...one, column: rename(one.column) } : one;
  const tables = [];
  for (const table of definition.tables) {
    const filter = table.filter && own.includes(table.alias) && (await sync.migration.renameIn(table.filter, rename));
    tables.push({ ...table, on: table.on.map(([a, b]) => [inOwn(a), inOwn(b)] as const), ...(filter && { filter }) });
  }
  return { ...derived, definition: { ...definition, tables, columns: definition.columns.map(inOwn) } };
}

export async function renameDerived(sync: Sync, drift: Drift): Promise<Derived[]> {
  const renamed = [];
  for (const derived of await standingOn(sync)) renamed.push(await renameDefinition(sync, drift, derived));
  return renamed;
}
