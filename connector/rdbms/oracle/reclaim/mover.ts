import { displayTable } from "../../../../rewrite/quote.ts";
import { UserError } from "../../../errors.ts";
import type { Checksum } from "../../../rows/checksum.ts";
import type { Mover } from "../../reclaim.ts";
import { LOCK_WAIT_SECONDS } from "../session/database.ts";
import type { Table } from "../source/describe.ts";
import { MOVING, recordObjects } from "../source/guard.ts";
import { dataObjects } from "../source/partitions.ts";
import { checksumRows, insertRows } from "../source/rows.ts";
import { releaseStatements, segmentSql, sliceReading } from "./segments.ts";

// The checksums of reclaimed rows. TRUNCATE commits by itself, so a checksum cannot be recorded in its transaction. It
// is written beforehand as `pending`, and counts once the truncated data objects are gone from the dictionary.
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

function moverOn(table: Table, tableId: string): Mover {
  const { db } = table;
  const { session } = db;
  const shown = displayTable(table.name);
  /** Each chunk's reclaimed checksum when the transaction began, and now. */
  const entries = new Map<string, { before: Checksum | undefined; after: Checksum }>();
  let frozen: string[] = [];
  return {
    async delete(slice, columns) {
      const reading = sliceReading(table, slice);
      const locking = { ...reading, from: `${reading.from} FOR UPDATE WAIT ${LOCK_WAIT_SECONDS}` };
      const checksum = await checksumRows(locking, columns);
      if ((await session.execute(`DELETE FROM ${reading.from}`)) === checksum.rows) return checksum;
      throw new UserError(`Rows came into ${shown} past the guard, and none was removed`, "Run tierline validate");
    },
    async freeze({ name }) {
      await session.execute(`LOCK TABLE ${segmentSql(table, name)} IN SHARE MODE WAIT ${LOCK_WAIT_SECONDS}`);
      frozen = (await dataObjects(table)).filter(({ piece }) => piece === name.name).map(({ id }) => id);
      return Number(await db.texts(`SELECT COUNT(*) FROM ${segmentSql(table, name)}`));
    },
    async release(segment) {
      for (const [id, { before, after }] of entries) {
        const pending = { reclaimed: after, objects: frozen };
        await recordReclaimed(table, tableId, id, { reclaimed: before, pending });
      }
      // The commit releases the lock. Until the TRUNCATE, only the guard keeps the segment as it was verified.
      await session.execute("COMMIT");
      await db.run(releaseStatements(table, segment));
      for (const [id, { after }] of entries) await recordReclaimed(table, tableId, id, { reclaimed: after });
      await recordObjects(table);
    },
    insert: (columns, batches) => insertRows(session, { table: table.sql, virtual: table.virtual }, columns, batches),
    async record(id, after) {
      entries.set(id, { before: entries.has(id) ? entries.get(id)?.before : await readReclaimed(table, id), after });
      await recordReclaimed(table, tableId, id, { reclaimed: after });
    },
  };
}

export async function move(table: Table, tableId: string, work: (mover: Mover) => Promise<void>): Promise<void> {
  const { session, locks } = table.db;
  const announce = (info: string) => session.execute(`BEGIN DBMS_APPLICATION_INFO.SET_CLIENT_INFO('${info}'); END;`);
  await announce(MOVING);
  try {
    await locks.retry(
      () => work(moverOn(table, tableId)).then(() => session.execute("COMMIT")),
      () => session.execute("ROLLBACK"),
    );
  } finally {
    await announce("").catch(() => {});
  }
}
