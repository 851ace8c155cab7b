// A throwaway Trino on loopback, for the benchmark and for the backend's tests.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { allRows } from "../../connector/backends/remote/service.ts";
import { TrinoClient } from "../../connector/backends/trino/client.ts";
import { freePort } from "../../offload-cli/demo/cluster.ts";

type Properties = Readonly<Record<string, string | number | boolean>>;

interface TrinoSetup {
  /** The number of workers. With none, the coordinator does the work itself. */
  readonly workers: number;
  readonly jvm: readonly string[];
  readonly config?: Properties;
  /** More properties of the catalog `hive`. */
  readonly hive?: Properties;
  /** The catalogs besides `hive` and `tpch`, by name. */
  readonly catalogs?: Readonly<Record<string, Properties>>;
}

const PATIENCE_MS = 300_000;

const writeProperties = (path: string, values: Properties) =>
  writeFile(
    path,
    Object.entries(values).map(([name, value]) => `${name}=${value}\n`),
  );

async function startNode(home: string, root: string, name: string, setup: TrinoSetup, role: Properties) {
  const folder = join(root, name);
  await mkdir(join(folder, "etc/catalog"), { recursive: true });
  await mkdir(join(folder, "plugin"));
  const hive = {
    "connector.name": "hive",
    "fs.hadoop.enabled": true,
    "hive.metastore": "file",
    "hive.metastore.catalog.dir": `file://${root}/metastore`,
    "hive.security": "allow-all",
    "hive.parquet.time-zone": "UTC",
    ...setup.hive,
  };
  for (const [catalog, values] of Object.entries({ hive, tpch: { "connector.name": "tpch" }, ...setup.catalogs })) {
    const plugin = `plugin/${values["connector.name"]}`;
    await symlink(join(home, plugin), join(folder, plugin));
    await writeProperties(join(folder, `etc/catalog/${catalog}.properties`), values);
  }
  await writeProperties(join(folder, "etc/config.properties"), {
    "node.environment": "test",
    "node.id": name,
    "node.bind-ip": "127.0.0.1",
    "node.internal-address": "127.0.0.1",
    "http-server.log.enabled": false,
    "query.max-history": 20,
    "query.min-expire-age": "10s",
    ...setup.config,
    ...role,
  });
  const log = openSync(join(folder, "log"), "w");
  const options = [...setup.jvm, "-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"];
  const child = spawn("java", ["-cp", join(home, "lib/*"), ...options, "io.trino.server.TrinoServer"], {
    cwd: folder,
    stdio: ["ignore", log, log],
  });
  return { child, exited: once(child, "exit"), log: join(folder, "log") };
}

const ask = <Reply>(address: string): Promise<Reply | undefined> =>
  fetch(address, { headers: { "X-Trino-User": "test" } })
    .then((response) => response.json() as Promise<Reply>)
    .catch(() => undefined);

async function isReady(urls: readonly string[]): Promise<boolean> {
  for (const url of urls) if ((await ask<{ starting: boolean }>(`${url}/v1/info`))?.starting !== false) return false;
  if ((await ask<unknown[]>(`${urls[0]}/v1/node`))?.length !== urls.length - 1) return false;
  // The scheduler learns of a node's catalogs some seconds after the node has started, and fails every scan until then.
  const client = new TrinoClient({ OFFLOAD_TRINO_URL: `${urls[0]}/hive` });
  return allRows(client, "SELECT max(name) FROM tpch.tiny.nation").then(
    () => true,
    () => false,
  );
}

/** Installs Trino if it is missing. Run it from the root of the repository. */
export async function startTrino(setup: TrinoSetup): Promise<{ url: string; stop(): Promise<void> }> {
  const home = (await promisify(execFile)("sh", ["scripts/trino-home.sh"])).stdout.trim();
  const root = await mkdtemp(join(tmpdir(), "tierline-trino-"));
  const ports = await Promise.all(Array.from({ length: setup.workers + 1 }, () => freePort()));
  const url = `http://127.0.0.1:${ports[0]}`;
  const nodes = await Promise.all(
    ports.map((port, index) =>
      startNode(home, root, `node${index}`, setup, {
        coordinator: index === 0,
        ...(index === 0 && { "node-scheduler.include-coordinator": setup.workers === 0 }),
        "http-server.http.port": port,
        "discovery.uri": url,
      }),
    ),
  );
  const stop = async () => {
    for (const { child } of nodes) child.kill("SIGKILL");
    await Promise.all(nodes.map(({ exited }) => exited));
    await rm(root, { recursive: true });
  };
  const urls = ports.map((port) => `http://127.0.0.1:${port}`);
  for (const started = Date.now(); !(await isReady(urls)); await setTimeout(500)) {
    const dead = nodes.find(({ child }) => child.exitCode !== null);
    if (!dead && Date.now() - started < PATIENCE_MS) continue;
    const log = await readFile(dead?.log ?? join(root, "node0/log"), "utf8");
    await stop();
    throw new Error(`Trino did not start:\n${log.slice(-3000)}`);
  }
  return { url, stop };
}
