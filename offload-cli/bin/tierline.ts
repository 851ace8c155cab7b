#!/usr/bin/env node
import { runAsProcess } from "../commands/program.ts";

await runAsProcess(process.argv.slice(2));
