import { recordVerdict } from "../../report/profile.ts";
import type { Select } from "../../rewrite/backend-tree.ts";
import { filesTouched, NO_CHANGES } from "../../rewrite/cold/changes.ts";
import { outdatedIn } from "../../rewrite/derived/outdated.ts";
import type { Stored } from "../../rewrite/derived/shapes.ts";
import type { Dialect } from "../../rewrite/print/dialect.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { useStored } from "../../rewrite/rules/use-stored.ts";
import type { Verdict } from "../../rewrite/verdict.ts";
import type { Backend, Bucket } from "../backends/backend.ts";
import type { Materialization, Materializations } from "../catalog/materializations.ts";
import { ALL_ROWS } from "../rdbms/source.ts";
import type { Recording } from "../requests/profiles.ts";
import { type BackendPlan, planBackend, type Tables, tableOf } from "./backend-plan.ts";
import { type ColdTable, coldTable } from "./cold-tables.ts";

export type StoredTable = Stored & { readonly table: ColdTable };

function storedTable({ derivedId: _, versions, shape, layout, set, ...rest }: Materialization): StoredTable {
  // Chunks record how source rows were copied, and no source holds these.
  const content = { kind: "offloaded", cold: ALL_ROWS, layout, chunks: [] } as const;
  return { name: displayTable(rest.table), versions, shape, table: coldTable({ ...rest, content }, [set]) };
}

/** The stored joins and summaries. Commands add and retire them at any time, so each request lists them anew. */
export class StoredTables {
  private known = new Map<string, StoredTable>();

  constructor(private readonly materializations: Materializations) {}

  /** Those that were made from these versions alone. */
  async over(tables: Pick<Tables, "has">): Promise<StoredTable[]> {
    const known = new Map<string, StoredTable>();
    for (const id of await this.materializations.recentIds()) {
      const stored =
        this.known.get(id) ?? (await this.materializations.read(id).then((one) => one && storedTable(one)));
      if (stored) known.set(id, stored);
    }
    this.known = known;
    return [...known.values()].filter(({ versions }) => versions.every((version) => tables.has(version)));
  }

  async hasAnyFrom(version: string): Promise<boolean> {
    return (await this.over({ has: () => true })).some(({ versions }) => versions.includes(version));
  }
}

/** A stored join or summary, with what it must know of its tables' changes. */
export function withBaseChanges(stored: StoredTable, tables: Tables): StoredTable {
  const bases = stored.versions.map((version) => tableOf(tables, version));
  if (!bases.some(({ changes }) => changes)) return stored;
  const outdated = outdatedIn(stored.shape, bases);
  const files = stored.table.sets.flatMap((set) => set.files);
  const touched = new Set(outdated?.flatMap((identities) => filesTouched(files, identities)));
  const changes = outdated && { ...NO_CHANGES, outdated, touched };
  return {
    ...stored,
    changedBases: bases.map((base) => ({
      ...base,
      columns: base.manifest.columns,
      files: base.sets.flatMap((set) => set.files),
    })),
    table: { ...stored.table, changes },
  };
}

interface PlanOptions {
  /** The names of rules that are switched off. */
  readonly disabledRules?: ReadonlySet<string> | undefined;
  readonly divided?: (Bucket & { readonly alias: string }) | undefined;
}

export const withStoredTables = (tables: Tables, stored: readonly StoredTable[]): Tables =>
  new Map([...tables, ...stored.map(({ table }) => [table.version, table] as const)]);

/** The select, reading stored joins and summaries where they answer it. */
export function withStoredWhereUseful(
  select: Select,
  candidates: readonly StoredTable[],
  dialect: Dialect,
  { disabledRules, divided }: PlanOptions,
): { select: Select; verdicts: readonly Verdict[] } {
  if (candidates.length === 0) return { select, verdicts: [] };
  return useStored(select, candidates, dialect, (rule) => {
    if (disabledRules?.has(rule)) return { kind: "switchedOff" };
    // One might be stored between two buckets' requests, which would then divide different files.
    return divided && divided.buckets > 1 ? { kind: "unsupported", what: "its use for a read in buckets" } : undefined;
  });
}

/** Plans a select on stored joins and summaries where they answer it, and records their verdicts. */
export async function planWithStored(
  { backend, stored }: { readonly backend: Backend; readonly stored: StoredTables },
  select: Select,
  tables: Tables,
  { profile }: Recording,
  options: PlanOptions,
): Promise<BackendPlan> {
  const candidates = (await stored.over(tables)).map((one) => withBaseChanges(one, tables));
  const used = withStoredWhereUseful(select, candidates, backend.dialect, options);
  profile.verdicts = [...profile.verdicts, ...used.verdicts.map(recordVerdict)];
  return planBackend(backend, used.select, withStoredTables(tables, candidates), options.divided);
}
