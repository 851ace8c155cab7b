// A compact filter of the reclaimed rows' keys, by which a write learns without the connector that it meets none of them.
// A key's hash chooses one of 4,096 rows, and leaves 32 more bits in that row's array. Keys are added before their rows
// leave the source, and never taken out, so the filter errs only towards a needless look at the files.

import { displayTable, quoteText } from "../../../../rewrite/quote.ts";
import { readScan, wholeScan } from "../../../backends/backend.ts";
import type { Manifest, Offloaded } from "../../../catalog/manifest.ts";
import { UserError } from "../../../errors.ts";
import { coldCondition, columnsIn, hotCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { heapOf } from "../session/heap.ts";
import { helper, type Owner } from "../session/names.ts";
import { loadTemporary } from "../source/copy.ts";
import { allKeys, type ColdKey, type ColdKeys, keyHash } from "./cold-keys.ts";
import { ofRemovals, readCapture } from "./objects.ts";
import { createFunction, createPrivateTable } from "./routines.ts";

export const filterTable = (owner: Owner): string => helper(owner, "keys");

const bucketOf = (hash: string) => `(${hash} & 4095)::smallint`;
const printOf = (hash: string) => `(${hash} >> 32)::integer`;

/** A row with this bucket says that its filter is complete. */
export const COMPLETE = -1;

/** SQL that is false if no reclaimed row has a key with this hash. `from` is the filter's table, or a view of it. */
export const mayHaveKey = (from: string, { number }: ColdKey, hash: string): string =>
  `EXISTS (SELECT FROM ${from} WHERE filter = ${number} AND bucket = ${bucketOf(hash)} AND ${printOf(hash)} = ANY (prints) OFFSET 0)`;

/** SQL that is false if the key has been dropped, or its filter is newer than the snapshot. */
export const hasFilter = (from: string, { number }: ColdKey): string =>
  `EXISTS (SELECT FROM ${from} WHERE filter = ${number} AND bucket = ${COMPLETE})`;

/** Adds the keys of the rows that these FROM and WHERE clauses give. */
export async function addKeys(db: Database, owner: Owner, key: ColdKey, clauses: string): Promise<void> {
  const values = key.parts.map(({ value }) => value);
  await db.run(`
    INSERT INTO ${filterTable(owner)} AS kept
    SELECT ${key.number}, ${bucketOf("hash")}, array_agg(DISTINCT ${printOf("hash")})
    FROM (SELECT ${keyHash(key, values)} ${clauses} OFFSET 0) keys (hash) GROUP BY 2
    ON CONFLICT (filter, bucket) DO UPDATE SET prints = ARRAY(SELECT DISTINCT unnest(kept.prints || excluded.prints))
    WHERE NOT excluded.prints <@ kept.prints`);
}

const fillsFunction = (owner: Owner) => `${helper(owner, "fills")}()`;

/** A function's definition ignores the caller's snapshot, so it tells a transaction that is too old to see the filter's keys. */
export async function announceFill(db: Database, owner: Owner): Promise<void> {
  const fills = await db.text(
    `INSERT INTO tierline.removals AS kept VALUES ($1) ON CONFLICT (table_id) DO UPDATE SET fills = kept.fills + 1 RETURNING fills`,
    [owner.tableId],
  );
  await createFunction(db, fillsFunction(owner), `RETURNS bigint LANGUAGE sql STABLE RETURN ${fills}`, "PUBLIC");
}

/** A PL/pgSQL statement that fails such a transaction. Under READ COMMITTED, each statement sees the filter as it is. */
export const checkFilterIsSeen = (owner: Owner): string => `
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF ${ofRemovals(owner, "fills")} IS DISTINCT FROM ${fillsFunction(owner)} THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = ${quoteText("could not serialize access: rows moved between tiers after this transaction began")};
    END IF;
  END IF;`;

const FILE_KEYS = "pg_temp.tierline_keys";

/**
 * A read-only table may have gained a duplicate of a reclaimed row's key. One mark would hide both rows of an identity,
 * and a lookup by any unique key would stop at the first.
 */
async function checkUniqueKeys(db: Database, manifest: Manifest, { cold }: Offloaded, keys: readonly ColdKey[]) {
  if ((await readCapture(db, manifest))?.published) return;
  const hotRows = `${await heapOf(db, manifest.table)} WHERE ${hotCondition(cold)}`;
  for (const { parts, matchesNulls } of keys) {
    const [values, names] = [
      parts.map(({ value, collate }) => `(${value}) ${collate}`),
      parts.map((_, at) => `k${at}`),
    ];
    const duplicate = await db.text(`
      SELECT ROW(${names}) FROM (SELECT ${values} FROM ${FILE_KEYS} UNION ALL SELECT ${values} FROM ${hotRows}) keys (${names})
      WHERE ${matchesNulls} OR num_nulls(${names}) = 0 GROUP BY ${names} HAVING count(*) > 1 LIMIT 1`);
    if (duplicate === undefined) continue;
    throw new UserError(
      `${displayTable(manifest.table)} cannot become writable, as two of its rows have the key ${duplicate} in (${parts.map(({ value }) => value).join(", ")}), and one of them is reclaimed`,
      "Change or delete the other row, or drop that key, and run the command again",
    );
  }
}

async function addKeysOfFiles(
  db: Database,
  manifest: Manifest,
  content: Offloaded,
  keys: readonly ColdKey[],
  unique: readonly ColdKey[],
) {
  const condition = coldCondition(content.reclaimed ?? content.cold);
  const named = await columnsIn(
    [condition, ...keys.flatMap(({ parts }) => parts.map(({ value }) => value))].join(", "),
  );
  const columns = manifest.columns.filter(({ name }) => named.includes(name));
  const backend = await db.openBackend();
  try {
    await loadTemporary(
      db,
      FILE_KEYS,
      columns,
      readScan(backend, wholeScan(manifest.tableId, columns, content.chunks)),
    );
  } finally {
    await backend.close();
  }
  await checkUniqueKeys(db, manifest, content, unique);
  for (const key of keys) await addKeys(db, manifest, key, `FROM ${FILE_KEYS} WHERE ${condition}`);
  await db.run(`DROP TABLE ${FILE_KEYS}`);
}

/**
 * Gives the table a filter for just these keys, within the caller's transaction. For a key that is new since rows were
 * reclaimed, it reads the files, so it runs before the views are locked. It says whether it has added keys.
 */
export async function completeFilters(db: Database, manifest: Manifest, content: Offloaded, coldKeys: ColdKeys) {
  const [filters, keys] = [filterTable(manifest), allKeys(coldKeys)];
  if (!(await db.exists(filters))) {
    await createPrivateTable(db, filters, [
      "filter integer",
      "bucket smallint",
      "prints integer[]",
      "PRIMARY KEY (filter, bucket)",
    ]);
    // Hashes do not compress.
    await db.run(`ALTER TABLE ${filters} ALTER prints SET STORAGE EXTERNAL`);
    await announceFill(db, manifest);
  }
  const complete = (await db.texts(`SELECT filter FROM ${filters} WHERE bucket = ${COMPLETE}`)).map(Number);
  const unused = complete.filter((number) => !keys.some((key) => key.number === number));
  if (unused.length > 0) await db.run(`DELETE FROM ${filters} WHERE filter = ANY ($1)`, [unused]);
  const missing = keys.filter(({ number }) => !complete.includes(number));
  if (missing.length === 0) return false;
  const unique = coldKeys.unique.filter(({ number }) => !complete.includes(number));
  if (await db.holds("EXISTS (SELECT FROM tierline.reclaimed WHERE table_id = $1)", [manifest.tableId]))
    await addKeysOfFiles(db, manifest, content, missing, unique);
  await db.run(`INSERT INTO ${filters} SELECT unnest($1::int[]), ${COMPLETE}`, [missing.map(({ number }) => number)]);
  return true;
}
