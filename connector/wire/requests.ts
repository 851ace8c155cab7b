// The messages that a client writes.
import { cstring, int16, int32, message, textValues } from "./messages.ts";
import { HEADER_BYTES } from "./replies.ts";

export const SYNC = message("S");
export const FLUSH = message("H");

export const query = (sql: string): Buffer => message("Q", cstring(sql));

export function parse(name: string, sql: string, parameterTypes: readonly number[] = []): Buffer {
  return message("P", cstring(name), cstring(sql), int16(parameterTypes.length), ...parameterTypes.map(int32));
}

/** Binds values in the text format, and asks for results in it too. */
export function bind(portal: string, statement: string, values: readonly (string | null)[] = []): Buffer {
  return message("B", cstring(portal), cstring(statement), int16(0), ...textValues(values), int16(0));
}

/** The same Bind for another statement. */
export function renamedBind(request: Buffer, statement: string): Buffer {
  const portalEnd = request.indexOf(0, HEADER_BYTES) + 1;
  const rest = request.subarray(request.indexOf(0, portalEnd) + 1);
  return message("B", request.subarray(HEADER_BYTES, portalEnd), cstring(statement), rest);
}

export const execute = (portal: string, mostRows = 0): Buffer => message("E", cstring(portal), int32(mostRows));

/** Describes a statement (S) or a portal (P). */
export const describe = (kind: "S" | "P", name: string): Buffer => message("D", cstring(kind + name));

export const close = (kind: "S" | "P", name: string): Buffer => message("C", cstring(kind + name));
