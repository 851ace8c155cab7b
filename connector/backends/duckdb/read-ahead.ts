// DuckDB counts a string as 16 bytes in the buffer of a streamed result, so its default would hold 60,000 long texts.
import duckdb from "@duckdb/node-bindings";
import { widthOf } from "../../rows/batch.ts";
import { type BackendQuery, filesOf } from "../backend.ts";
import { onThread } from "./threads.ts";

const BUFFER_BYTES = 256_000;
/** With rows that are one text of this length, BUFFER_BYTES holds 16 MB. For longer rows the buffer shrinks in proportion. */
const USUAL_ROW_BYTES = 1024;

/** How long the rows of a result may be, if that is longer than usual. */
export function longRowBytes(query: BackendQuery): number | undefined {
  if (query.types.every((type) => widthOf(type) !== undefined)) return undefined;
  const longest = filesOf(query).reduce((most, { rowBytes = 0 }) => Math.max(most, rowBytes), 0);
  return longest > USUAL_ROW_BYTES ? longest : undefined;
}

export async function limitReadAhead(connection: duckdb.Connection, rowBytes = USUAL_ROW_BYTES): Promise<void> {
  const bytes = Math.ceil((BUFFER_BYTES * USUAL_ROW_BYTES) / rowBytes);
  await onThread(() => duckdb.query(connection, `SET streaming_buffer_size = '${bytes} bytes'`));
}
