// PostgreSQL's wire protocol, version 3: the messages that a server writes, and a reader for those it is sent.

export class ProtocolError extends Error {
  readonly code = "08P01";
}

export const STARTUP_CODES = { protocol3: 196_608, cancel: 80_877_102, ssl: 80_877_103, gss: 80_877_104 } as const;

export function int16(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(2);
  bytes.writeUInt16BE(value & 0xffff);
  return bytes;
}

export function int32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeInt32BE(value | 0);
  return bytes;
}

export const cstring = (text: string): Buffer => Buffer.from(`${text.replaceAll("\0", "")}\0`);

export function message(type: string, ...parts: readonly Uint8Array[]): Buffer {
  const length = parts.reduce((bytes, part) => bytes + part.length, 4);
  const bytes = Buffer.allocUnsafe(1 + length);
  bytes[0] = type.charCodeAt(0);
  let at = bytes.writeInt32BE(length, 1);
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

export const commandComplete = (tag: string): Buffer => message("C", cstring(tag));

export const readyForQuery = (status: "I" | "T" | "E"): Buffer => message("Z", Buffer.from(status));

export function errorResponse(severity: "ERROR" | "FATAL", code: string, text: string): Buffer {
  return message("E", ...[`S${severity}`, `V${severity}`, `C${code}`, `M${text}`, ""].map(cstring));
}

export const noticeResponse = (text: string): Buffer =>
  message("N", ...["SNOTICE", "VNOTICE", "C00000", `M${text}`, ""].map(cstring));

const TEXT_OID = 25;

/** Describes a row of text columns. Only the first can be named, as postgres_fdw reads columns by position. */
export function rowDescription(columns: number, firstName = ""): Buffer {
  const type = Buffer.concat([int32(0), int16(0), int32(TEXT_OID), int16(-1), int32(-1), int16(0)]);
  const fields = Array.from({ length: columns }, (_, index) => [cstring(index ? "" : firstName), type]);
  return message("T", int16(columns), ...fields.flat());
}

/** A count and then that many text values, as both a row and a Bind hold them. */
export function textValues(values: readonly (string | null)[]): Buffer[] {
  const cell = (value: string) => [int32(Buffer.byteLength(value)), Buffer.from(value)];
  return [int16(values.length), ...values.flatMap((value) => (value === null ? int32(-1) : cell(value)))];
}

export const dataRow = (values: readonly string[]): Buffer => message("D", ...textValues(values));

/** Reads a message's body field by field. */
export class FieldReader {
  private at = 0;

  constructor(private readonly body: Buffer) {}

  bytes(count = this.body.length - this.at): Buffer {
    if (count < 0 || this.at + count > this.body.length) throw new ProtocolError("The message ends too soon");
    this.at += count;
    return this.body.subarray(this.at - count, this.at);
  }

  int16(): number {
    return this.bytes(2).readUInt16BE();
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  cstring(): string {
    const end = this.body.indexOf(0, this.at);
    if (end < 0) throw new ProtocolError("A string in the message has no end");
    const bytes = this.bytes(end + 1 - this.at);
    return bytes.toString("utf8", 0, bytes.length - 1);
  }

  /** Reads a count, and then that many items. */
  list<T>(item: () => T): T[] {
    return Array.from({ length: this.int16() }, item);
  }

  /** Reads a length, and then that many bytes of text. The length -1 stands for null. */
  text(): string | null {
    const length = this.int32();
    return length === -1 ? null : this.bytes(length).toString();
  }

  /** Reads the names and values of a start-up packet. */
  parameters(): Map<string, string> {
    const parameters = new Map<string, string>();
    for (let name = this.cstring(); name; name = this.cstring()) parameters.set(name, this.cstring());
    return parameters;
  }
}
