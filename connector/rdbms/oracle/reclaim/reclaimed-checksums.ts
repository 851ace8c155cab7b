// The checksums of reclaimed rows. TRUNCATE commits by itself, so a checksum cannot be recorded in its transaction. It
// is written beforehand as `pending`, and counts once the truncated data objects are gone from the dictionary.
import type { Checksum } from "../../../rows/checksum.ts";
import type { Table } from "../source/describe.ts";
import { dataObjects } from "../source/partitions.ts";

interface Entry {
  readonly reclaimed?: Checksum | undefined;
  readonly pending?: { readonly reclaimed: Checksum; readonly objects: readonly string[] };
}

export async function readReclaimed(table: Table, chunkId: string): Promise<Checksum | undefined> {
  const [text = "{}"] = await table.db.texts("SELECT entry FROM reclaim_ledger WHERE chunk_id = :id", { id: chunkId });
  const { reclaimed, pending } = JSON.parse(text) as Entry;
  if (!pending) return reclaimed;
  const now = new Set((await dataObjects(table)).map(({ id }) => id));
  return pending.objects.every((id) => now.has(id)) ? reclaimed : pending.reclaimed;
}

/** Writes the entry in the caller's transaction, without committing. */
export async function recordReclaimed({ db }: Table, tableId: string, chunkId: string, entry: Entry): Promise<void> {
  await db.session.execute("DELETE FROM reclaim_ledger WHERE chunk_id = :id", { id: chunkId });
  const binds = { id: chunkId, table_id: tableId, entry: JSON.stringify(entry) };
  await db.session.execute("INSERT INTO reclaim_ledger VALUES (:id, :table_id, :entry)", binds);
}
