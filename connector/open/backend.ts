import { setFlagsFromString } from "node:v8";
import type { Backend } from "../backends/backend.ts";
import type { Settings } from "../settings.ts";

/** Opens the configured backend, and loads no other backend's library. */
export async function openBackend(settings: Settings): Promise<Backend> {
  // Row buffers count towards the heap's limit. With less room than this, moving rows starts a full collection every 24 MB.
  setFlagsFromString("--heap-growing-percent=200");
  switch (settings.backend) {
    case "duckdb":
      return (await import("../backends/local/backend.ts")).openDuckDb(settings);
    case "trino":
      return (await import("../backends/trino/backend.ts")).openTrino(settings);
    case "bigquery":
      return (await import("../backends/bigquery/backend.ts")).openBigQuery(settings);
    case "snowflake":
      return (await import("../backends/snowflake/backend.ts")).openSnowflake(settings);
  }
}
