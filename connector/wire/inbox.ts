import type { Duplex } from "node:stream";
import { FieldReader, ProtocolError } from "./messages.ts";

/** PostgreSQL's limit for a message from a client that has not signed in yet. */
export const MOST_STARTUP_BYTES = 10_000;

/** PostgreSQL's own limit for a message. */
export const MOST_PROTOCOL_BYTES = 2 ** 30;
const SKIPPED_BYTES = 64 * 1024;

export class ConnectionClosed extends Error {}

/** Reads whole messages from a socket, and takes no more from it than it is asked for. */
export class Inbox {
  private wake: (() => void) | undefined;
  private readonly onChange = () => this.wake?.();

  constructor(private readonly socket: Duplex) {
    socket.on("readable", this.onChange).on("close", this.onChange);
  }

  /** Reads a packet that has no type byte, as those at the start of a connection do. */
  async packet(mostBytes = MOST_STARTUP_BYTES): Promise<FieldReader> {
    return new FieldReader(await this.take(await this.length(mostBytes)));
  }

  async message(mostBytes: number): Promise<{ type: string; fields: FieldReader }> {
    const type = (await this.take(1)).toString("latin1");
    return { type, fields: await this.packet(mostBytes) };
  }

  /** Reads a message. One over the limit is read and discarded, or its sender would never get to read the refusal. */
  async messageOrSkip(
    mostBytes: number,
    beforeReading: (length: number) => Promise<void> | undefined,
  ): Promise<{ type: string; fields?: FieldReader }> {
    const type = (await this.take(1)).toString("latin1");
    const length = await this.length(MOST_PROTOCOL_BYTES);
    if (length <= mostBytes) {
      await beforeReading(length);
      return { type, fields: new FieldReader(await this.take(length)) };
    }
    for (let left = length; left > 0; left -= SKIPPED_BYTES) await this.take(Math.min(left, SKIPPED_BYTES));
    return { type };
  }

  private async length(mostBytes: number): Promise<number> {
    const length = (await this.take(4)).readUInt32BE() - 4;
    if (length >= 0 && length <= mostBytes) return length;
    throw new ProtocolError(`A message of ${length} bytes is past the limit of ${mostBytes}`);
  }

  /** Stops listening, so that another reader can take over the socket and its unread bytes. */
  release(): void {
    this.socket.off("readable", this.onChange).off("close", this.onChange);
  }

  async take(count: number): Promise<Buffer> {
    const { socket } = this;
    while (count > 0) {
      const bytes: Buffer | null = socket.read(count);
      if (bytes?.length === count) return bytes;
      if (bytes || socket.destroyed || socket.readableEnded) throw new ConnectionClosed();
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    return Buffer.alloc(0);
  }
}
