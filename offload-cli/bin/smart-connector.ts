#!/usr/bin/env node
import { smartConnector } from "../../connector/endpoints/preprocessor/client/main.ts";

process.exitCode = await smartConnector(process.argv.slice(2));
