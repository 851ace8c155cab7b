import { join } from "node:path";
import { WHOLE } from "../../connector/backends/buckets.ts";
import { newId } from "../../connector/catalog/data-folder.ts";
import type { Manifest } from "../../connector/catalog/manifest.ts";
import { columnOf } from "../../connector/catalog/named-column.ts";
import { Engine } from "../../connector/engine/engine.ts";
import { readTable } from "../../connector/engine/location/read.ts";
import { UserError } from "../../connector/errors.ts";
import type { ParallelView, ParallelViews } from "../../connector/rdbms/hybrid.ts";
import { cutName, type Naming } from "../../connector/rdbms/names.ts";
import { Recording } from "../../connector/requests/profiles.ts";
import type { Settings } from "../../connector/settings.ts";
import { displayName, displayTable } from "../../rewrite/quote.ts";
import type { Column } from "../../rewrite/types.ts";
import type { Plan } from "../steps.ts";
import { rowsIn } from "../tiering/chunks.ts";
import type { Job } from "../tiering/job.ts";
import { bucketsOf } from "./buckets.ts";
import { wrapperPath, wrapperStep } from "./wrapper.ts";

export interface PreprocessorOptions {
  readonly columns?: string;
  readonly filter?: string;
  readonly numBuckets?: string;
  readonly targetName?: string;
  readonly runLengths?: "auto" | "on" | "off";
}

/**
 * Run lengths are used from this average length on. For shorter runs, grouping and expanding cost more than they save.
 */
const SHORTEST_PAYING_RUN = 8;

function columnsOf(naming: Naming, manifest: Manifest, list: string | undefined): readonly Column[] {
  if (list === undefined) return manifest.columns;
  return naming.parseNames(list).map((name, index, names) => {
    if (names.indexOf(name) < index) throw new UserError(`--columns names ${displayName(name)} twice`, "Name it once");
    return columnOf(manifest, name);
  });
}

/** Reads the view's name, which may have the hybrid schema in front: `sales_parallel` or `sh_h.sales_parallel`. */
function nameOf(naming: Naming, { table }: Manifest, text: string): string {
  const { schema } = naming.hybridName(table);
  const qualified = text.replace(/"[^"]*"/g, "").includes(".");
  const target = naming.parseTable(qualified ? text : `${displayName(schema)}.${text}`);
  if (target.schema === schema) return target.name;
  throw new UserError(`--target-name is not in the hybrid schema ${displayName(schema)}`, "Give the view's name alone");
}

const ENDING = "_parallel";

/** The database cuts the end off a long name. If another object has the cut name, the table's part is cut instead. */
async function defaultName(naming: Naming, views: ParallelViews, manifest: Manifest): Promise<string> {
  const whole = `${manifest.table.name}${ENDING}`;
  const name = nameOf(naming, manifest, displayName(whole));
  const bytes = Buffer.byteLength(name);
  if (bytes === Buffer.byteLength(whole)) return name;
  const cut = displayName(`${cutName(manifest.table.name, bytes - ENDING.length)}${ENDING}`);
  return views.checkName(manifest, name).then(
    () => name,
    () => nameOf(naming, manifest, cut),
  );
}

function runsPay({ content, distinct }: Manifest, columns: readonly Column[], buckets: number): boolean {
  // Run lengths come from grouping equal rows, and the backend does not group by floats.
  if (columns.some(({ type }) => type.kind === "float")) return false;
  const rows = content.kind === "offloaded" ? rowsIn(content.chunks) : 0;
  const groups = columns.reduce((product, { field }) => product * Math.max(distinct[field] ?? Infinity, 1), buckets);
  return groups * SHORTEST_PAYING_RUN <= rows;
}

/** Plans the view's request as the connector will, so that a filter which the backend cannot apply fails now. */
async function checkPushable(settings: Settings, { table, version, rdbms }: Manifest, view: ParallelView) {
  const engine = await Engine.open(settings);
  const request = { ...view, ...WHOLE, table: displayTable(table), version, dialect: rdbms };
  const recording = new Recording({ door: "preprocessor", request: view.name, ...WHOLE });
  await readTable(engine, request, recording, new AbortController().signal).finally(() => engine.close());
}

/** `present --preprocessor`: a view of an offloaded or presented table that the database reads in parallel buckets. */
export async function planPreprocessor(job: Job, options: PreprocessorOptions): Promise<Plan> {
  const { settings, rdbms, manifest } = job;
  if (!manifest) throw new UserError(`${job.shown} is neither offloaded nor presented`, "Offload or present it first");
  const { names: naming, parallelViews: views } = rdbms;
  if (!views) {
    throw new UserError(
      "On Oracle every hybrid view reads through the preprocessor",
      "Set OFFLOAD_ORACLE_BUCKETS instead",
    );
  }
  const buckets = bucketsOf(options.numBuckets);
  const columns = columnsOf(naming, manifest, options.columns);
  const view: ParallelView = {
    name:
      options.targetName === undefined
        ? await defaultName(naming, views, manifest)
        : nameOf(naming, manifest, options.targetName),
    columns: columns.map((column) => column.name),
    filter: options.filter === undefined ? undefined : await rdbms.hybrid.normaliseFilter(manifest, options.filter),
    buckets,
    runLengths: options.runLengths === "on" || (options.runLengths !== "off" && runsPay(manifest, columns, buckets)),
    wrapper: wrapperPath(settings),
    folder: join(settings.home, "locations", newId()),
  };
  await views.checkName(manifest, view.name);
  if (view.filter !== undefined) await checkPushable(settings, manifest, view);
  const shown = displayTable({ ...rdbms.names.hybridName(job.table), name: view.name });
  return {
    notes: [
      `Columns      ${view.columns.map(displayName).join(", ")}`,
      `Filter       ${view.filter ?? "none"}`,
      `Buckets      ${view.buckets}`,
      `Run lengths  ${view.runLengths ? "on" : "off"}`,
    ],
    steps: [
      wrapperStep(job),
      {
        title: `Create the view ${shown}, with its location files in ${view.folder}`,
        run: () => views.present(manifest, view),
      },
    ],
    outcome: `${shown} can be read while tierline serve runs.`,
  };
}
