import { startTrino } from "../../bench/lab/trino-server.ts";

/** Its zone is far from UTC, so that a conversion which leans on the server's zone shows. */
const TWO_NODES = {
  workers: 1,
  jvm: ["-Xmx1G", "-XX:TieredStopAtLevel=1", "-Duser.timezone=Asia/Kathmandu"],
  config: { "task.concurrency": 2 },
};

/** Hands the backend's own settings to every site. Without OFFLOAD_TRINO_URL, a Trino is started. */
export default async function setup(project) {
  const { OFFLOAD_BACKEND, OFFLOAD_TRINO_URL } = process.env;
  if (!OFFLOAD_BACKEND) throw new Error("Set OFFLOAD_BACKEND and its settings, as docs/backends.md describes");
  const trino = OFFLOAD_BACKEND === "trino" && !OFFLOAD_TRINO_URL ? await startTrino(TWO_NODES) : undefined;
  const own = Object.entries(process.env).filter(([name]) =>
    /^OFFLOAD_(BACKEND$|TRINO_|BIGQUERY_|SNOWFLAKE_)/.test(name),
  );
  project.provide("backendEnv", {
    ...Object.fromEntries(own),
    ...(trino && { OFFLOAD_TRINO_URL: `${trino.url}/hive` }),
  });
  return () => trino?.stop();
}
