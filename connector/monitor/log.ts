import type { Writable } from "node:stream";

/** Writes an event to the service's log. No field may hold SQL, a user's value or a secret. */
export type Log = (
  level: "info" | "warn" | "error",
  event: string,
  fields?: Readonly<Record<string, string | number | undefined>>,
) => void;

/** Logs to a stream, one JSON object a line. */
export const logTo =
  (stream: Writable): Log =>
  (level, event, fields) =>
    void stream.write(`${JSON.stringify({ time: new Date().toISOString(), level, event, ...fields })}\n`);
