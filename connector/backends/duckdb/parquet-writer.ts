import pLimit from "p-limit";
import { quoteText } from "../../../rewrite/quote.ts";
import type { Column } from "../../../rewrite/types.ts";
import { newId } from "../../catalog/data-folder.ts";
import { type DataFile, type FileSet, type Layout, typesByField } from "../../catalog/manifest.ts";
import type { Batch } from "../../rows/batch.ts";
import type { ObjectStore } from "../../storage/object-store.ts";
import type { ChunkWriter } from "../backend.ts";
import { ROW_GROUP_ROWS } from "../buckets.ts";
import { type BoundedColumn, boundsAggregates, boundsOf } from "./bounds.ts";
import type { Database } from "./database.ts";
import { hasNegativeZero, parquetOptions, ROW_GROUP_BYTES, suitsDeltas } from "./parquet-options.ts";
import { Stage } from "./stage.ts";
import { nameInFile, storedColumns } from "./stored-types.ts";
import { folderName, type SyntheticKey, syntheticKey } from "./synthetic-key.ts";

/** Past this many passes over the staged rows, sorting them by file first is cheaper. */
const MAX_PASSES = 16;
const FILES_AT_ONCE = 2;
/** A fold rewrites whole files, so a larger partition is cut into several, in its sort order. */
const MOST_FILE_ROWS = 8 * ROW_GROUP_ROWS;

export interface ParquetTarget {
  readonly tableId: string;
  readonly columns: readonly Column[];
  readonly layout: Layout;
  /** A warehouse loads the files, so they keep to the encodings that every reader knows. */
  readonly forLoading?: boolean;
}

/** The staged rows of one file: they have these keys, and lie between these row ids. */
interface Group extends Pick<DataFile, "rows" | "bounds"> {
  readonly keys: readonly (string | null)[];
  readonly first: number;
  readonly last: number;
  readonly negativeZero: boolean;
}

/** Throws a failure only after all of the work has ended, so that a discard misses no file. */
const allEnded = <Result>(work: readonly Promise<Result>[]): Promise<Result[]> =>
  Promise.allSettled(work).then(() => Promise.all(work));

