import type { Description } from "../../connector/backends/backend.ts";
import { newId } from "../../connector/catalog/data-folder.ts";
import type { Manifest, Presented, PresentedSource } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { formatCount, total } from "../../report/figures.ts";
import { displayName } from "../../rewrite/quote.ts";
import type { Column } from "../../rewrite/types.ts";
import type { Plan } from "../steps.ts";
import type { Job } from "../tiering/job.ts";
import { analyse } from "../tiering/publish.ts";
import { wrapperSteps } from "./wrapper.ts";

async function columnsOf(
  rdbms: Pick<Job["rdbms"], "sources" | "names">,
  described: Description["columns"],
): Promise<Column[]> {
  const collation = await rdbms.sources.defaultCollation();
  const wanted = described.map(({ name }) => name);
  const names = rdbms.names.columnNames(wanted, true);
  return described.map(({ field, type, json }, index) => ({
    name: names[index] ?? field,
    field,
    declared: rdbms.names.declare(type, json),
    type: type.kind === "text" ? { ...type, collation } : type,
    nullable: true,
  }));
}

function listColumns(columns: readonly Column[]): string[] {
  const width = Math.max(...columns.map(({ name }) => displayName(name).length));
  return columns.map(({ name, declared }) => `  ${displayName(name).padEnd(width)}  ${declared}`);
}

async function publish(job: Job, draft: Manifest<Presented>): Promise<string> {
  const sets = await job.backend.presentedFiles(draft);
  const statistics = await analyse(job, draft, sets);
  const manifest = { ...draft, distinct: statistics.distinct };
  await job.folder.writeManifest(manifest);
  await job.rdbms.hybrid.publish(manifest);
  await job.folder.confirmManifest(manifest.version);
  await statistics.install?.();
  const files = sets.flatMap((set) => set.files);
  return formatCount(total(files, "rows"), "row");
}

export async function planPresent(job: Job, given: PresentedSource): Promise<Plan> {
  const { rdbms, table, shown, shownView: view } = job;
  if (job.entry && job.manifest?.content.kind !== "presented") {
    throw new UserError(`${shown} is an offloaded table`, "Present the data under another name");
  }
  await rdbms.hybrid.checkPublishable(table);
  const { source, columns: described } = await job.backend.describe(given);
  const draft: Manifest<Presented> = {
    version: newId(),
    tableId: job.tableId,
    table,
    createdAt: new Date().toISOString(),
    rdbms: rdbms.kind,
    backend: job.settings.backend,
    columns: await columnsOf(rdbms, described),
    distinct: {},
    content: { kind: "presented", source },
  };
  return {
    notes: [`Columns of ${[source.table, source.path].filter(Boolean).join(" in ")}:`, ...listColumns(draft.columns)],
    steps: [
      ...(await wrapperSteps(job)),
      {
        title: `Check every value, and ${job.entry ? "replace" : "create"} the view ${view}`,
        locks: [rdbms.locks.publish],
        ddl: (script) => script.publish(draft),
        run: () => publish(job, draft),
      },
    ],
    outcome: `${view} can be read while tierline serve runs: by its owner, and by the roles it is granted to.`,
  };
}
