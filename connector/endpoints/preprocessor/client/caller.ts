import { readFileSync } from "node:fs";
import { hostname } from "node:os";

/** This many ancestors reach past the shells that lie between the database and this program. */
const MOST_ANCESTORS = 4;

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // There is no /proc, or the process is gone.
    return "";
  }
}

/** The ids of this process's ancestors, nearest first. Only Linux shows more than the parent. */
function ancestors(): string[] {
  const pids: string[] = [];
  let pid: string | undefined = String(process.ppid);
  while (pid && pids.push(pid) < MOST_ANCESTORS) pid = /^PPid:\s*([1-9]\d*)/m.exec(readProc(pid, "status"))?.[1];
  return pids;
}

/** The pid of the PostgreSQL session behind this program or its parallel worker, to label profiles. Linux only. */
export function findCaller(): string | undefined {
  for (const pid of ancestors()) {
    const title = readProc(pid, "cmdline");
    if (title.startsWith("postgres: ")) return /parallel worker for PID (\d+)/.exec(title)?.[1] ?? pid;
  }
  return undefined;
}

/** This machine's name and the ancestors' ids, by which the connector finds the calling Oracle session. */
export const describeOrigin = (): string => [encodeURIComponent(hostname()), ...ancestors()].join(" ");
