#!/usr/bin/env node
import { runAsProcess } from "../commands/program.ts";

await runAsProcess(["offload", ...process.argv.slice(2)]);
