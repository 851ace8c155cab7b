import type { ColdRows, Offloaded } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { ALL_ROWS, NO_ROWS, type Partition, type SourceColumn } from "../../connector/rdbms/source.ts";
import { displayName, displayTable } from "../../rewrite/quote.ts";
import { chooseKey, isAbove, isOrdered, type KeyRanges, readDate, requireKey, roundDown } from "../tiering/boundary.ts";
import { findColumn } from "../tiering/columns.ts";
import { type SourceJob, withBoundary } from "../tiering/job.ts";
import { gluentToSql, isGluentPredicate } from "./gluent-predicate.ts";
import type { OffloadOptions } from "./options.ts";

/** What is to be cold when the run has ended. */
export interface Target {
  readonly cold: ColdRows;
  readonly key: SourceColumn | undefined;
  /** Whether the table is mirrored: the backend also keeps a copy of the hot rows. */
  readonly hotCopy: boolean;
  readonly notes: readonly string[];
}

/** The rows that the flags choose, as additions to those that are cold already. */
interface Choice {
  readonly below?: string | undefined;
  readonly predicates?: readonly string[];
  readonly note?: string;
}

async function chooseBelow(source: KeyRanges, key: SourceColumn, value: string): Promise<Choice> {
  const below = await roundDown(source, key.name, value);
  if (below === undefined) return { note: `No whole partition lies below ${value}.` };
  const rounded = await isAbove(source.keys, key.name, value, below);
  return {
    below,
    ...(rounded && { note: `The boundary rounds down from ${value} to ${below}, to take whole partitions.` }),
  };
}

async function choosePartitions(job: SourceJob, key: SourceColumn | undefined, list: string): Promise<Choice> {
  const all = await job.source.partitions();
  const named = job.rdbms.names.parseNames(list).map((name): Partition => {
    const [partition, other] = all.filter((candidate) => candidate.name.name === name);
    if (!partition) throw new UserError(`${job.shown} has no partition ${displayName(name)}`, "Check its name");
    if (other) throw new UserError(`${job.shown} has two partitions named ${displayName(name)}`, "Rename one");
    return partition;
  });
  const bounds: string[] = [];
  const predicates: string[] = [];
  for (const { name, range, predicate } of named) {
    if (range?.topLevel && range.column === key?.name && isOrdered(key.type)) bounds.push(range.below);
    else if (predicate) predicates.push(await job.source.keys.predicate(predicate));
    else
      throw new UserError(
        `${displayTable(name)} is a hash partition, or has no bound of its own`,
        "Choose rows by --offload-key or --offload-predicate",
      );
  }
  return { below: key && (await job.source.keys.order(key.name, bounds)).at(-1), predicates };
}

async function choose(
  job: SourceJob,
  key: SourceColumn | undefined,
  options: OffloadOptions,
): Promise<Choice | undefined> {
  const { olderThanDays, lessThanValue, partitionNames, offloadPredicate: text } = options;
  const date = olderThanDays === undefined ? options.olderThanDate : await job.source.keys.dateBefore(olderThanDays);
  const value = date ?? lessThanValue;
  if (value !== undefined) {
    const column = requireKey(job, key);
    const read =
      date === undefined
        ? job.source.keys.read(column.name, value)
        : readDate(job.source.keys, column, date, "--less-than-value");
    return chooseBelow(job.source, column, await read);
  }
  if (partitionNames !== undefined) return choosePartitions(job, key, partitionNames);
  if (text === undefined) return undefined;
  const sql = isGluentPredicate(text) ? gluentToSql(text, job.source.columns, (name) => findColumn(job, name)) : text;
  return { predicates: [await job.source.keys.predicate(sql)] };
}

/** The target when no flag chooses rows. A full offload stops all writes, so a split table must ask for it. */
function wholeTarget(shown: string, current: Offloaded | undefined, type: OffloadOptions["offloadType"]) {
  if (current?.hotCopy && !current.unfinished && !type) return { cold: current.cold, hotCopy: true };
  if (type === "FULL" || (!type && (!current || current.cold.all || current.unfinished)))
    return { cold: ALL_ROWS, hotCopy: false };
  throw new UserError(
    `No rows of ${shown} are chosen`,
    "Choose them, as with --older-than-date, or offload all and stop all writes with --offload-type FULL",
  );
}

export async function findTarget(
  job: SourceJob,
  current: Offloaded | undefined,
  options: OffloadOptions,
): Promise<Target> {
  const before = current?.cold ?? NO_ROWS;
  const key = chooseKey(job, before.boundary?.column, options.offloadKey);
  const choice = await choose(job, key, options);
  if (!choice) return { ...wholeTarget(job.shown, current, options.offloadType), key, notes: [] };
  if (before.all) {
    throw new UserError(
      `All of ${job.shown} is offloaded`,
      "Make its newer rows hot with tierline recall --newer-than-date or --from-value",
    );
  }
  const notes = choice.note ? [choice.note] : [];
  let cold: ColdRows = { ...before, predicates: [...new Set([...before.predicates, ...(choice.predicates ?? [])])] };
  if (key && choice.below !== undefined) {
    if (await isAbove(job.source.keys, key.name, choice.below, before.boundary?.below))
      cold = withBoundary(cold, key.name, choice.below);
    else notes.push(`The boundary is at ${before.boundary?.below} already.`);
  }
  const hotCopy = options.offloadType ? options.offloadType === "FULL" : current?.hotCopy !== undefined;
  return { cold, key, hotCopy, notes };
}
