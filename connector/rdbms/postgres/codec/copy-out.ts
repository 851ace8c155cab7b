import { Readable } from "node:stream";
import type pg from "pg";

const HEADER_BYTES = 5;
const [COPY_DATA, COPY_DONE, ERROR] = Buffer.from("dcE");

/**
 * A query for pg that streams the bytes of a COPY TO STDOUT. The server sends one message a row, and pg and
 * pg-copy-streams make objects for each, which took about a quarter of the time spent reading a source table. This
 * class joins the rows within the socket's own buffers, and leaves every other message to pg.
 */
export class CopyOut extends Readable implements pg.Submittable {
  private socket: Readable | undefined;
  /** The start of a message header that the socket's last piece cut off. */
  private carried: Buffer = Buffer.alloc(0);
  /** How many bytes of the current message are still to come. */
  private unread = 0;
  private inData = false;

  constructor(private readonly sql: string) {
    super({ highWaterMark: 256 * 1024 });
  }

  submit(connection: pg.Connection): void {
    const socket = connection.stream;
    const [toClient] = socket.listeners("data") as [(bytes: Buffer) => void];
    const receive = (piece: Buffer) => {
      const rest = this.takeData(this.carried.length > 0 ? Buffer.concat([this.carried, piece]) : piece, toClient);
      if (!rest) return;
      this.socket = undefined;
      socket.off("data", receive).on("data", toClient).resume();
      toClient(rest);
    };
    this.socket = socket.off("data", toClient).on("data", receive);
    connection.query(this.sql);
  }

  /** Pushes the row data in `bytes`. Once the data has ended, it returns the remaining bytes, which are for pg. */
  private takeData(bytes: Buffer, toClient: (bytes: Buffer) => void): Buffer | undefined {
    let { unread, inData } = this;
    let [at, kept] = [0, 0];
    let rest: Buffer | undefined;
    while (at < bytes.length) {
      if (unread === 0) {
        if (at + HEADER_BYTES > bytes.length) break;
        const type = bytes[at];
        if (type === COPY_DONE || type === ERROR) {
          rest = bytes.subarray(at);
          break;
        }
        inData = type === COPY_DATA;
        unread = bytes.readUInt32BE(at + 1) + 1 - (inData ? HEADER_BYTES : 0);
        if (inData) at += HEADER_BYTES;
      }
      const end = Math.min(bytes.length, at + unread);
      if (inData) {
        bytes.copyWithin(kept, at, end);
        kept += end - at;
      } else toClient(Buffer.from(bytes.subarray(at, end)));
      unread -= end - at;
      at = end;
    }
    this.unread = unread;
    this.inData = inData;
    this.carried = bytes.subarray(at);
    if (kept > 0 && !this.destroyed && !this.push(bytes.subarray(0, kept))) this.socket?.pause();
    return rest;
  }

  override _read(): void {
    this.socket?.resume();
  }

  /** The remaining rows are read and dropped, so that the session stays usable. */
  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket?.resume();
    done(error);
  }

  handleCommandComplete(): void {}

  /** The stream ends only here, because a foreign key can still refuse a DELETE after its last row was sent. */
  handleReadyForQuery(): void {
    this.push(null);
  }

  handleError(error: Error): void {
    this.destroy(error);
  }
}
