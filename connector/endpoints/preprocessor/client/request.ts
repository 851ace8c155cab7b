// This client uses a plain socket and one reused buffer: node:http takes longer to load and allocates for every read.
import { connect } from "node:net";
import { codeOf, messageOf, UserError } from "../../../errors.ts";
import { LENGTH_BYTES, ROWS_PATH } from "./frames.ts";
import { trustingOnly } from "./trust.ts";

export interface Endpoint {
  readonly host: string;
  readonly port: number;
  readonly secret: string;
  /** The connector's certificate in PEM, if it uses TLS. */
  readonly certificate?: Buffer | undefined;
}

const BUFFER_BYTES = 1024 * 1024;

function refusal(status: string, address: string): UserError {
  return / 401\b/.test(status)
    ? new UserError(`The connector at ${address} refused the secret`, "Use the OFFLOAD_HOME that it runs with")
    : new UserError(`${address} answered "${status}"`, "Check that OFFLOAD_HTTP_PORT is the connector's port");
}

function unreachable(error: Error, address: string): UserError {
  const code = codeOf(error) ?? messageOf(error);
  return /CERT|SSL|SIGN/.test(code)
    ? new UserError(
        `${address} did not show the certificate in OFFLOAD_TLS_CERT (${code})`,
        "Restart `tierline serve` with it",
      )
    : new UserError(`The connector is not running at ${address} (${code})`, "Start it with `tierline serve`");
}

/** Sends a location file and passes on the records. Each buffer is valid only until `onRecords` returns. */
export async function requestRows(
  { host, port, secret, certificate }: Endpoint,
  location: Buffer,
  headers: Readonly<Record<string, string | undefined>>,
  onRecords: (records: Buffer) => void,
): Promise<void> {
  const address = `${host}:${port}`;
  const tls = certificate && (await import("node:tls"));
  let buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  let filled = 0;
  let inBody = false;

  /** Handles the frames that have fully arrived. True if the last of them marked the end. */
  function consume(): boolean {
    let at = 0;
    if (!inBody) {
      const blankLine = buffer.subarray(0, filled).indexOf("\r\n\r\n");
      if (blankLine < 0) return false;
      const status = buffer.toString("latin1", 0, buffer.indexOf("\r\n"));
      if (!/^HTTP\/1\.. 200\b/.test(status)) throw refusal(status, address);
      inBody = true;
      at = blankLine + 4;
    }
    while (filled - at >= LENGTH_BYTES) {
      const length = buffer.readInt32BE(at);
      const end = at + LENGTH_BYTES + Math.abs(length);
      if (end > filled) break;
      if (length === 0) return true;
      if (length < 0) throw new Error(buffer.toString("utf8", at + LENGTH_BYTES, end));
      onRecords(buffer.subarray(at + LENGTH_BYTES, end));
      at = end;
    }
    if (at > 0) buffer.copyWithin(0, at, filled);
    filled -= at;
    return false;
  }

  function freeSpace(): Buffer {
    if (filled === buffer.length) buffer = Buffer.concat([buffer], buffer.length * 2);
    return buffer.subarray(filled);
  }

  return new Promise<void>((resolve, reject) => {
    const callback = (bytes: number) => {
      filled += bytes;
      try {
        if (!consume()) return true;
        resolve();
      } catch (error) {
        reject(error);
      }
      socket.destroy();
      return false;
    };
    const options = { host, port, onread: { buffer: freeSpace, callback } };
    const socket = tls ? tls.connect({ ...options, ...trustingOnly(certificate) }) : connect(options);
    let isSent = false;
    const brokeOff = () =>
      new UserError(`The connector at ${address} stopped before the last row`, "See its log, then run the query again");
    socket.on("close", () => reject(brokeOff()));
    socket.on("error", (error) => reject(isSent ? brokeOff() : unreachable(error, address)));
    const all = { ...headers, authorization: `Bearer ${secret}`, "content-length": location.length };
    const lines = Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${value}\r\n`));
    socket.once(tls ? "secureConnect" : "connect", () => {
      isSent = true;
      // HTTP/1.0 has no chunks, so the body is the frames alone.
      socket.write(Buffer.concat([Buffer.from(`POST ${ROWS_PATH} HTTP/1.0\r\n${lines.join("")}\r\n`), location]));
    });
  });
}