/** Stages rows and writes one or more files for each partition. It owns the DuckDB instance that it is given, and closes it. */
class ParquetWriter implements ChunkWriter {
  private readonly columns: readonly BoundedColumn[];
  /** The partition columns' keys, then the hash bucket's. */
  private readonly keys: readonly (SyntheticKey & { readonly name: string })[];
  private readonly selectList: string;
  private readonly sortKeys: readonly string[];
  private readonly order: string;
  private readonly paths: string[] = [];
  /** The files of each stage that has been begun, once they are durable. */
  private readonly stored: Promise<DataFile[]>[] = [];
  private threads = 1;
  /** Batches are appended one at a time, since one may have to wait for an empty stage. */
  private appended = Promise.resolve();
  /** Wide rows fill a stage many times over. They then alternate between two, so that reading goes on while one is written out. */
  private other: Stage | undefined;
  private otherEmptied = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly store: ObjectStore,
    private readonly target: ParquetTarget,
    private readonly mostThreads: number,
    private stage: Stage,
  ) {
    const { partitionBy, sortBy, hash } = target.layout;
    const stored = storedColumns(target.columns).map((column, index) => ({ ...column, sql: `c${index}` }));
    this.columns = stored.filter(({ field }) => target.columns.some((column) => column.field === field));
    this.selectList = stored.map(({ field, sql }) => `${sql} AS ${nameInFile(field)}`).join(", ");
    const find = (name: string) => {
      const column = this.columns[target.columns.findIndex((candidate) => candidate.name === name)];
      if (!column) throw new Error(`The layout names ${name}, which is not a column`);
      return { ...column, sql: `staged.${column.sql}` };
    };
    const partitionKeys = partitionBy.map(({ column, granularity }) => {
      const { field, sql, type } = find(column);
      return { name: `${field.slice(0, 63)}__${granularity}`, ...syntheticKey(sql, type, granularity) };
    });
    const bucket = hash && `(hash(${find(hash.column).sql}) % ${hash.buckets})`;
    const bucketKeys = bucket
      ? [{ name: "hash__bucket", sql: bucket, text: `${bucket}::VARCHAR`, literal: String, label: String }]
      : [];
    this.keys = [...partitionKeys, ...bucketKeys];
    // A column that is its own sort key is rebuilt from that key, in which -0.0 has become 0.0.
    this.sortKeys = sortBy.map(find).map(({ sql, type }) => (type.kind === "float" ? `${sql} + 0` : sql));
    this.order = sortBy.length > 0 ? `ORDER BY ${this.sortKeys.join(", ")}` : "";
  }

  append(batch: Batch): Promise<void> {
    this.appended = this.appended.then(async () => {
      this.stage.append(batch);
      if (!this.stage.isFull) return;
      const full = this.stage;
      await this.otherEmptied;
      this.stage = this.other ?? (await Stage.create(this.database, this.target.columns));
      this.other = full;
      this.otherEmptied = this.storeStage(full).then(() => full.empty());
      // A failure is thrown by whichever call next waits for that stage.
      this.otherEmptied.catch(() => {});
    });
    return this.appended;
  }

  async finish(): Promise<FileSet> {
    await this.appended;
    await this.otherEmptied;
    await this.storeStage(this.stage);
    await this.close();
    return { types: typesByField(this.columns), files: (await allEnded(this.stored)).flat() };
  }

  async discard(): Promise<void> {
    await this.appended.catch(() => {});
    await Promise.allSettled([this.otherEmptied, ...this.stored]);
    await this.store.delete(this.paths);
    await this.close();
  }

  private async close(): Promise<void> {
    await Promise.all([this.stage.close(), this.other?.close()]).finally(() => this.database.close());
  }

  /** Ends once the stage is written out. Its files become durable in the background. */
  private async storeStage(stage: Stage): Promise<void> {
    const written = this.writeStage(stage);
    const stored = written.then((files) => this.store.sync(files.map(({ path }) => path)).then(() => files));
    // A failure to sync is thrown by finish.
    stored.catch(() => {});
    this.stored.push(stored);
    await written;
  }

  private async writeStage(stage: Stage): Promise<DataFile[]> {
    await stage.commit();
    await this.useThreadsFor(stage.rows, stage);
    const groups = await this.clusteredGroups(stage);
    const mostRows = groups.reduce((most, { rows }) => Math.max(most, rows), 0);
    await this.useThreadsFor(mostRows, stage);
    const limit = pLimit(FILES_AT_ONCE);
    return allEnded(groups.map((group) => limit(() => this.writeFile(stage, group))));
  }

  /** DuckDB shares work by row group, and a thread that is left without any spins while it waits for the others. */
  private async useThreadsFor(rows: number, { rowBytes = 0 }: Stage): Promise<void> {
    const rowGroups = Math.floor(Math.max(rows / ROW_GROUP_ROWS, (rows * rowBytes) / ROW_GROUP_BYTES));
    const threads = Math.min(Math.max(rowGroups, 1), this.mostThreads);
    if (threads === this.threads) return;
    this.threads = threads;
    await this.database.rows(`SET threads = ${threads}`);
  }

  private async groups(stage: Stage, among = "TRUE"): Promise<Group[]> {
    const keys = this.keys.map(({ sql }) => sql).join(", ");
    const extent = ["count(*)", "min(rowid)", "max(rowid)", hasNegativeZero(this.columns)].map(
      (sql) => `${sql}::VARCHAR`,
    );
    const list = [...extent, ...this.keys.map(({ text }) => text), ...boundsAggregates(this.columns)];
    const rows = await this.database.rows(`SELECT ${list.join(", ")} FROM ${stage.table} AS staged WHERE ${among}
      ${keys && `GROUP BY ${keys}`} HAVING count(*) > 0 ${keys && `ORDER BY ${keys}`}`);
    return rows.map(([count, first, last, negativeZero, ...rest]) => ({
      rows: Number(count),
      first: Number(first),
      last: Number(last),
      negativeZero: negativeZero === "true",
      keys: rest.slice(0, this.keys.length),
      bounds: boundsOf(this.columns, rest.slice(this.keys.length)),
    }));
  }

  /** Each file takes a pass over its span of the stage. Rows mostly arrive by partition, so the spans are short. */
  private async clusteredGroups(stage: Stage): Promise<Group[]> {
    const groups = await this.groups(stage);
    const excess = groups.reduce((sum, { rows, first, last }) => sum + last - first + 1 - MAX_PASSES * rows, 0);
    const isCut = !this.target.forLoading && groups.some(({ rows }) => rows > MOST_FILE_ROWS);
    if (excess <= 0 && !isCut) return groups;
    const { table } = stage;
    const order = [...this.keys.map(({ sql }) => sql), ...(isCut ? this.sortKeys : [])];
    if (order.length > 0)
      await this.database.rows(
        `CREATE OR REPLACE TABLE ${table} AS SELECT * FROM ${table} AS staged ORDER BY ${order}`,
      );
    const clustered: Group[] = [];
    for (const group of await this.groups(stage))
      clustered.push(...(isCut ? await this.piecesOf(stage, group) : [group]));
    return clustered;
  }

  /** Cuts a group into files of about the same number of whole row groups. Its rows must lie together in the stage. */
  private async piecesOf(stage: Stage, group: Group): Promise<Group[]> {
    const { rows, first, last } = group;
    if (rows <= MOST_FILE_ROWS || last - first + 1 !== rows) return [group];
    const size = Math.ceil(rows / Math.ceil(rows / MOST_FILE_ROWS) / ROW_GROUP_ROWS) * ROW_GROUP_ROWS;
    const pieces: Group[] = [];
    for (let start = first; start <= last; start += size)
      pieces.push(
        ...(await this.groups(stage, `staged.rowid BETWEEN ${start} AND ${Math.min(last, start + size - 1)}`)),
      );
    return pieces;
  }

  private async writeFile(stage: Stage, { keys, first, last, rows, bounds, negativeZero }: Group): Promise<DataFile> {
    const parts = this.keys.map((key, index) => {
      const text = keys[index] ?? null;
      const label = text === null ? null : key.label(text);
      const condition = text === null ? `${key.sql} IS NULL` : `${key.sql} = ${key.literal(text)}`;
      return { label, condition, folder: folderName(key.name, label) };
    });
    const folder = ["tables", this.target.tableId, ...parts.map((part) => part.folder)].join("/");
    const path = `${folder}/${newId()}.parquet`;
    this.paths.push(path);
    const conditions = [`staged.rowid BETWEEN ${first} AND ${last}`, ...parts.map((part) => part.condition)];
    const deltas = !this.target.forLoading && suitsDeltas(this.columns, bounds);
    const stored = await this.store.putFile(path, (localPath) =>
      this.database.rows(`COPY (
        SELECT ${this.selectList} FROM ${stage.table} AS staged WHERE ${conditions.join(" AND ")} ${this.order}
      ) TO ${quoteText(localPath)} (${parquetOptions(this.columns, negativeZero, deltas)})`),
    );
    const labels = parts.map((part) => part.label);
    const bucket = this.target.layout.hash ? Number(labels.pop()) : 0;
    const { rowBytes } = stage;
    return { ...stored, rows, ...(rowBytes && { rowBytes }), partition: labels, bucket, bounds };
  }
}

/** Writes one chunk as Parquet files in the data folder. It serves any backend that reads or loads such files. */
export async function writeParquet(
  database: Database,
  store: ObjectStore,
  target: ParquetTarget,
): Promise<ChunkWriter> {
  await store.scratch.create();
  const allowance = database.memory.writer(storedColumns(target.columns).length);
  const own = await database.openAnother({ ...allowance, threads: 1 });
  return new ParquetWriter(own, store, target, allowance.threads, await Stage.create(own, target.columns));
}
