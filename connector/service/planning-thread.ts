// The program of a planning thread.

import { parentPort } from "node:worker_threads";
import * as requestTasks from "../endpoints/fdw/request-tasks.ts";
import * as translateTasks from "../endpoints/gateway/own-name/translate-tasks.ts";
import * as rewriteTasks from "../endpoints/gateway/rewriting/rewrite-tasks.ts";
import * as scriptTasks from "../endpoints/gateway/script-tasks.ts";
import { patchedFiles } from "../engine/patched-files.ts";
import * as statementTasks from "../engine/statement-tasks.ts";
import { packError, type TaskCall, type TaskReply } from "../planning/protocol.ts";

const TASKS = { ...requestTasks, ...rewriteTasks, ...scriptTasks, patchedFiles, ...statementTasks, ...translateTasks };

function perform({ task, input }: TaskCall): TaskReply {
  try {
    return { result: TASKS[task as keyof typeof TASKS](input as never) };
  } catch (error) {
    return { error: packError(error) };
  }
}

parentPort?.on("message", (call: TaskCall) => parentPort?.postMessage(perform(call)));
parentPort?.postMessage("loaded");
