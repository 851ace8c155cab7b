#!/usr/bin/env node
import { runProgram } from "../commands/program.ts";

process.exitCode = await runProgram(["offload", ...process.argv.slice(2)], process);
