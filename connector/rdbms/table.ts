// A source table, with a part for each job that a command may do on it.
import type { Collation, Column, TableName } from "../../rewrite/types.ts";
import type { Manifest } from "../catalog/manifest.ts";
import type { Batch } from "../rows/batch.ts";
import type { Checksum } from "../rows/checksum.ts";
import type { Reclaimer } from "./reclaim.ts";
import type { Migration } from "./schema-change.ts";
import type { Guard, SourceReader } from "./source.ts";

/** How much a table holds, and how much reclaim has removed. */
export interface Holdings {
  /** What it holds now. Its rows may be estimated, unless `exact`. */
  size(exact?: boolean): Promise<{ rows: number; bytes: number }>;
  /** The checksum of the chunk's rows that reclaim has removed, if it has removed any. */
  reclaimed(chunkId: string): Promise<Checksum | undefined>;
  /** Where a type can be renamed: the version, with the names that its types have now. */
  withPresentTypeNames?(manifest: Manifest): Promise<Manifest>;
}

/** A table that is offloaded or could be. */
export interface Source extends SourceReader, Holdings {
  readonly guard: Guard;
  readonly reclaimer: Reclaimer;
  /** It may be absent until the table is offloaded. */
  readonly migration?: Migration | undefined;
}

export interface Sources {
  /** Fails for a table that cannot be offloaded. It changes nothing. */
  open(table: TableName, tableId: string): Promise<Source>;
  /** The same, with no more work than it takes to say how much the table holds. */
  holdings(table: TableName, tableId: string): Promise<Holdings>;
  /** Sums the backend's rows so that the result compares with a checksum of source rows. */
  checksum(batches: AsyncIterable<Batch>, columns: readonly Column[]): Promise<Checksum>;
  /** How text compares where no column says otherwise. */
  defaultCollation(): Promise<Collation>;
}
