import { UserError } from "../../connector/errors.ts";
import type { SourceColumn } from "../../connector/rdbms/source.ts";
import type { Source } from "../../connector/rdbms/table.ts";
import { displayName } from "../../rewrite/quote.ts";
import type { SqlType } from "../../rewrite/types.ts";
import { findColumn, findOneColumn } from "./columns.ts";
import type { Job } from "./job.ts";

export const isDated = ({ kind }: SqlType): boolean => ["date", "timestamp", "timestamptz"].includes(kind);

export const isOrdered = ({ kind }: SqlType): boolean => !["verbatim", "boolean", "bytes"].includes(kind);

/** The column that a boundary is on: the one in use, else the one given, else the partition key. */
export function chooseKey(
  job: Job,
  source: Source,
  inUse: string | undefined,
  given: string | undefined,
): SourceColumn | undefined {
  const named = given === undefined ? undefined : findOneColumn(job, source, given);
  if (named && inUse !== undefined && named.name !== inUse) {
    throw new UserError(
      `${job.shown} is offloaded by ${displayName(inUse)}, not by ${displayName(named.name)}`,
      "Leave --offload-key out, or use --offload-predicate",
    );
  }
  if (named && !isOrdered(named.type)) {
    throw new UserError(
      `${displayName(named.name)} is of type ${named.declared}, which cannot be an offload key`,
      "Use a date, time, number, text or uuid column, or --offload-predicate",
    );
  }
  const name = inUse ?? named?.name ?? source.partitionKey;
  const key = name === undefined ? undefined : findColumn(job, source, name);
  return key && isOrdered(key.type) ? key : undefined;
}

export function requireKey(job: Job, key: SourceColumn | undefined): SourceColumn {
  if (key) return key;
  throw new UserError(`${job.shown} has no partition key to set a boundary on`, "Name the column with --offload-key");
}

export function readDate(source: Source, key: SourceColumn, text: string, valueFlag: string): Promise<string> {
  if (!isDated(key.type)) {
    throw new UserError(`The key ${displayName(key.name)} is of type ${key.declared}, not a date`, `Use ${valueFlag}`);
  }
  if (!/^\d{4}-\d\d-\d\d([ T].+)?$/.test(text))
    throw new UserError(`"${text}" is not a date`, "Write it as YYYY-MM-DD");
  return source.keys.read(key.name, text);
}

/** Where the key is the range partition key: the last partition bound up to the value, if there is one. */
export async function roundDown(source: Source, column: string, value: string): Promise<string | undefined> {
  const ranges = (await source.partitions()).flatMap(({ range }) =>
    range?.topLevel && range.column === column ? range.below : [],
  );
  return ranges.length > 0 ? (await source.keys.order(column, ranges, undefined, value)).at(-1) : value;
}

export const isAbove = async (
  source: Source,
  column: string,
  value: string,
  other: string | undefined,
): Promise<boolean> => (await source.keys.order(column, [value], other)).length > 0;
