const FIRST_BYTES = 64 * 1024;
const MOST_KEPT_BYTES = 8 * 1024 * 1024;
/** The spare buffers may hold all the pieces that one FETCH of long rows has under way. */
const MOST_SPARE_BYTES = 16 * 1024 * 1024;

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** A growable buffer whose memory is used again. `buffer` and `view` change when it grows or is taken. */
export class ByteSink {
  buffer: Buffer = Buffer.alloc(0);
  view = viewOf(this.buffer);
  length = 0;
  private readonly spares: Buffer[] = [];

  /** Makes room for this many bytes after `length`. */
  reserve(bytes: number): void {
    const needed = this.length + bytes;
    if (needed <= this.buffer.length) return;
    const spare = this.spares.pop();
    // Sizes are rounded up, so that a buffer that is given back is likely to fit the next piece too.
    const size = Math.ceil((needed + this.length) / FIRST_BYTES) * FIRST_BYTES;
    const next = spare && spare.length >= needed ? spare : Buffer.allocUnsafeSlow(size);
    this.buffer.copy(next, 0, 0, this.length);
    this.use(next);
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Hands the bytes over and starts empty. They stay as they are until they are given back. */
  take(): Buffer {
    const bytes = this.buffer.subarray(0, this.length);
    this.use(Buffer.alloc(0));
    this.length = 0;
    return bytes;
  }

  /** Returns a buffer from `take` for reuse. Call it once, when nothing reads the bytes any more, as in a socket's write callback. */
  giveBack(bytes: Buffer): void {
    const size = bytes.buffer.byteLength;
    const kept = this.spares.reduce((sum, { length }) => sum + length, size);
    if (kept <= MOST_SPARE_BYTES && size <= MOST_KEPT_BYTES) this.spares.push(Buffer.from(bytes.buffer));
  }

  /** Forgets the bytes, and lets go of the memory that a huge value made it take. */
  clear(): void {
    if (this.buffer.length > MOST_KEPT_BYTES) this.use(Buffer.alloc(0));
    this.length = 0;
  }

  private use(buffer: Buffer): void {
    this.buffer = buffer;
    this.view = viewOf(buffer);
  }
}
