import { defineConfig } from "vitest/config";
import { OFFLINE_AWS } from "./bench/lab/offline-aws.ts";
import { LongFilesFirst } from "./test/support/sequencer.ts";

/** These take minutes together, so `npm run test:slow` runs them, and `npm test` stays short enough for CI. */
export const SLOW_TESTS = [
  "test/changes/model.test.ts",
  "test/erase/kill.test.ts",
  "test/erase/kinds.test.ts",
  "test/families/kill.test.ts",
  "test/families/keys.test.ts",
  "test/families/shapes.test.ts",
  "test/families/whole-life.test.ts",
  "test/fold/commands.test.ts",
  "test/life/kill.test.ts",
  "test/load/load.test.ts",
  "test/offload/flights.test.ts",
  "test/operate/kill.test.ts",
  "test/operate/schema-sync.test.ts",
  "test/report/bottlenecks.test.ts",
];

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: SLOW_TESTS,
    globalSetup: ["test/support/build.ts", "test/support/global-setup.ts"],
    // Left alone, the clouds' libraries probe metadata addresses: Snowflake's as it is imported.
    env: {
      ...OFFLINE_AWS,
      SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true",
      SNOWFLAKE_DISABLE_MINICORE: "1",
      SF_OCSP_RESPONSE_CACHE_SERVER_ENABLED: "false",
      METADATA_SERVER_DETECTION: "none",
      GCE_METADATA_HOST: "127.0.0.1:9",
    },
    // Loading the product and starting its planning threads takes seconds, so a worker does that once for all its files.
    isolate: false,
    // Tests often wait for PostgreSQL or a lock, so two cores keep three workers busy.
    maxWorkers: 3,
    sequence: { sequencer: LongFilesFirst },
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
