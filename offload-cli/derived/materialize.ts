import { readScan, wholeScan } from "../../connector/backends/backend.ts";
import { newId } from "../../connector/catalog/data-folder.ts";
import { baseTablesOf, type Derived } from "../../connector/catalog/derived.ts";
import { type Materialization, Materializations } from "../../connector/catalog/materializations.ts";
import { planBackend } from "../../connector/engine/backend-plan.ts";
import { Engine } from "../../connector/engine/engine.ts";
import { UserError } from "../../connector/errors.ts";
import { formatBytes, formatCount, total } from "../../report/figures.ts";
import { required } from "../../rewrite/postgres/syntax.ts";
import { displayTable } from "../../rewrite/quote.ts";
import type { Column } from "../../rewrite/types.ts";
import type { Progress } from "../steps.ts";
import type { Job } from "../tiering/job.ts";
import { type PlannedRecipe, planRecipe } from "./recipe.ts";

export async function withRecipe<T>(
  job: Job,
  derived: Derived,
  work: (recipe: PlannedRecipe, engine: Engine) => Promise<T>,
): Promise<T> {
  const engine = await Engine.open(job.settings);
  try {
    return await work(await planRecipe(job, engine, derived), engine);
  } finally {
    await engine.close();
  }
}

/** Finds the stored results of a join or summary: the one for its tables' current versions, and the outdated. */
export async function storedFor({ rdbms, folder }: Pick<Job, "rdbms" | "folder">, derived: Derived) {
  // The results are listed before the versions are read, so that a newer result is never taken for an outdated one.
  const all = await new Materializations(folder).madeFor(derived.id);
  const versions: (string | undefined)[] = [];
  for (const table of baseTablesOf(derived)) versions.push((await rdbms.catalog.find(table))?.version);
  const current = all.find((one) => one.versions.join() === versions.join());
  return { current, outdated: all.filter((one) => one !== current) };
}

async function store(job: Job, derived: Derived, recipe: PlannedRecipe, { backend }: Engine, progress: Progress) {
  const { select, tables, layout, shape } = recipe;
  const id = newId();
  const columns = select.outputs.map(({ type }, index): Column => {
    const field = required(recipe.fields[index]);
    return { name: field, field, type, declared: job.rdbms.names.declare(type), nullable: true };
  });
  const writer = await backend.write(id, columns, layout);
  try {
    let [computed, readBack] = [0, 0];
    const plan = planBackend(backend, select, new Map(tables.map((table) => [table.version, table])));
    for await (const batch of backend.run(plan)) {
      await writer.append(batch);
      computed += batch.rows;
      progress(computed, required(tables[0]).rows);
    }
    const set = await writer.finish();
    for await (const { rows } of readScan(backend, wholeScan(id, columns, [set]))) readBack += rows;
    if (readBack !== computed) {
      const counts = `${formatCount(readBack, "row")}, not ${computed}`;
      throw new UserError(`The files of ${displayTable(derived.name)} hold ${counts}`, "Run the command again");
    }
    const materialization: Materialization = {
      ...{ version: id, tableId: id, table: derived.name, createdAt: new Date().toISOString() },
      ...{ rdbms: job.rdbms.kind, backend: job.settings.backend, columns, distinct: {} },
      ...{ derivedId: derived.id, versions: tables.map(({ version }) => version), shape, layout, set },
    };
    await new Materializations(job.folder).add(materialization);
  } catch (error) {
    await writer.discard();
    throw error;
  }
}

/** Stores a join or summary for its tables' current versions, unless that is done, and retires the others. */
export async function materialize(job: Job, derived: Derived, progress: Progress): Promise<string> {
  const materializations = new Materializations(job.folder);
  // This repeats because another command may publish one of the tables, or drop the definition, in the meantime.
  for (;;) {
    // The definition is read again, since schema-sync may have renamed its columns.
    const defined = (await job.rdbms.derived.list()).find(({ id }) => id === derived.id);
    if (!defined) break;
    const { current, outdated } = await storedFor(job, derived);
    await materializations.retire(outdated);
    await materializations.sweep((id) => job.backend.drop?.(id));
    if (current) {
      const { files } = current.set;
      const size = formatBytes(total(files, "bytes"));
      return `${formatCount(total(files, "rows"), "row")} stored and counted; ${size}`;
    }
    await withRecipe(job, defined, (recipe, engine) => store(job, defined, recipe, engine, progress));
  }
  await unmaterialize(job, derived);
  return "Another command has replaced or dropped it";
}

export async function unmaterialize({ folder, backend }: Pick<Job, "folder" | "backend">, derived: Derived) {
  const materializations = new Materializations(folder);
  await materializations.retire(await materializations.madeFor(derived.id));
  await materializations.sweep((id) => backend.drop?.(id));
}
