// An ordinary publish keeps some values of rows that have gone, as that is cheaper and does no harm to a query.
import { compareValues } from "../../../../rewrite/values.ts";
import type { Manifest, Offloaded } from "../../../catalog/manifest.ts";
import { setCapture } from "../changes/capture.ts";
import { recordUnchanged } from "../changes/coverage.ts";
import { chooseGrowth } from "../changes/identity.ts";
import { COMPLETE, filterTable } from "../changes/key-filter.ts";
import { type Capture, claimsTable, readCapture } from "../changes/objects.ts";
import { beginRemoval } from "../changes/removal.ts";
import { publishVersion } from "../hybrid/publish.ts";
import { withFilters } from "../hybrid/thaw-views.ts";
import type { Database } from "../session/database.ts";
import { columnOf, describeTable, type Table } from "../source/describe.ts";

/** The triggers' text shows the end of the copied range. This gives a capture with a lower end, if the files allow one. */
async function withLowerEnd(table: Table, manifest: Manifest<Offloaded>): Promise<Capture | undefined> {
  const entry = await readCapture(table.db, table);
  const [kept, growth] = [entry?.definition.growth, await chooseGrowth(table, manifest, manifest.content)];
  if (!entry?.copiedTo || !kept || kept.column !== growth?.column) return undefined;
  const order = compareValues(columnOf(table, growth.column).type, growth.upTo, entry.copiedTo);
  return order !== undefined && order < 0 ? { ...entry.definition, growth } : undefined;
}

/**
 * Takes the keys that no file has any more out of the filters. Filling them from the files alone would add the keys of a
 * family's hot rows, whose writers would then need the connector.
 */
async function withThinnedFilters(db: Database, manifest: Manifest, work: () => Promise<void>): Promise<void> {
  const filters = filterTable(manifest);
  if (!(await db.exists(filters))) return work();
  await db.run(`
    CREATE TABLE pg_temp.earlier (LIKE ${filters} INCLUDING ALL);
    WITH deleted AS (DELETE FROM ${filters} RETURNING *) INSERT INTO pg_temp.earlier TABLE deleted`);
  await withFilters(db, manifest, async () => {
    await db.run(`
      UPDATE ${filters} filled SET prints = ARRAY(
        SELECT unnest(filled.prints)
        INTERSECT SELECT unnest(prints) FROM pg_temp.earlier WHERE filter = filled.filter AND bucket = filled.bucket)
      WHERE bucket <> ${COMPLETE} AND filter IN (SELECT filter FROM pg_temp.earlier WHERE bucket = ${COMPLETE});
      DROP TABLE pg_temp.earlier`);
    await work();
  });
}

export async function publishAfresh(db: Database, manifest: Manifest<Offloaded>): Promise<void> {
  const table = await describeTable(db, manifest);
  // The claims of thawed identities may go only as they do in a reclaim, once every thaw in progress has ended.
  if (manifest.content.identity?.columns.length && (await db.exists(claimsTable(table))))
    await db.transaction(() => beginRemoval(table));
  const lowered = await withLowerEnd(table, manifest);
  await db.transaction(async () => {
    if (lowered) await db.holdOffMaintenance(table.sql);
    await withThinnedFilters(db, manifest, async () => {
      // A table that is read-only again still has the bounds of the CHECK from when it was writable.
      await db.run("DELETE FROM tierline.bounds WHERE table_id = $1", [table.tableId]);
      await publishVersion(db, manifest);
      if (lowered?.growth) {
        await setCapture(table, lowered);
        await recordUnchanged(table, lowered, lowered.growth.upTo);
      }
    });
  });
}
