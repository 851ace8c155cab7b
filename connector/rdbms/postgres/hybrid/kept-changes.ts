// The connector may keep a table's marked rows as one of its own snapshots saw them. Every write to such a row leaves a
// new mark, so they are right for any snapshot that sees all of the same marks, except where it sees a further one.
import { markedRowsSql } from "../../../../rewrite/emit/changes.ts";
import { required } from "../../../../rewrite/postgres/syntax.ts";
import { quoteText } from "../../../../rewrite/quote.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import { ASK_FOR_KEPT, type MarkedRows } from "../../hybrid.ts";
import { type Capture, marksTable, ofCapture } from "../changes/objects.ts";
import { createFunction, plpgsql } from "../changes/routines.ts";
import type { Database } from "../session/database.ts";
import { helper, type Owner } from "../session/names.ts";
import { writableOf } from "./heap-views.ts";

/** Fewer marks take less time to send than the connector takes to answer. */
const FEWEST_KEPT_MARKS = 100;

/** After a crash or a failover, lost marks' numbers are given out again. A crash resets the statistics, even if the postmaster survives. */
const SERVER_RUN =
  "extract(epoch FROM pg_postmaster_start_time()), extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time())";

/**
 * SQL for a text that differs wherever the same marks may stand for other rows. The capture's row is part of it, as it
 * says which rows are new. It is null while a partition is not on record, since that can bring or take rows without a mark.
 */
const epochOf = (owner: Owner): string =>
  ofCapture(owner, `CASE tierline.coverage(table_id) WHEN 'exact' THEN concat_ws('/', ${SERVER_RUN}, xmin) END`);

/** One statement reads it all, and so one snapshot. */
export async function readMarkedRows(db: Database, manifest: Manifest, bytes: number): Promise<MarkedRows | undefined> {
  const writable = required(writableOf(manifest));
  const query = `
    SELECT * FROM (
      SELECT ${epochOf(manifest)} AS epoch, marks, numbers, ${markedRowsSql(writable, manifest.columns, bytes)} AS changes
      FROM ${helper(manifest, "cold")},
           (SELECT count(*), range_agg(int8range(number, number + 1))::text FROM ${marksTable(manifest)}) seen (marks, numbers)
      WHERE version = $1 AND NOT swamped OFFSET 0) read
    WHERE read IS NOT NULL`;
  let read: MarkedRows | undefined;
  await db.ifUncontended(async () => {
    // The lock comes before the snapshot, to which a partition that is rewritten in between would look empty.
    await db.run(`LOCK TABLE ${writable.kept.older} IN ACCESS SHARE MODE`);
    [read] = await db.select<MarkedRows>(query, [manifest.version]);
  });
  return read;
}

/**
 * The function gives a row if the connector keeps changes whose marks are all in the caller's snapshot: their `key`, the
 * `numbers` of their marks, and how many `later` marks there are, which is null if there is no new row to send either.
 */
export function createKeptFunction(db: Database, owner: Owner, { growth }: Capture): Promise<void> {
  const marks = marksTable(owner);
  const hasNewRows = growth
    ? `EXISTS (SELECT FROM (SELECT FROM ${helper(owner, "new")} ORDER BY value LIMIT 1) first)`
    : "false";
  const body = plpgsql(
    `IF NOT EXISTS (SELECT FROM ${marks} OFFSET ${FEWEST_KEPT_MARKS - 1}) THEN RETURN; END IF;
     offer := string_to_array((SELECT c1 FROM tierline.fragment_8 WHERE request = question AND estimate = '1'), ' ');
     IF (offer[2] = ${epochOf(owner)}) IS NOT TRUE THEN RETURN; END IF;
     key := offer[1];
     numbers := offer[4];
     SELECT count(*) FILTER (WHERE number <@ numbers), count(*) INTO shared, visible FROM ${marks};
     IF shared <> offer[3]::bigint THEN RETURN; END IF;
     IF visible > shared OR ${hasNewRows} THEN later := visible - shared; END IF;
     RETURN NEXT;`,
    `question text := ${quoteText(ASK_FOR_KEPT)} || permit; offer text[]; shared bigint; visible bigint;`,
  );
  return createFunction(
    db,
    `${helper(owner, "offer")}(text)`,
    `RETURNS TABLE (key text, numbers int8multirange, later bigint) STABLE PARALLEL RESTRICTED SECURITY DEFINER
     SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
     SET max_parallel_workers_per_gather = 0 ${body}`,
    "PUBLIC",
    ["permit text"],
  );
}
