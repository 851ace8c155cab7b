import { isDeepStrictEqual } from "node:util";
import type pg from "pg";
import { displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import { codeOf, messageOf, UserError } from "../../../errors.ts";
import type { Batch } from "../../../rows/batch.ts";
import type { Mover, Segment } from "../../reclaim.ts";
import { recordReclaimed } from "../catalog/catalog.ts";
import { namesOf } from "../session/declare.ts";
import { FAMILY } from "../session/family.ts";
import { FIXED_SETTINGS } from "../session/session.ts";
import { checksumQuery, copyIn, sliceClauses, storedValues } from "../source/copy.ts";
import { columnOf, type Table } from "../source/describe.ts";
import { guardFaults, PASS_GUARD } from "../source/guard.ts";
import { readPartition } from "../source/partitions.ts";
import { declaredColumns } from "../types/forms.ts";
import { dropPartition, droppableAmong } from "./dropped-partitions.ts";
import { withoutGeneration } from "./generated.ts";
import { FIRES_ON_INSERT, muteTriggers, unmute } from "./muted-triggers.ts";
import { muteChecks, unvalidatedKind, withoutUnvalidatedKeys } from "./unvalidated.ts";

/** Counts a wholly cold segment's rows. The guard refuses writes to it, so the lock need only keep the guard on. */
async function freeze(table: Table, { name }: Segment): Promise<number> {
  await table.db.holdOffMaintenance(quoteTable(name));
  const [fault] = await guardFaults(table, name);
  if (fault) throw new UserError(fault, "Run the command again, which restores the guard");
  return Number(await table.db.text(`SELECT count(*) FROM ${quoteTable(name)}`));
}

async function release(table: Table, { name, method }: Segment): Promise<void> {
  const facts = await readPartition(table, name);
  const drop = method === "drop" && facts && (await droppableAmong(table, [facts])).size > 0;
  await table.db.savepoint(() => (drop ? dropPartition(table, facts) : table.db.run(`TRUNCATE ${quoteTable(name)}`)));
}

async function insert(table: Table, columns: readonly Column[], batches: AsyncIterable<Batch>): Promise<void> {
  const { db, sql } = table;
  const published = await db.text(
    `SELECT pubname FROM pg_publication_tables JOIN pg_publication USING (pubname)
     WHERE pubinsert AND format('%I.%I', schemaname, tablename)::regclass IN ${FAMILY}`,
    [sql],
  );
  if (published) {
    throw new UserError(
      `Publication ${published} would send the recalled rows to its subscribers as new`,
      `Take ${displayTable(table.table)} out of it until the recall has ended`,
    );
  }
  // Triggers that could not be muted are disabled in this transaction alone. Replica mode would skip foreign keys too.
  const triggers = await db.select<{ off: string; on: string }>(
    `SELECT format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', tgrelid::regclass, tgname) AS off,
            format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', tgrelid::regclass,
                   CASE tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, tgname) AS on
     FROM pg_trigger WHERE tgrelid IN ${FAMILY} AND ${FIRES_ON_INSERT} ORDER BY tgrelid <> $1::regclass`,
    [sql],
  );
  for (const { off } of triggers) await db.run(off);
  await withoutGeneration(table, async (suspended) => {
    const given = columns.map(({ name }) => !columnOf(table, name).generated || suspended.includes(name));
    const keep = (_: unknown, index: number) => given[index];
    async function* givenValues() {
      for await (const { rows, vectors } of batches) yield { rows, vectors: vectors.filter(keep) };
    }
    // The user's functions in checks and indexes may count on the usual search path.
    await db.run("SET LOCAL search_path TO DEFAULT");
    await copyIn(db, sql, columns.filter(keep), givenValues());
    await db.run(FIXED_SETTINGS);
  });
  for (const { on } of triggers) await db.run(on);
}

/** A column added during the move would lose its values. After this check, the move's own locks keep one out. */
async function checkSameColumns({ db, sql, table, columns }: Table): Promise<void> {
  if (isDeepStrictEqual(namesOf(await declaredColumns(db, sql)), namesOf(columns))) return;
  throw new UserError(`The columns of ${displayTable(table)} have just changed`, "Run tierline schema-sync first");
}

export async function move(table: Table, work: (mover: Mover) => Promise<void>): Promise<void> {
  const { db, sql } = table;
  const mover: Mover = {
    delete: (slice, columns) =>
      checksumQuery(db, `DELETE ${sliceClauses(sql, slice)} RETURNING ${storedValues(table, columns)}`, columns),
    freeze: (segment) => freeze(table, segment),
    release: (segment) => release(table, segment),
    insert: (columns, batches) => insert(table, columns, batches),
    record: (chunkId, reclaimed) => recordReclaimed(db, table, chunkId, reclaimed),
  };
  try {
    await db.transaction(async () => {
      await db.run(`${PASS_GUARD}; SET CONSTRAINTS ALL IMMEDIATE`);
      await work(mover);
      await checkSameColumns(table);
    });
  } catch (error) {
    if (!codeOf(error)?.startsWith("23")) throw error;
    const detail = (error as pg.DatabaseError).detail?.replace(/\.$/, "");
    throw new UserError(
      `A constraint of ${displayTable(table.table)} stops its rows from moving: ${messageOf(error)}${detail ? ` (${detail})` : ""}`,
      "No row is lost; resolve the conflict and run the command again",
      { cause: error },
    );
  }
}

/** Lifting NOT VALID constraints takes a strong lock, so each kind is lifted only after a row has broken one. */
async function movePastUnvalidated(table: Table, work: (mover: Mover) => Promise<void>): Promise<void> {
  const lifted = new Set<string>();
  for (;;) {
    try {
      return await move(table, lifted.has("f") ? (mover) => withoutUnvalidatedKeys(table, () => work(mover)) : work);
    } catch (error) {
      const kind = error instanceof UserError ? await unvalidatedKind(table, error.cause) : undefined;
      if (!kind || lifted.has(kind)) throw error;
      lifted.add(kind);
      if (kind === "c") await muteChecks(table);
    }
  }
}

/** Moves rows with the user's INSERT triggers muted, and past any NOT VALID constraints that the rows break. */
export async function moveMuted(table: Table, work: (mover: Mover) => Promise<void>): Promise<void> {
  await muteTriggers(table);
  await movePastUnvalidated(table, work).catch(async (error: unknown) => {
    // On a lost connection unmuting fails too, and the first error says more.
    await unmute(table).catch(() => {});
    throw error;
  });
  await unmute(table);
}
