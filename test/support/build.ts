import { execFileSync } from "node:child_process";

/** Planning threads and spawned programs run from dist/, which must match the source under test. */
export default function setup() {
  execFileSync("npx", ["tsc", "--noCheck"], { stdio: "inherit" });
  execFileSync("npx", ["rolldown", "--config"]);
}
