import type { Socket } from "node:net";
import { MOST_PROTOCOL_BYTES } from "../../wire/inbox.ts";
import { ProtocolError } from "../../wire/messages.ts";
import { HEADER_BYTES, typeOf } from "../../wire/replies.ts";

/**
 * Handles a message in place of passing it on. If it returns a promise, later messages wait for that. Bytes that the
 * promise gives are scanned in place of the rest of the message's chunk.
 */
export type Action = (message: Buffer) => Promise<Buffer> | Promise<void> | void;

export interface Inspector {
  /** How many of a message's bytes must be in hand to inspect it. The rest streams. */
  needs(type: string, size: number): number;
  /** Gives the action that handles a message, or undefined to let the message pass. */
  inspect(type: string, bytes: Buffer, start: number, end: number): Action | undefined;
  /** Told when the target stops taking bytes, and when it takes them again. */
  stalled?(isStalled: boolean): void;
}

/** Carries messages one way, with back-pressure. Messages that pass are written in the chunks that they came in. */
export class Pump {
  /** An action is under way. */
  acting = false;
  /** Bytes still to come of a message that has been inspected, and whether they pass. */
  private remaining = 0;
  private passing = true;
  /** The start of a message that cannot be inspected yet, and how many bytes it lacks. */
  private parts: Buffer[] = [];
  private lacking = 0;
  private ended = false;

  constructor(
    private readonly source: Socket,
    private readonly target: Socket,
    private readonly inspector: Inspector,
    private readonly onError: (error: unknown) => void,
  ) {
    source.on("data", this.feed).resume();
    source.on("end", () => {
      this.ended = true;
      this.flow();
    });
    target.on("drain", () => {
      inspector.stalled?.(false);
      this.flow();
    });
  }

  private flow(): void {
    if (this.acting) return;
    if (this.ended) this.target.end();
    else if (!this.target.writableNeedDrain) this.source.resume();
  }

  private readonly feed = (chunk: Buffer): void => {
    // Few clients send more before they have an answer, so the source is paused only once one does.
    if (this.acting) return void this.source.pause().unshift(chunk);
    try {
      if (this.lacking > 0) {
        this.parts.push(chunk);
        this.lacking -= chunk.length;
        if (this.lacking <= 0) this.scan(Buffer.concat(this.parts.splice(0)));
      } else this.scan(chunk);
      if (this.target.writableNeedDrain) this.inspector.stalled?.(true);
      if (this.target.writableNeedDrain) this.source.pause();
    } catch (error) {
      this.onError(error);
    }
  };

  private scan(chunk: Buffer): void {
    let at = Math.min(this.remaining, chunk.length);
    let unsent = this.passing ? 0 : at;
    this.remaining -= at;
    while (at < chunk.length) {
      const type = typeOf(chunk, at);
      const size = at + HEADER_BYTES > chunk.length ? HEADER_BYTES : chunk.readUInt32BE(at + 1) + 1;
      if (size < HEADER_BYTES || size > MOST_PROTOCOL_BYTES) {
        this.pass(chunk, unsent, at);
        throw new ProtocolError(`A message claims ${size - 1} bytes; the protocol allows 4 to ${MOST_PROTOCOL_BYTES}`);
      }
      const end = at + this.inspector.needs(type, size);
      if (end > chunk.length) {
        this.parts.push(chunk.subarray(at));
        this.lacking = end - chunk.length;
        break;
      }
      const action = this.inspector.inspect(type, chunk, at, end);
      const next = Math.min(at + size, chunk.length);
      this.remaining = at + size - next;
      this.passing = !action;
      if (action) {
        this.pass(chunk, unsent, at);
        unsent = next;
        const acted = action(chunk.subarray(at, end));
        if (acted) return void this.wait(acted, chunk.subarray(next)).catch(this.onError);
      }
      at = next;
    }
    this.pass(chunk, unsent, at);
  }

  private async wait(acted: Promise<Buffer> | Promise<void>, rest: Buffer): Promise<void> {
    this.acting = true;
    const next = await acted;
    this.acting = false;
    this.feed(next ?? rest);
    this.flow();
  }

  private pass(chunk: Buffer, start: number, end: number): void {
    if (start < end) this.target.write(end - start === chunk.length ? chunk : chunk.subarray(start, end));
  }
}
