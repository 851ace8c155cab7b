#!/usr/bin/env node
import { runAsProcess } from "../commands/program.ts";

await runAsProcess(["present", ...process.argv.slice(2)]);
