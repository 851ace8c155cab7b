import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pRetry from "p-retry";
import { freePort, postgresProgram } from "../../offload-cli/demo/cluster.ts";
import { type Measure, race } from "../lab/harness.ts";

const CLIENTS = 8;
const TRANSACTIONS = 80_000;

const pgbench = (...args: string[]) => promisify(execFile)(postgresProgram("pgbench"), args);

/** Runs PgBouncer in session mode, which is like the gateway: one server connection for each client. */
async function withPgBouncer<T>(url: string, work: (url: string) => Promise<T>): Promise<T> {
  const { hostname, port, username, password } = new URL(url);
  const [folder, listenPort] = await Promise.all([mkdtemp(join(tmpdir(), "tierline-pgbouncer-")), freePort()]);
  await chmod(folder, 0o755);
  await writeFile(join(folder, "users"), `"${username}" "${password}"\n`);
  const lines = [
    ...["[databases]", `* = host=${hostname} port=${port}`],
    ...["[pgbouncer]", `listen_addr = ${hostname}`, `listen_port = ${listenPort}`, "unix_socket_dir ="],
    ...["pool_mode = session", "auth_type = scram-sha-256", `auth_file = ${join(folder, "users")}`],
    // PgBouncer refuses to run as root.
    ...(process.getuid?.() === 0 ? ["user = postgres"] : []),
  ];
  await writeFile(join(folder, "pgbouncer.ini"), `${lines.join("\n")}\n`);
  const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
  const bouncer = spawn("pgbouncer", [join(folder, "pgbouncer.ini")], { env, stdio: "ignore" });
  try {
    await once(bouncer, "spawn").catch(() =>
      Promise.reject(new Error("PgBouncer is missing: apt-get install pgbouncer")),
    );
    const bounced = Object.assign(new URL(url), { port: listenPort }).href;
    const untilExit = { retries: Infinity, factor: 1, minTimeout: 50, shouldRetry: () => bouncer.exitCode === null };
    await pRetry(() => pgbench("-nS", "-t1", bounced), untilExit).catch((cause: unknown) => {
      throw new Error("PgBouncer did not start", { cause });
    });
    return await work(bounced);
  } finally {
    bouncer.kill();
    await rm(folder, { recursive: true });
  }
}

/** What the gateway costs a statement that reads no hybrid view. */
export const gateway: Measure = async (lab) => {
  await lab.serve();
  await pgbench("-iq", lab.url);
  const through = (url: string) => ({
    run: async () => void (await pgbench("-nS", `-c${CLIENTS}`, `-t${TRANSACTIONS / CLIENTS}`, url)),
  });
  const times = await withPgBouncer(lab.url, (bounced) =>
    race(lab.rounds, { gateway: through(lab.gatewayUrl), pgBouncer: through(bounced), direct: through(lab.url) }),
  );
  const rate = (ms: number) => Math.round((TRANSACTIONS * 1000) / ms).toLocaleString("en");
  return [
    {
      name: "pgbench -S, share of PgBouncer",
      figures: `${rate(times.gateway)} a second; PgBouncer ${rate(times.pgBouncer)}; direct ${rate(times.direct)}`,
      value: (100 * times.pgBouncer) / times.gateway,
      unit: "%",
      target: { atLeast: 70 },
    },
  ];
};
