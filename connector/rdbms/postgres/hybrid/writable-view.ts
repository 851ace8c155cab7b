// The hybrid view of a writable table: the files' rows that are not marked, and the source's rows that are hot, marked or
// new. A fold changes no view, so the version and the marks are read in the caller's snapshot.

import { displayTable, quoteName, quoteText } from "../../../../rewrite/quote.ts";
import type { ColdRows, Offloaded, RowIdentity } from "../../../catalog/manifest.ts";
import { PENDING } from "../changes/change-set.ts";
import { fromMarks, isMarked, MARK, type MarkFilter, markColumns } from "../changes/objects.ts";
import { coldCondition, hotCondition } from "../session/conditions.ts";
import type { ChangedRows } from "../session/heap.ts";
import type { Owner } from "../session/names.ts";
import { versionedKeyCondition } from "../session/request-keys.ts";
import { pendingOf } from "./change-views.ts";

export const WRITABLE_VIEW_FUNCTIONS = `
  -- IMMUTABLE, so that the planner has a version by the time it asks the connector for an estimate. No row depends on it.
  CREATE OR REPLACE FUNCTION tierline.planned_version(wanted text) RETURNS refcursor
  LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
  BEGIN
    RETURN coalesce((SELECT version FROM tierline.hybrid_tables WHERE id OPERATOR(pg_catalog.=) wanted), '');
  END $$;

  -- postgres_fdw cannot send this function, so a condition within it stays out of the connector's estimates.
  CREATE OR REPLACE FUNCTION tierline.locally(condition boolean) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
  BEGIN
    RETURN condition;
  END $$;

  CREATE OR REPLACE FUNCTION tierline.array_text(value anyarray) RETURNS text LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
  SET search_path = pg_catalog, pg_temp SET DateStyle = 'ISO' SET TimeZone = 'UTC' SET bytea_output = 'hex' AS $$
  BEGIN
    RETURN value::text;
  END $$;

  -- A subquery in its place would be planned for every statement, even where the planner then skips its branch.
  CREATE OR REPLACE FUNCTION tierline.is_truncated(wanted text) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
  DECLARE marks name := (SELECT tierline.helper_name(table_name, id, 'written') FROM tierline.tables WHERE id = wanted); result boolean;
  BEGIN
    IF marks IS NULL THEN RETURN false; END IF;
    EXECUTE format($query$SELECT EXISTS (SELECT FROM tierline.%I WHERE kind = ${MARK.truncated})$query$, marks) INTO result;
    RETURN result;
  END $$;

  GRANT EXECUTE ON FUNCTION tierline.is_truncated, tierline.planned_version, tierline.locally, tierline.array_text TO PUBLIC`;

export function marksParameter(owner: Owner, identity: RowIdentity, which: MarkFilter): string {
  const names = markColumns(identity);
  if (names.length === 0) return "(SELECT NULL::refcursor[])";
  return `(SELECT ARRAY[${names.map((name) => `tierline.array_text(array_agg(${name}))`).join(", ")}]::refcursor[]
           FROM (SELECT DISTINCT ${names.join(", ")} ${fromMarks(owner, which)}) marked HAVING count(*) > 0)`;
}

const isTruncated = ({ tableId }: Owner): string => `tierline.is_truncated(${quoteText(tableId)})`;

/** The conditions under which a row of the foreign table is a reclaimed row that still counts. */
export const isFrozen = (owner: Owner, identity: RowIdentity, reclaimed: ColdRows, ctid: string): string =>
  `(${coldCondition(reclaimed)}) AND NOT ${isTruncated(owner)}
   AND ${versionedKeyCondition(owner, ctid, marksParameter(owner, identity, "reclaimed"))}`;

/** The conditions under which a row of the source table counts, once rows are reclaimed. */
export function isKept(owner: Owner, identity: RowIdentity, reclaimed: ColdRows, { isNew }: ChangedRows): string {
  const kept = [hotCondition(reclaimed), isNew, isMarked(owner, identity, "reclaimed")];
  const refuseGap = `tierline.refuse_gap(${quoteText(owner.tableId)}, ${quoteText(displayTable(owner.table))})`;
  return `(${kept.join(") OR (")}) OR (SELECT ${isTruncated(owner)} OR ${refuseGap})`;
}

/** A subquery under an OR is never joined, so the marks reach the index as an array. */
function isFoundByMark(owner: Owner, identity: RowIdentity, { isIndexed }: ChangedRows): string {
  const [first, second] = identity.columns;
  if (first === undefined || !isIndexed) return isMarked(owner, identity);
  const byIndex = `${quoteName(first)} = ANY (ARRAY(SELECT DISTINCT k1 ${fromMarks(owner)}))`;
  return second === undefined ? byIndex : `${byIndex} AND ${isMarked(owner, identity)}`;
}

/** The conditions of the branches that read the source table, and of the one that reads the files. */
export function writableBranches(
  owner: Owner,
  content: Offloaded,
  identity: RowIdentity,
  changed: ChangedRows,
  ctid: string,
) {
  const [{ cold: rows, reclaimed }, { isNew }] = [content, changed];
  // Once rows are reclaimed, the source table answers for all that it has kept, so that work on those needs no connector.
  if (reclaimed) {
    return { source: [isKept(owner, identity, reclaimed, changed)], files: isFrozen(owner, identity, reclaimed, ctid) };
  }
  const [pending, copied] = [pendingOf(owner), `(${coldCondition(rows)}) AND (${isNew}) IS NOT TRUE`];
  const source = [
    rows.all ? isNew : hotCondition(rows),
    `${pending} = ${PENDING.some} AND ${copied} AND ${isFoundByMark(owner, identity, changed)}`,
    `${pending} = ${PENDING.swamped} AND ${copied}`,
  ];
  const key = versionedKeyCondition(owner, ctid, marksParameter(owner, identity, "all"));
  return { source, files: `tierline.locally(${pending} < ${PENDING.swamped}) AND ${key}` };
}
