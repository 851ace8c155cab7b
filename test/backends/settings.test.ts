import { tmpdir } from "node:os";
import { expect, test } from "vitest";
import { importSdk } from "../../connector/backends/remote/service.ts";
import { openBackend } from "../../connector/open/backend.ts";
import { loadSettings } from "../../connector/settings.ts";

// Each is refused before a library is loaded or an address is used.
test.each([
  ["trino", {}, "OFFLOAD_TRINO_URL is not set"],
  ["trino", { OFFLOAD_TRINO_URL: "http://127.0.0.1:9" }, "OFFLOAD_TRINO_URL cannot be read"],
  ["trino", { OFFLOAD_TRINO_URL: "http://me:secret@127.0.0.1:9/hive" }, "only over TLS"],
  ["bigquery", { OFFLOAD_BIGQUERY_DATASET: "cold" }, "Set it to project.dataset"],
  ["bigquery", { OFFLOAD_BIGQUERY_DATASET: "acme.cold" }, "OFFLOAD_BIGQUERY_CREDENTIALS is not set"],
  ["snowflake", { OFFLOAD_SNOWFLAKE_SCHEMA: "cold" }, "Set it to database.schema"],
  ["snowflake", { OFFLOAD_SNOWFLAKE_SCHEMA: "acme.cold" }, "OFFLOAD_SNOWFLAKE_ACCOUNT is not set"],
])("%s with %j says what to set", async (name, env, message) => {
  await expect(openBackend(loadSettings({ OFFLOAD_HOME: tmpdir(), OFFLOAD_BACKEND: name, ...env }))).rejects.toThrow(
    message,
  );
});

test("a library that is not installed says what to install", async () => {
  const absent = "tierline-absent-library";
  await expect(importSdk("Snowflake", "snowflake-sdk@3", () => import(absent))).rejects.toThrow(
    "Run npm install snowflake-sdk@3",
  );
});
