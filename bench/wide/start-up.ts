import { fileURLToPath } from "node:url";
import { timeBeside } from "../lab/findings.ts";
import { type Measure, race } from "../lab/harness.ts";
import { outputOf, printing } from "./contenders.ts";

const SMART_CONNECTOR = fileURLToPath(new URL("../../offload-cli/bin/smart-connector.js", import.meta.url));

export const startUp: Measure = async (lab) => {
  const ms = await race(lab.rounds * 3, {
    node: { run: () => outputOf(process.execPath, "-e", "0") },
    tierline: printing("Usage: tierline", () => lab.tierline("--help")),
    connector: printing("smart-connector", () => outputOf(process.execPath, SMART_CONNECTOR, "--help")),
  });
  return [
    timeBeside("Time of tierline --help", ms.tierline, "node -e 0", ms.node),
    timeBeside("Time of smart-connector --help", ms.connector, "node -e 0", ms.node),
  ];
};
