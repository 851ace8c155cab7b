import { UserError } from "../../../errors.ts";
import type { Database } from "../session/database.ts";

/**
 * Lists the transactions that may not see the recalled rows, and the replicas that report such a transaction. The
 * youngest of the reclaimed checksums dates the recall, because its last transaction wrote that one.
 */
const BEHIND = `
  SELECT concat_ws(' ', pid, (SELECT virtualxid FROM pg_locks
                              WHERE pid = session.pid AND virtualxid = virtualtransaction AND datname IS NOT NULL))
  FROM (SELECT pid, datname, backend_xmin FROM pg_stat_activity
        WHERE (datname = current_database() OR datname IS NULL) AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
        UNION ALL SELECT active_pid, NULL, xmin FROM pg_replication_slots WHERE active AND slot_type = 'physical') session
  WHERE age(backend_xmin) >= (SELECT min(age(xmin)) FROM tierline.reclaimed WHERE table_id = $1)`;

/**
 * Protects old transactions on replicas that report none, as without streaming or hot_standby_feedback. A replica
 * replays the vacuuming of a dead row only once its older transactions have ended or been cancelled, so this deletes
 * and vacuums one row before the hybrid view is dropped.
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

/** Waits for transactions from before a recall. Once the hybrid view is gone, they would silently miss rows. */
export async function outwaitOldSnapshots(db: Database, tableId: string): Promise<void> {
  let behind: string[] | undefined;
  const haveEnded = async () => {
    // Later transactions see the rows and are ignored, even if one in another database makes their xmin look old.
    behind = (await db.texts(BEHIND, [tableId])).filter((transaction) => behind?.includes(transaction) ?? true);
    return behind.length === 0;
  };
  if (await db.locks.until(haveEnded)) return fenceReplicas(db, tableId);
  throw new UserError(
    `The rows are back, but a transaction of process ${behind?.[0]?.split(" ")[0]} cannot see them and needs the hybrid view`,
    "Let it end (see pg_stat_activity), and run the command again",
  );
}
