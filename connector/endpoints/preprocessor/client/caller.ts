import { readFileSync } from "node:fs";
import { hostname } from "node:os";

/** Past the shells that lie between the database and this program. */
const MOST_ANCESTORS = 4;

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // There is no /proc, or the process is gone.
    return "";
  }
}

/** The nearest first. Only Linux shows more than the parent. */
function ancestors(): string[] {
  const pids: string[] = [];
  let pid: string | undefined = String(process.ppid);
  while (pid && pids.push(pid) < MOST_ANCESTORS) pid = /^PPid:\s*([1-9]\d*)/m.exec(readProc(pid, "status"))?.[1];
  return pids;
}

/** The PostgreSQL session that runs this program, also through a parallel worker. A label only, and only on Linux. */
export function findCaller(): string | undefined {
  for (const pid of ancestors()) {
    const title = readProc(pid, "cmdline");
    if (title.startsWith("postgres: ")) return /parallel worker for PID (\d+)/.exec(title)?.[1] ?? pid;
  }
  return undefined;
}

/** What the connector finds an Oracle session by. */
export const describeOrigin = (): string => [encodeURIComponent(hostname()), ...ancestors()].join(" ");
