// This folder imports only node: modules and errors.ts, so it starts fast and can be copied for the database's OS user.
import { readFileSync, statSync, writeSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { codeOf, messageOf, UserError } from "../../../errors.ts";
import { describeOrigin, findCaller } from "./caller.ts";
import { failureRecord, isExternalTable } from "./failure.ts";
import { CALLER_HEADER, MOST_LOCATION_BYTES, ORIGIN_HEADER, VERSION_HEADER } from "./frames.ts";
import { type Endpoint, requestRows } from "./request.ts";

const USAGE = `Usage: smart-connector FILE

Writes the rows that a location file asks for to standard output. The file is JSON, such as
  { "table": "sh.sales", "columns": ["time_id", "amount_sold"], "filter": "amount_sold > 100" }

  --check   test that this user can read the connector's secret
`;

/** Writes synchronously, so that a busy reader blocks this program and thereby slows the connector. */
function writeAll(descriptor: number, bytes: Buffer): void {
  for (let at = 0; at < bytes.length; ) {
    try {
      at += writeSync(descriptor, bytes, at);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function read(what: string, path: string, nextStep: string): Buffer {
  try {
    if (statSync(path).size <= MOST_LOCATION_BYTES) return readFileSync(path);
  } catch (error) {
    throw new UserError(`The ${what} ${path} cannot be read (${codeOf(error)})`, nextStep);
  }
  throw new UserError(`The ${what} ${path} is over ${MOST_LOCATION_BYTES >> 20} MB`, nextStep);
}

/** The wrapper script passes the address in variables, as the database's OS user may not read the settings. */
async function findEndpoint(): Promise<Endpoint> {
  const secretAt = (path: string) =>
    read("connector's secret", path, "Check OFFLOAD_HOME, and that `tierline serve` has run with it").toString().trim();
  const certificateAt = (path: string | undefined) =>
    path ? read("TLS certificate", path, "Check OFFLOAD_TLS_CERT, and let this user read it") : undefined;
  const { OFFLOAD_SECRET_FILE: file, OFFLOAD_ADVERTISE: host, OFFLOAD_HTTP_PORT: port, OFFLOAD_TLS_CERT } = process.env;
  if (file && host && port)
    return { host, port: Number(port), secret: secretAt(file), certificate: certificateAt(OFFLOAD_TLS_CERT) };
  const [{ loadSettings }, { secretPath }, { certificatePath }] = await Promise.all([
    import("../../../settings.ts"),
    import("../../../secret.ts"),
    import("../../../tls.ts"),
  ]);
  const settings = loadSettings();
  return {
    host: settings.advertise,
    port: settings.httpPort,
    secret: secretAt(secretPath(settings)),
    certificate: certificateAt(certificatePath(settings)),
  };
}

const readerLeft = (error: unknown): boolean => ["EPIPE", "ECONNRESET"].includes(codeOf(error) ?? "");

/** Refuses a location file outside its folder: Oracle runs the wrapper on any file, even one that a user wrote. */
function checkPlace(path: string): void {
  const folder = process.env.OFFLOAD_LOCATIONS;
  if (!folder || dirname(resolve(path)) === folder) return;
  throw new UserError(`The location file ${path} is not in ${folder}`, "Have an administrator put it there");
}

async function stream(path: string): Promise<void> {
  checkPlace(path);
  const location = read("location file", path, "Check its path and permissions");
  const caller = findCaller();
  const version = process.env.OFFLOAD_VERSION;
  let started = false;
  try {
    const headers = {
      [CALLER_HEADER]: caller,
      [ORIGIN_HEADER]: describeOrigin(),
      [VERSION_HEADER]: version && encodeURIComponent(version),
    };
    await requestRows(await findEndpoint(), location, headers, (records) => {
      started = true;
      writeAll(1, records);
    });
  } catch (error) {
    if (readerLeft(error)) return;
    // A database needs a failure record. A person at a terminal who got no rows needs only the error message.
    if (started || caller || version || isExternalTable(location))
      tryWrite(1, failureRecord(location, messageOf(error)));
    throw error;
  }
}

function tryWrite(descriptor: number, bytes: Buffer): void {
  try {
    writeAll(descriptor, bytes);
  } catch {
    // The exit code still reports the failure.
  }
}

/** Runs the smart-connector program, and gives its exit code. */
export async function smartConnector(args: readonly string[]): Promise<number> {
  const [path] = args;
  try {
    if (path === undefined || args.length > 1) {
      throw new UserError("smart-connector takes one location file", "See smart-connector --help");
    }
    if (path === "--help" || path === "-h") writeAll(1, Buffer.from(USAGE));
    else if (path === "--check") await findEndpoint();
    else await stream(path);
    return 0;
  } catch (error) {
    tryWrite(2, Buffer.from(`error: ${messageOf(error)}\n`));
    return 1;
  }
}
