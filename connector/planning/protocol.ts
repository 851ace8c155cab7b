// What passes between the main thread and a planning thread. A task is a pure function of plain data.

import { deserialize, serialize } from "node:v8";
import { LRUCache } from "lru-cache";
import type { Reason } from "../../rewrite/reason.ts";
import { Refusal } from "../../rewrite/verdict.ts";
import { codeOf, messageOf } from "../errors.ts";

export interface TaskCall {
  readonly task: string;
  readonly input: unknown;
}

export type TaskReply = { readonly result: unknown } | { readonly error: PackedError };

/** A task cannot do I/O, so it throws this error for a fact that its caller must fetch before running it again. */
export class MissingFact extends Error {}

/** A copy between threads keeps neither an error's class nor its own fields. */
interface PackedError {
  readonly reason: Reason | undefined;
  readonly isMissingFact: boolean;
  readonly message: string;
  readonly code: string | undefined;
}

export const packError = (error: unknown): PackedError => ({
  reason: error instanceof Refusal ? error.reason : undefined,
  isMissingFact: error instanceof MissingFact,
  message: messageOf(error),
  code: codeOf(error),
});

export const unpackError = ({ reason, isMissingFact, message, code }: PackedError): Error =>
  Object.assign(reason ? new Refusal(reason) : new (isMissingFact ? MissingFact : Error)(message), code && { code });

/** A large value that never changes, such as a table's list of files. Each thread decodes it once. */
export interface Shared<T> {
  readonly id: number;
  readonly bytes: SharedArrayBuffer;
  /** This field is never set. It only carries the type. */
  readonly value?: T;
}

const encoded = new WeakMap<object, Shared<never>>();
let lastId = 0;

export function share<T extends object>(value: T): Shared<T> {
  const known = encoded.get(value);
  if (known) return known;
  const serialized = serialize(value);
  const shared = { id: ++lastId, bytes: new SharedArrayBuffer(serialized.length) };
  serialized.copy(new Uint8Array(shared.bytes));
  encoded.set(value, shared);
  return shared;
}

const decoded = new LRUCache<number, object>({ max: 1000, maxSize: 64 * 2 ** 20 });

export function readShared<T extends object>({ id, bytes }: Shared<T>): T {
  const value = decoded.get(id) ?? deserialize(new Uint8Array(bytes));
  decoded.set(id, value, { size: bytes.byteLength });
  return value;
}
