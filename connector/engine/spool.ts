import { EventEmitter, once } from "node:events";
import type { FileHandle } from "node:fs/promises";
import { Deserializer, Serializer } from "node:v8";
import type { Batch } from "../rows/batch.ts";
import type { Scratch } from "../storage/object-store.ts";

const AHEAD_BATCHES = 4;
const MOST_BYTES = 4 * 2 ** 30;
const MOST_FILE_BYTES = 256 * 2 ** 20;

interface Disk {
  readonly scratch: Scratch;
  freeBytes: number;
}

type Load = () => Promise<Batch>;

/** A temporary file of batches. It is unlinked as soon as it is open, so that it cannot outlive the process. */
class SpoolFile {
  private handle: FileHandle | undefined;
  private size = 0;
  private failed = false;
  mostBytes = MOST_FILE_BYTES;

  constructor(private readonly disk: Disk) {}

  get hasRoom(): boolean {
    return !this.failed && this.size < this.mostBytes && this.disk.freeBytes > 0;
  }

  /** Writes a batch to the file, and gives the function that reads it back. Undefined if writing fails. */
  async park(batch: Batch): Promise<Load | undefined> {
    // Unlike v8.serialize, a Serializer keeps each typed array's offset, and so its alignment.
    const writer = new Serializer();
    writer.writeHeader();
    writer.writeValue(batch);
    const bytes = writer.releaseBuffer();
    const [at, { length }] = [this.size, bytes];
    try {
      this.handle ??= await this.disk.scratch.openFile();
      await this.handle.writeFile(bytes);
    } catch {
      this.failed = true;
      return undefined;
    }
    this.size += length;
    this.disk.freeBytes -= length;
    const { handle } = this;
    return async () => {
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, at);
      const reader = new Deserializer(buffer.subarray(0, bytesRead));
      reader.readHeader();
      return reader.readValue();
    };
  }

  async close(): Promise<void> {
    this.disk.freeBytes += this.size;
    await this.handle?.close();
  }
}

/** What a query that runs through the spool is given. */
export interface SpoolControls {
  readonly signal: AbortSignal;
  isSpooling(): boolean;
  /** Holds rows back until the query ends or the file is full, so that a query that fails can run again. */
  withhold(mostBytes?: number): void;
}

/**
 * A query keeps the backend's memory until its last row is taken. So while more are open than fit, the rows that their
 * readers have not taken wait in files.
 */
export class Spool {
  private readonly disk: Disk;
  private readonly open = new Set<EventEmitter>();

  constructor(
    scratch: Scratch,
    /** How many queries fit in the backend's memory, in the unit of each query's `share`. */
    private room: number,
  ) {
    this.disk = { scratch, freeBytes: MOST_BYTES };
  }

  async *through(
    start: (controls: SpoolControls) => AsyncIterable<Batch>,
    share: number,
    cancelled: AbortSignal,
  ): AsyncGenerator<Batch, void> {
    const left = new AbortController();
    const signal = AbortSignal.any([cancelled, left.signal]);
    const [file, events] = [new SpoolFile(this.disk), new EventEmitter()];
    const ready: Load[] = [];
    let withheld = false;
    const withhold = (mostBytes = MOST_FILE_BYTES) => {
      withheld = true;
      file.mostBytes = mostBytes;
    };
    const isSpooling = () => (withheld || this.room < 0) && file.hasRoom;
    const fill = async () => {
      for await (const batch of start({ signal, isSpooling, withhold })) {
        let parked: Load | undefined;
        while (!parked && ready.length >= AHEAD_BATCHES) {
          if (isSpooling()) parked = await file.park(batch);
          else if (withheld) {
            withheld = false;
            events.emit("filled");
          } else await once(events, "room", { signal });
        }
        ready.push(parked ?? (async () => batch));
        events.emit("filled");
      }
    };
    this.room -= share;
    if (this.room < 0) for (const other of this.open) other.emit("room");
    this.open.add(events);
    const filling = fill();
    const settled = Promise.allSettled([filling]).then(([{ status }]) => {
      if (status === "rejected") ready.length = 0;
      withheld = false;
      this.room += share;
      this.open.delete(events);
      events.emit("filled");
    });
    try {
      while (ready.length > 0 || this.open.has(events)) {
        signal.throwIfAborted();
        const load = withheld ? undefined : ready.shift();
        events.emit("room");
        if (load) yield await load();
        else await once(events, "filled");
      }
      await filling;
    } finally {
      left.abort();
      await settled;
      await file.close();
    }
  }
}
