import { startCluster } from "../../offload-cli/demo/cluster.ts";

/** One cluster serves the whole run; each test file makes its own database in it. */
export default async function setup(project) {
  const cluster = await startCluster({
    // Autovacuum would visit each of the hundreds of databases once a minute, and change plans at random moments.
    autovacuum: "off",
    fsync: "off",
    full_page_writes: "off",
    // Compiling a plan takes longer than running it on so few rows.
    jit: "off",
    max_connections: "300",
    shared_buffers: "256MB",
    wal_level: "logical",
  });
  project.provide("clusterUrl", cluster.url);
  return () => cluster.stop();
}
