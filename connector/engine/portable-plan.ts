// A backend's plan on its way from a planning thread. Only the main thread's backend can write a relation's SQL, and
// copying thousands of files' entries back would cost more than planning did.
import { randomUUID } from "node:crypto";
import { type Backend, type FilePart, type Scan, sqlOver } from "../backends/backend.ts";
import type { DataFile } from "../catalog/manifest.ts";
import { DIALECTS } from "../planning/dialects.ts";
import { type BackendPlan, type PlanningBackend, type Tables, tableOf } from "./backend-plan.ts";

export type BackendFacts = Pick<Backend, "name" | "divides">;

interface PortableScan extends Omit<Scan, "sets" | "pruned"> {
  readonly version: string;
  /** Here and in `sets`, a file is given by its position among the table's. */
  readonly pruned: readonly number[] | undefined;
  readonly sets: readonly (Omit<Scan["sets"][number], "parts"> & {
    readonly parts: readonly (Omit<FilePart, "file"> & { readonly file: number })[];
  })[];
}

export interface PortablePlan extends Omit<BackendPlan, "sql" | "scans"> {
  readonly pieces: readonly (string | number)[];
  readonly scans: readonly PortableScan[];
}

const filesIn = (tables: Tables, version: string): DataFile[] =>
  tableOf(tables, version).sets.flatMap(({ files }) => files);

export function packPlan(
  { name, divides }: BackendFacts,
  tables: Tables,
  plan: (backend: PlanningBackend) => BackendPlan,
): PortablePlan {
  // No statement can hold this mark, as none knows it.
  const mark = randomUUID();
  const scans: PortableScan[] = [];
  const relation = (scan: Scan, version: string) => {
    const positions = new Map(filesIn(tables, version).map((file, position) => [file, position]));
    const sets = scan.sets.map((set) => ({
      ...set,
      parts: set.parts.map((part) => ({ ...part, file: positions.get(part.file) as number })),
    }));
    const pruned = scan.pruned?.map((file) => positions.get(file) as number);
    return `${mark}${scans.push({ ...scan, version, sets, pruned }) - 1}${mark}`;
  };
  const { sql, ...rest } = plan({ dialect: DIALECTS[name], divides, relation });
  return { ...rest, scans, pieces: sql.split(mark).map((piece, index) => (index % 2 ? Number(piece) : piece)) };
}

export function unpackPlan(backend: Backend, tables: Tables, plan: PortablePlan): BackendPlan {
  const scans = plan.scans.map(({ version, ...scan }): Scan => {
    const [table, files] = [tableOf(tables, version), filesIn(tables, version)];
    const sets = scan.sets.map((set) => ({
      ...set,
      parts: set.parts.map((part) => ({ ...part, file: files[part.file] as DataFile })),
    }));
    const pruned = scan.pruned?.map((position) => files[position] as DataFile);
    return { ...scan, sets, pruned, table: { columns: table.manifest.columns, sets: table.sets } };
  });
  const relations = scans.map((scan) => backend.relation(scan));
  return { ...plan, scans, sql: sqlOver(plan.pieces, relations) };
}
