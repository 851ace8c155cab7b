// Each asynchronous DuckDB call holds one of libuv's few threads, which file access, DNS and password hashing need too.
import { setTimeout } from "node:timers/promises";
import duckdb from "@duckdb/node-bindings";
import pLimit from "p-limit";

const LIBUV_THREADS = Number(process.env.UV_THREADPOOL_SIZE) || 4;
const MAX_CALLS = Math.max(1, LIBUV_THREADS - 1);
const POLL_MS = 2;

let executions = 0;

/** Makes a call once a slot is free, which leaves one thread for the rest of the process. */
export const onThread = pLimit(MAX_CALLS);

function isWorking(pending: duckdb.PendingResult): boolean {
  const state = duckdb.pending_execute_check_state(pending);
  return state === duckdb.PendingState.RESULT_NOT_READY || state === duckdb.PendingState.NO_TASKS_AVAILABLE;
}

/**
 * Waits for a query's first rows, which can take minutes. Only a few queries wait on a thread. The others are left to
 * DuckDB's own threads and polled, so that a quick query never queues behind slow ones.
 */
export async function execute(statement: duckdb.PreparedStatement): Promise<duckdb.Result> {
  const isCrowded = () => executions >= MAX_CALLS - 1;
  const pending = isCrowded() ? duckdb.pending_prepared_streaming(statement) : undefined;
  while (pending && isCrowded() && isWorking(pending)) await setTimeout(POLL_MS);
  executions++;
  const call = () => (pending ? duckdb.execute_pending(pending) : duckdb.execute_prepared_streaming(statement));
  return onThread(call).finally(() => executions--);
}
