// Which database may change a catalog's files. A clone has the same catalog, and must only read them.
import { hostname } from "node:os";
import { UserError } from "../errors.ts";
import { requireRdbmsUrl, type Settings } from "../settings.ts";
import type { DataFolder } from "./data-folder.ts";

const FOLDER = "owners";

export interface Identity {
  /** Made by the install, so every copy of the database has the same. */
  readonly catalog: string;
  /** Differs in a copy, as far as the server can tell. */
  readonly database: string;
}

/** A physical copy of a database differs from it in nothing but its address. */
export function describeDatabase(settings: Settings, { database }: Identity): string {
  const [, host = "", port = ""] = /^\w+:\/\/(?:[^/]*@)?(\[.*?\]|[^:/?]*)(:\d+)?/.exec(requireRdbmsUrl(settings)) ?? [];
  const local = /^(localhost|127\.[\d.]+|\[::1\]|%2f.*|)$/i.test(host);
  return `${database} at ${local ? hostname() : host}${port}`;
}

/** Where a backend keeps rows of its own, which a copy of the folder does not copy. */
export function describeWarehouse({ backend, environment }: Settings): string | undefined {
  const { OFFLOAD_BIGQUERY_DATASET: dataset, OFFLOAD_SNOWFLAKE_SCHEMA: schema } = environment;
  if (backend === "bigquery") return `the BigQuery dataset ${dataset}`;
  // An account has several names, and a schema several spellings. Taking two places for one is the safe mistake.
  return backend === "snowflake" ? `the Snowflake schema ${schema?.replace(/["\s]/g, "").toUpperCase()}` : undefined;
}

interface Ownership {
  readonly owner?: string;
  readonly warehouse?: string;
}

export async function readOwnership(folder: DataFolder, { catalog }: Identity): Promise<Ownership> {
  return (await folder.readRecord<Ownership>(FOLDER, catalog)) ?? {};
}

export async function writeOwner(folder: DataFolder, settings: Settings, identity: Identity): Promise<void> {
  const before = await readOwnership(folder, identity);
  const [owner, warehouse = before.warehouse] = [describeDatabase(settings, identity), describeWarehouse(settings)];
  if (owner !== before.owner || warehouse !== before.warehouse)
    await folder.writeRecord(FOLDER, identity.catalog, { owner, warehouse });
}

/** Fails in a copy of the database that owns the files. Says whether any does. */
export async function checkOwner(folder: DataFolder, settings: Settings, identity: Identity): Promise<boolean> {
  const [{ owner }, self] = [await readOwnership(folder, identity), describeDatabase(settings, identity)];
  if (owner === undefined || owner === self) return owner !== undefined;
  throw new UserError(
    `The files in ${folder.root} belong to ${owner}, and this is ${self}`,
    "If this one has replaced it, run tierline adopt -x; a clone must first get its own copy of the folder",
  );
}
