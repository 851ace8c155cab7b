import pRetry from "p-retry";
import { quoteName } from "../../../../rewrite/quote.ts";
import { type Column, MAX_DECIMAL_DIGITS } from "../../../../rewrite/types.ts";
import { codeOf, UserError } from "../../../errors.ts";
import type { Batch } from "../../../rows/batch.ts";
import type { ChecksumAccumulator } from "../../../rows/checksum.ts";
import type { Digits, Selection, Snapshot, Stage } from "../../source.ts";
import { decodeRows } from "../codec/values.ts";
import { selectionCondition } from "../session/conditions.ts";
import { ifTableExists } from "../session/database.ts";
import { type OracleSession, oracleDriver } from "../session/driver.ts";
import { plainNumber } from "../session/literals.ts";
import type { Table } from "./describe.ts";
import { bytesOf } from "./partitions.ts";
import { checksumRows, insertRows, type Reading, readingOn, readRows } from "./rows.ts";
import { addressRanges, sampleOf, withinAddresses } from "./sampling.ts";

/** Oracle's errors for undo that has been overwritten, and for DDL that has changed the table since the SCN. */
const LOST_SNAPSHOT = ["ORA-01555", "ORA-01466", "ORA-08103", "ORA-08180"];
/** Oracle maps an SCN to a time only this exactly, and refuses one that may be older than the table's last DDL. */
const SCN_PRECISION_MS = 3000;

function explainLostSnapshot(error: unknown): never {
  if (!LOST_SNAPSHOT.includes(codeOf(error) ?? "")) throw error;
  throw new UserError(
    `Oracle can no longer read the table as of the chunk's SCN (${codeOf(error)})`,
    "Run the command again, if need be with a smaller --max-offload-chunk-size or a longer UNDO_RETENTION",
    { cause: error },
  );
}

async function measure({ session, from }: Reading, columns: readonly Column[]): Promise<(Digits | undefined)[]> {
  if (columns.length === 0) return [];
  const list = columns.map(({ name }, index) => {
    const value = quoteName(name);
    const scale = `CASE WHEN ${value} = TRUNC(${value}) THEN 0
      WHEN ${value} <> TRUNC(${value}, ${MAX_DECIMAL_DIGITS}) THEN ${MAX_DECIMAL_DIGITS + 1}
      ELSE LENGTH(TO_CHAR(ABS(${value} - TRUNC(${value})), 'TM9')) - 1 END`;
    return `TO_CHAR(TRUNC(MAX(ABS(${value}))), 'TM9') || ' ' || MAX(${scale}) AS c${index}`;
  });
  const [row] = await session.rows(`SELECT ${list.join(", ")} FROM ${from}`).catch(explainLostSnapshot);
  return columns.map((_, index) => {
    const [greatest, scale] = (row?.[`c${index}`] ?? "").split(" ");
    if (!greatest) return undefined;
    const whole = greatest === "0" ? 0 : (plainNumber(greatest)?.length ?? Infinity);
    // A NUMBER keeps no trailing zeros, so every value may be stored at one scale.
    return { whole, leastScale: Number(scale), mostScale: Number(scale) };
  });
}

async function* decoded(reading: Reading, columns: readonly Column[], checksum: ChecksumAccumulator) {
  let before = 0;
  try {
    for await (const rows of readRows(reading, columns, checksum)) {
      yield decodeRows(columns, rows, before);
      before += rows.length;
    }
  } catch (error) {
    explainLostSnapshot(error);
  }
}

/** The current SCN, once Oracle will read the table as of it. */
function readableScn({ db, sql }: Table, owner: OracleSession): Promise<string> {
  const tryCurrent = async () => {
    const [scn] = await db.texts("SELECT current_scn FROM v$database");
    await owner.rows(`SELECT 1 FROM ${sql} AS OF SCN ${scn} WHERE ROWNUM = 1`);
    return String(scn);
  };
  const shouldRetry = ({ error }: { error: Error }) => codeOf(error) === "ORA-01466";
  return pRetry(tryCurrent, { retries: 3, factor: 1, minTimeout: SCN_PRECISION_MS, shouldRetry }).catch(
    explainLostSnapshot,
  );
}

export async function openSnapshot(table: Table, selection: Selection, readers: number): Promise<Snapshot> {
  const { db, name, sql } = table;
  const { settings } = db;
  const condition = selectionCondition(table.columns, selection);
  const bytes = await bytesOf(table);
  const sample = sampleOf({ sql, bytes }, condition);
  const owner = await db.as(name.schema);
  const [sampled] = await owner.rows(`SELECT COUNT(*) AS n FROM ${sample.from}`);
  const ranges = await addressRanges(table, sample, readers);
  const asOf = `${sql} AS OF SCN ${await readableScn(table, owner)} WHERE `;
  const sessions: OracleSession[] = [];
  return {
    estimatedRows: Math.round(Number(sampled?.n) / sample.share),
    measure: (columns) => measure({ settings, session: owner, from: asOf + condition }, columns),
    read: (columns, checksum) =>
      ranges.map(async function* (range) {
        const session = await oracleDriver.connect(settings, { as: name.schema });
        sessions.push(session);
        yield* decoded({ settings, session, from: asOf + withinAddresses(condition, range) }, columns, checksum);
      }),
    close: async () => void (await Promise.allSettled(sessions.splice(0).map((session) => session.close()))),
  };
}

export const stageName = (id: string): string => `stage_${id}`;

/** Loads rows into a temporary table of Tierline's own user. It replaces one that a killed run left. */
export async function openStage(
  { db, columns: known }: Table,
  tableId: string,
  columns: readonly Column[],
  batches: AsyncIterable<Batch>,
): Promise<Stage> {
  const { admin, session } = db;
  const table = stageName(tableId);
  const close = () => db.run(["TRUNCATE", "DROP"].map((verb) => ifTableExists(admin, `${verb} TABLE ${table}`)));
  const list = columns.map(({ name, declared }) => `${quoteName(name)} ${declared}`).join(", ");
  await close();
  await db.run([{ as: admin, sql: `CREATE GLOBAL TEMPORARY TABLE ${table} (${list}) ON COMMIT PRESERVE ROWS` }]);
  await insertRows(session, { table }, columns, batches).catch((error: unknown) =>
    close().then(() => Promise.reject(error)),
  );
  await session.execute("COMMIT");
  const reading = (selection: Selection) => readingOn(db, `${table} WHERE ${selectionCondition(known, selection)}`);
  return {
    checksum: (selection, stored) => checksumRows(reading(selection), stored),
    snapshot: async (selection) => ({
      estimatedRows: Number(await db.texts(`SELECT COUNT(*) FROM ${reading(selection).from}`)),
      measure: (unsized) => measure(reading(selection), unsized),
      read: (stored, checksum) => [decoded(reading(selection), stored, checksum)],
      close: async () => {},
    }),
    close,
  };
}
