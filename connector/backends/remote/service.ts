import type { RemoteDialect } from "../../../rewrite/print/remote.ts";
import type { SqlType } from "../../../rewrite/types.ts";
import { codeOf, UserError } from "../../errors.ts";
import type { Environment } from "../../settings.ts";
import type { RunOptions } from "../backend.ts";

/** A value as JSON brings it, in the form of the dialect's `sent`. */
export type Cell = string | number | boolean | null;
export type Page = readonly (readonly Cell[])[];

/** How a column of one of the backend's own types is presented. */
export interface Reading {
  readonly type: SqlType;
  readonly sql: string;
  readonly json?: boolean;
}

export interface NativeTable {
  /** Its name in SQL. */
  readonly from: string;
  /** Each with its name in SQL, and the backend's name for its type. */
  readonly columns: readonly { readonly name: string; readonly sql: string; readonly native: string }[];
}

/** A backend in another process, which takes SQL and gives pages of JSON. */
export interface Service {
  readonly dialect: RemoteDialect;
  /** The SQL name of one of Tierline's tables. */
  qualified(table: string): string;
  /** A page may be empty. Stopping early cancels the query, and a failure always throws. */
  query(sql: string, options?: RunOptions): AsyncGenerator<Page, void>;
  describe(table: string): Promise<NativeTable>;
  reading(sql: string, native: string, truncateNanoseconds: boolean): Reading;
  close(): Promise<void>;
}

/** Collects a whole result in memory, so it suits only small ones. */
export async function allRows(service: Pick<Service, "query">, sql: string, options?: RunOptions): Promise<Page> {
  const pages: Page[] = [];
  for await (const page of service.query(sql, options)) pages.push(page);
  return pages.flat();
}

export function requireSetting(environment: Environment, name: string, what: string): string {
  const value = environment[name];
  if (value) return value;
  throw new UserError(`${name} is not set`, `Set it to ${what}`);
}

export async function importSdk<T>(backend: string, specifier: string, load: () => Promise<T>): Promise<T> {
  return load().catch((error: unknown) => {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new UserError(`The ${backend} backend's library is not installed`, `Run npm install ${specifier}`);
  });
}

/** Settles as the work does, or at once when the signal aborts. */
export function orAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

/** The parts of a dotted name. Those in double quotes are kept as they are, and the others are folded. */
export function nameParts(name: string, fold: (part: string) => string): string[] {
  const parts = name.match(/"(?:[^"]|"")+"|[^."]+/g) ?? [];
  if (parts.join(".") !== name || parts.length > 3) {
    throw new UserError(`${name} is not a table's name`, "Give one to three names with dots between them");
  }
  return parts.map((part) => (part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : fold(part)));
}
