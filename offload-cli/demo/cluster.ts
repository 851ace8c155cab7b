import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { chmod, chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import { UserError } from "../../connector/errors.ts";

const run = promisify(execFile);

/** A throwaway PostgreSQL on loopback. */
export interface Cluster {
  /** The URL by which its superuser connects to the database `postgres`. */
  readonly url: string;
  readonly port: number;
  restart(mode: "fast" | "immediate"): Promise<void>;
  /** Stops the server and removes its files. */
  stop(): Promise<void>;
}

/** Debian, PostgreSQL's own RPMs and Homebrew keep each version's programs in a folder that is off the PATH. */
const VERSIONED_FOLDERS = [
  ["/usr/lib/postgresql", ""],
  ["/usr", "pgsql-"],
  ["/opt/homebrew/opt", "postgresql@"],
  ["/usr/local/opt", "postgresql@"],
] as const;
const OLDEST_VERSION = 15;

/** The path of one of PostgreSQL's programs: in PG_BINDIR, or else of the newest version installed. */
export function postgresProgram(name: string): string {
  const { PG_BINDIR: chosen, PATH = "" } = process.env;
  const versioned = VERSIONED_FOLDERS.flatMap(([parent, prefix]) =>
    (existsSync(parent) ? readdirSync(parent) : [])
      .filter((entry) => entry.startsWith(prefix) && Number(entry.slice(prefix.length)) >= OLDEST_VERSION)
      .sort()
      .reverse()
      .map((entry) => join(parent, entry, "bin")),
  );
  const folders = chosen ? [chosen] : [...versioned, ...PATH.split(delimiter)];
  const path = folders.map((folder) => resolve(folder, name)).find(existsSync);
  if (path) return path;
  throw new UserError(
    `PostgreSQL's ${name} was not found${chosen ? ` in ${chosen}` : ""}`,
    `Install the server of PostgreSQL ${OLDEST_VERSION} or later, or set PG_BINDIR to the folder of its programs`,
  );
}

export async function freePort(wanted = 0): Promise<number> {
  const server = createServer().listen(wanted, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** The OS account to run the server as, where this process is root, since PostgreSQL refuses to run as root. */
async function serverAccount(): Promise<{ uid: number; gid: number } | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  const id = async (flag: string) => Number((await run("id", [flag, "postgres"])).stdout);
  try {
    return { uid: await id("-u"), gid: await id("-g") };
  } catch (error) {
    const cause = "PostgreSQL does not run as root, and there is no user postgres to run it as";
    throw new UserError(cause, "Run this as another user", { cause: error });
  }
}

export async function startCluster(settings: Readonly<Record<string, string>> = {}): Promise<Cluster> {
  const folder = await mkdtemp(join(tmpdir(), "tierline-postgres-"));
  return startIn(folder, settings).catch(async (error: unknown) => {
    await rm(folder, { recursive: true, force: true });
    throw error;
  });
}

async function startIn(folder: string, settings: Readonly<Record<string, string>>): Promise<Cluster> {
  const data = join(folder, "data");
  const password = randomBytes(12).toString("hex");
  const account = await serverAccount();
  // HOME is set because postgres_fdw looks for certificates there, and fails if it may not read the folder.
  const options = { ...account, cwd: folder, env: { ...process.env, HOME: folder } };
  const program = (name: string, ...args: string[]) => run(postgresProgram(name), args, options);
  const control = (...args: string[]) => program("pg_ctl", "-D", data, "-l", join(folder, "log"), "-w", ...args);

  await writeFile(join(folder, "password"), password);
  await chmod(join(folder, "password"), 0o644);
  if (account) await chown(folder, account.uid, account.gid);
  const access = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile=password"];
  await program("initdb", "-D", data, ...access, "-E", "UTF8", "--locale=C.UTF-8", "--no-sync");

  const port = await freePort();
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", timezone: "UTC", ...settings };
  const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`);
  await writeFile(join(data, "postgresql.conf"), lines.join(""), { flag: "a" });
  await control("start").catch(async (error: unknown) => {
    // An interrupted pg_ctl may have started the server all the same.
    await control("-m", "immediate", "stop").catch(() => {});
    throw error;
  });
  return {
    url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`,
    port,
    restart: async (mode) => void (await control("-m", mode, "restart")),
    async stop() {
      await control("-m", "immediate", "stop");
      await rm(folder, { recursive: true });
    },
  };
}
