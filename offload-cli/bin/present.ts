#!/usr/bin/env node
import { runProgram } from "../commands/program.ts";

process.exitCode = await runProgram(["present", ...process.argv.slice(2)], process);
