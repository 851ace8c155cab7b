import type { Rdbms } from "../rdbms/rdbms.ts";
import { rdbmsKind, type Settings } from "../settings.ts";
import { openBackend } from "./backend.ts";

export async function openRdbms(settings: Settings): Promise<Rdbms> {
  if (rdbmsKind(settings) === "oracle") return (await import("../rdbms/oracle/oracle.ts")).openOracle(settings);
  return (await import("../rdbms/postgres/postgres.ts")).openPostgres(settings, () => openBackend(settings));
}
