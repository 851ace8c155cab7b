import { UserError } from "../../../errors.ts";
import type { Database } from "../session/database.ts";

/**
 * The transactions here that may not see the rows that recall brought back, and the replicas that report one. Recall's
 * last transaction wrote the youngest entry in the ledger.
 */
const BEHIND = `
  SELECT concat_ws(' ', pid, (SELECT virtualxid FROM pg_locks
                              WHERE pid = session.pid AND virtualxid = virtualtransaction AND datname IS NOT NULL))
  FROM (SELECT pid, datname, backend_xmin FROM pg_stat_activity
        WHERE (datname = current_database() OR datname IS NULL) AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
        UNION ALL SELECT active_pid, NULL, xmin FROM pg_replication_slots WHERE active AND slot_type = 'physical') session
  WHERE age(backend_xmin) >= (SELECT min(age(xmin)) FROM tierline.reclaimed WHERE table_id = $1)`;

/**
 * A replica that is not streaming, or has no hot_standby_feedback, reports nothing. But it replays the removal of a dead
 * row only once its older transactions have ended, or it has failed them with a serialization error.
 */
async function fenceReplicas(db: Database, tableId: string): Promise<void> {
  const reclaimed = "EXISTS (SELECT FROM tierline.reclaimed WHERE table_id = $1)";
  if (!(await db.holds(`${reclaimed} AND current_setting('wal_level') <> 'minimal'`, [tableId]))) return;
  const fence = `tierline.fence_${tableId}`;
  await db.run(`DROP TABLE IF EXISTS ${fence}; CREATE TABLE ${fence} AS SELECT 1`);
  await db.run(`DELETE FROM ${fence}`);
  const isRemoved = () => db.run(`VACUUM ${fence}`).then(() => db.holds("pg_relation_size($1) = 0", [fence]));
  const removed = await db.locks.until(isRemoved);
  await db.run(`DROP TABLE ${fence}`);
  if (removed) return;
  throw new UserError(
    "The rows are back, but an old transaction or replication slot keeps replicas from being told",
    "Let it end (see pg_stat_activity and pg_replication_slots), and run the command again",
  );
}

/** Without the hybrid view, nothing would tell a transaction from before the recall that it sees only some rows. */
export async function outwaitOldSnapshots(db: Database, tableId: string): Promise<void> {
  let behind: string[] | undefined;
  const haveEnded = async () => {
    // A transaction that begins later sees the rows, though one in another database may make its xmin look old.
    behind = (await db.texts(BEHIND, [tableId])).filter((transaction) => behind?.includes(transaction) ?? true);
    return behind.length === 0;
  };
  if (await db.locks.until(haveEnded)) return fenceReplicas(db, tableId);
  throw new UserError(
    `The rows are back, but a transaction of process ${behind?.[0]?.split(" ")[0]} cannot see them and needs the hybrid view`,
    "Let it end (see pg_stat_activity), and run the command again",
  );
}
