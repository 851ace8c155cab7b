// Views and triggers follow a rename of the heap by themselves. So a change of names, which holds up every client, makes
// again only what has the heap's name in its text, and what belongs to the view with the table's own name.
import type { Manifest } from "../../../catalog/manifest.ts";
import { findEntry } from "../catalog/catalog.ts";
import { checkLineage, readLineage } from "../catalog/shape.ts";
import { triggersMatch } from "../changes/capture.ts";
import { readCapture } from "../changes/objects.ts";
import { describeChangedRows } from "../hybrid/change-views.ts";
import { WHOLE_VIEW } from "../hybrid/own-view.ts";
import { publishVersion } from "../hybrid/publish.ts";
import { THAW_VIEWS, withFilters } from "../hybrid/thaw-views.ts";
import { VIEW_COPIES } from "../hybrid/view-copies.ts";
import type { Database } from "../session/database.ts";
import { heapOf, withHeap } from "../session/heap.ts";
import { describeTable } from "../source/describe.ts";
import { withPresentTypeNames } from "../types/renamed.ts";

/** Policies are copied under new names by each publish, so a table that has them needs a whole one. */
async function isServedAsItIs(db: Database, manifest: Manifest): Promise<boolean> {
  const { content, table, version } = manifest;
  return (
    content.kind === "offloaded" &&
    (await findEntry(db, table))?.version === version &&
    (await readLineage(db, manifest))?.views === "serving" &&
    (await triggersMatch(db, manifest, content)) &&
    !(await db.holds("relrowsecurity FROM pg_class WHERE oid = $1::regclass", [await heapOf(db, table)]))
  );
}

export type Renaming = (republish: () => Promise<void>) => Promise<void>;

/**
 * Does what needs no lock, and then runs `change`, within the caller's transaction. That gets the function that publishes
 * the version again once the heap has its new name.
 */
export async function republishing(db: Database, written: Manifest, change: Renaming): Promise<void> {
  const manifest = await withPresentTypeNames(db, written);
  if (!(await isServedAsItIs(db, manifest))) return change(() => publishVersion(db, written));
  const capture = (await readCapture(db, manifest))?.definition;
  const changed = capture && (await describeChangedRows(await describeTable(db, manifest), capture));
  const republish = async () => {
    await checkLineage(db, manifest);
    const published = { ...(await withHeap(db, manifest)), changed };
    for (const attachment of [WHOLE_VIEW, THAW_VIEWS, VIEW_COPIES]) await attachment.publish(db, published);
  };
  await withFilters(db, manifest, () => change(republish));
}
