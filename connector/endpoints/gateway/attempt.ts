// A statement by primary key is first sent as its translation's attempt, which needs no thaw. That is most of what an
// application sends, so this path waits for nothing, and lets the replies pass in the chunks that they came in.
import { errorResponse } from "../../wire/messages.ts";
import { HEADER_BYTES, reportField, typeOf } from "../../wire/replies.ts";
import { type Link, withoutPosition } from "./link.ts";
import type { Watcher } from "./pending-replies.ts";
import { Trace } from "./trace.ts";

/** The tag of a statement that has found no row ends in these. */
const [SPACE, ZERO] = Buffer.from(" 0");

/** A Describe of the unnamed portal, and the start of its Execute. */
const [DESCRIBE, EXECUTE] = ["D\0\0\0\x06P\0", "E\0\0\0\x09\0"];

/** A statement with such a fault of its own is never attempted, and one in a trigger has no position. */
const isLockRefusal = (report: Buffer): boolean =>
  reportField(report, "R") === "errorMissingRTE" && !!reportField(report, "P");

const MOVED_NAME = errorResponse(
  "ERROR",
  "40001",
  "could not serialize access: a name has changed its meaning since the gateway looked it up. Retry the transaction, and change the search path with SET, not within a function.",
);

/** The types of the messages from `start` on, or an empty text if the last one is cut short. */
function typesFrom(bytes: Buffer, start: number): string {
  let [types, at] = ["", start];
  while (at + HEADER_BYTES <= bytes.length && types.length < "PBDES".length) {
    types += typeOf(bytes, at);
    at += bytes.readUInt32BE(at + 1) + 1;
  }
  return at === bytes.length ? types : "";
}

/** Whether the bytes from `start` on are a Bind of the unnamed portal, perhaps its Describe, its Execute and a Sync. */
export function runsOnePortal(bytes: Buffer, start: number): boolean {
  if (!/^BD?ES$/.test(typesFrom(bytes, start)) || bytes[start + HEADER_BYTES] !== 0) return false;
  const next = start + bytes.readUInt32BE(start + 1) + 1;
  const rest = bytes.toString("latin1", next);
  return rest.startsWith(EXECUTE, rest.startsWith(DESCRIBE) ? DESCRIBE.length : 0);
}

/**
 * Sends a Query, or messages that end in a Sync, and calls `end` once the server is ready again. After an attempt without
 * a row, the link `isRepeating`: the client has been told only that its requests were accepted, and the result's columns.
 */
export function sendAttempt(link: Link, requests: Buffer, sql: string, end: () => void, parsed?: Watcher): void {
  const expect = (isMissed: boolean) => {
    running.takes = closing.takes = isMissed ? "ENCZ" : "EN";
  };
  const take = (reply: Buffer) => {
    const type = typeOf(reply);
    if (type === "E") expect(false);
    if (type === "Z") link.isRepeating = true;
    else if (type !== "C") link.tell(isLockRefusal(reply) ? MOVED_NAME : withoutPosition(reply));
  };
  const completes = (reply: Buffer) => expect(reply[reply.length - 3] === SPACE && reply[reply.length - 2] === ZERO);
  const types = typesFrom(requests, 0);
  const running = { trace: new Trace(sql), takes: "EN", take, completes, end: types === "Q" ? end : undefined };
  const closing = { takes: "EN", take, end };
  for (const type of types) {
    if (type === "S") link.pending.sent(type, closing);
    else if (type === "Q" || type === "E") link.pending.sent(type, running);
    else link.pending.sent(type, { takes: "EN", take, end: type === "P" ? parsed?.end : undefined });
  }
  link.write(requests);
}
