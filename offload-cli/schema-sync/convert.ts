// Gives one chunk the new columns. Its ledger entry is made under a new id, so nothing is in force before the switch.
import { newId } from "../../connector/catalog/data-folder.ts";
import type { Chunk } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import type { Checksum } from "../../connector/rows/checksum.ts";
import { subtractChecksums } from "../../connector/rows/checksum.ts";
import { displayName } from "../../rewrite/quote.ts";
import type { Column } from "../../rewrite/types.ts";
import type { Progress } from "../steps.ts";
import { readFiles, reclaimedOf, storedColumns, summedAs } from "../tiering/chunks.ts";
import { type Copy, copyChunk } from "../tiering/copy-chunk.ts";
import type { Version } from "../tiering/job.ts";
import { describeChunk } from "../tiering/wording.ts";
import type { Drift } from "./drift.ts";
import type { Sync } from "./hints.ts";

const READERS = 2;

function mismatch(chunk: Chunk, difference: string): UserError {
  return new UserError(
    `In ${describeChunk(chunk)}, the source has ${difference} than the cold rows would get`,
    "Give the migration's own expression with --using 'column=expression', or undo the change",
  );
}

/** A checksum over other columns can be compared only column by column. */
function compare(chunk: Chunk, found: Checksum, expected: Checksum, columns: readonly Column[]): void {
  if (found.rows !== expected.rows) throw mismatch(chunk, "another number of rows");
  const other = columns.filter(({ field }) => found.columns[field] !== expected.columns[field]);
  if (other.length > 0)
    throw mismatch(chunk, `other values in ${other.map(({ name }) => displayName(name)).join(", ")}`);
}

/** What the source no longer has of a chunk. */
const missingOf = async ({ source }: Sync, columns: readonly Column[], chunk: Chunk): Promise<Checksum> =>
  subtractChecksums(chunk.checksum, await source.checksum({ selection: chunk }, storedColumns(columns, chunk)));

const record = async ({ source }: Sync, { id }: Chunk, reclaimed: Checksum): Promise<void> =>
  reclaimed.rows > 0 ? source.reclaimer.move((mover) => mover.record(id, reclaimed)) : undefined;

/** Keeps the files. They are summed anew if a column has gone, since one sum is over whole rows. */
export async function keepFiles(sync: Sync, { columns, work }: Drift, old: Chunk): Promise<Copy> {
  const { job, source } = sync;
  const stored = storedColumns(columns, old);
  const remaining = <T>(byField: Readonly<Record<string, T>>) =>
    Object.fromEntries(Object.entries(byField).filter(([field]) => columns.some((column) => column.field === field)));
  const chunk = {
    ...old,
    id: newId(),
    types: remaining(old.types),
    files: old.files.map((file) => ({ ...file, bounds: remaining(file.bounds) })),
    checksum: work === "sum" ? await job.rdbms.sources.checksum(readFiles(job, stored, [old]), stored) : old.checksum,
  };
  const missing = await missingOf(sync, columns, chunk);
  compare(old, missing, await reclaimedOf(source, columns, old), columns);
  await record(sync, chunk, missing);
  return { chunk, discard: async () => {} };
}

export const copyFromSource = (
  { job, source }: Sync,
  version: Version,
  { rows, except }: Chunk,
  progress: Progress,
) => {
  const selection = { rows, except };
  return copyChunk(
    job,
    source,
    { version, selection, openSnapshot: () => source.snapshot(selection, READERS) },
    progress,
  );
};

async function copyConverted(sync: Sync, drift: Drift, draft: Version, old: Chunk, progress: Progress): Promise<Copy> {
  const { job, source, migration, version } = sync;
  const selection = { rows: old.rows, except: old.except };
  const earlier = version.columns.flatMap((column) => {
    const name = drift.names.get(column.name);
    return name === undefined ? [] : { ...column, name, nameInVersion: column.name };
  });
  const stage = await migration.convert(earlier, readFiles(job, earlier, [old]), drift.values);
  try {
    if (!(await stage.holdsSourceRows(selection))) throw mismatch(old, "other values");
    return await copyChunk(
      job,
      source,
      { version: draft, selection, openSnapshot: () => stage.snapshot(selection) },
      progress,
    );
  } finally {
    await stage.close();
  }
}

/** Writes new files: from the source where it has all the rows, else from the old files, converted by the RDBMS. */
export async function rewriteFiles(
  sync: Sync,
  drift: Drift,
  draft: Version,
  old: Chunk,
  progress: Progress,
): Promise<Copy> {
  const reclaimed = await reclaimedOf(sync.source, draft.columns, old);
  // Where other chunks must be converted, this one proves that they are converted as the source was.
  const converting = reclaimed.rows > 0 || (sync.reclaimed && drift.converted.length > 0);
  const copy = await (converting
    ? copyConverted(sync, drift, draft, old, progress)
    : copyFromSource(sync, draft, old, progress));
  try {
    const { chunk } = copy;
    const unchanged = draft.columns.filter(
      ({ field }) => !drift.converted.includes(field) && summedAs(old.types[field]) === summedAs(chunk.types[field]),
    );
    compare(old, chunk.checksum, old.checksum, unchanged);
    const missing = converting ? await missingOf(sync, draft.columns, chunk) : reclaimed;
    compare(old, missing, reclaimed, []);
    await record(sync, chunk, missing);
    return copy;
  } catch (error) {
    await copy.discard();
    throw error;
  }
}
