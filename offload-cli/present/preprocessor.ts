import { join } from "node:path";
import { WHOLE } from "../../connector/backends/buckets.ts";
import { newId } from "../../connector/catalog/data-folder.ts";
import type { Manifest } from "../../connector/catalog/manifest.ts";
import { columnOf } from "../../connector/catalog/named-column.ts";
import { Engine } from "../../connector/engine/engine.ts";
import { readTable } from "../../connector/engine/location/read.ts";
import { UserError } from "../../connector/errors.ts";
import type { ParallelView, ParallelViews } from "../../connector/rdbms/hybrid.ts";
import { cutName } from "../../connector/rdbms/names.ts";
import type { Rdbms } from "../../connector/rdbms/rdbms.ts";
import { Recording } from "../../connector/requests/profiles.ts";
import type { Settings } from "../../connector/settings.ts";
import { displayName, displayTable } from "../../rewrite/quote.ts";
import type { Column } from "../../rewrite/types.ts";
import type { Plan } from "../steps.ts";
import type { Job } from "../tiering/job.ts";
import { bucketsOf } from "./buckets.ts";
import { wrapperPath, wrapperStep } from "./wrapper.ts";

function parallelViewsOf({ parallelViews }: Rdbms): ParallelViews {
  if (parallelViews) return parallelViews;
  throw new UserError(
    "On Oracle every hybrid view reads through the preprocessor",
    "Set OFFLOAD_ORACLE_BUCKETS instead",
  );
}

export interface PreprocessorOptions {
  readonly table: string;
  readonly columns?: string | undefined;
  readonly filter?: string | undefined;
  readonly numBuckets?: string | undefined;
  readonly targetName?: string | undefined;
  readonly runLengths?: "auto" | "on" | "off" | undefined;
}

/** Below this average length, grouping and expanding cost more than they save. */
const SHORTEST_PAYING_RUN = 8;

function columnsOf(rdbms: Rdbms, manifest: Manifest, list: string | undefined): readonly Column[] {
  if (list === undefined) return manifest.columns;
  return rdbms.names.parseNames(list).map((name, index, names) => {
    if (names.indexOf(name) < index) throw new UserError(`--columns names ${displayName(name)} twice`, "Name it once");
    return columnOf(manifest, name);
  });
}

/** `sales_parallel` and `sh_h.sales_parallel` name the same view. */
function nameOf(rdbms: Rdbms, { table }: Manifest, text: string): string {
  const { schema } = rdbms.names.hybridName(table);
  const qualified = text.replace(/"[^"]*"/g, "").includes(".");
  const target = rdbms.names.parseTable(qualified ? text : `${displayName(schema)}.${text}`);
  if (target.schema === schema) return target.name;
  throw new UserError(`--target-name is not in the hybrid schema ${displayName(schema)}`, "Give the view's name alone");
}

const ENDING = "_parallel";

/** A name that is too long loses its ending. Where that makes it another object's, the table's name is cut instead. */
async function defaultName(rdbms: Rdbms, manifest: Manifest): Promise<string> {
  const whole = `${manifest.table.name}${ENDING}`;
  const name = nameOf(rdbms, manifest, displayName(whole));
  const bytes = Buffer.byteLength(name);
  if (bytes === Buffer.byteLength(whole)) return name;
  return parallelViewsOf(rdbms)
    .checkName(manifest, name)
    .then(
      () => name,
      () => nameOf(rdbms, manifest, displayName(`${cutName(manifest.table.name, bytes - ENDING.length)}${ENDING}`)),
    );
}

function runsPay({ content, distinct }: Manifest, columns: readonly Column[], buckets: number): boolean {
  // The backend does not group floats.
  if (columns.some(({ type }) => type.kind === "float")) return false;
  const rows = content.kind === "offloaded" ? content.chunks.reduce((sum, chunk) => sum + chunk.checksum.rows, 0) : 0;
  const groups = columns.reduce((product, { field }) => product * Math.max(distinct[field] ?? Infinity, 1), buckets);
  return groups * SHORTEST_PAYING_RUN <= rows;
}

/** Plans the view's request as the connector will, without running it. */
async function checkPushable(
  settings: Settings,
  { table, version, rdbms }: Manifest,
  view: ParallelView,
): Promise<void> {
  const engine = await Engine.open(settings);
  const request = { ...view, ...WHOLE, table: displayTable(table), version, dialect: rdbms };
  const recording = new Recording({ door: "preprocessor", request: view.name, ...WHOLE });
  await readTable(engine, request, recording, new AbortController().signal).finally(() => engine.close());
}

/** `present --preprocessor`: a view of an offloaded or presented table that the database reads in parallel buckets. */
export async function planPreprocessor(job: Job, options: PreprocessorOptions): Promise<Plan> {
  const { settings, rdbms, manifest } = job;
  if (!manifest) throw new UserError(`${job.shown} is neither offloaded nor presented`, "Offload or present it first");
  const buckets = bucketsOf(options.numBuckets);
  const columns = columnsOf(rdbms, manifest, options.columns);
  const view: ParallelView = {
    name:
      options.targetName === undefined
        ? await defaultName(rdbms, manifest)
        : nameOf(rdbms, manifest, options.targetName),
    columns: columns.map((column) => column.name),
    filter: options.filter === undefined ? undefined : await rdbms.hybrid.normaliseFilter(manifest, options.filter),
    buckets,
    runLengths: options.runLengths === "on" || (options.runLengths !== "off" && runsPay(manifest, columns, buckets)),
    wrapper: wrapperPath(settings),
    folder: join(settings.home, "locations", newId()),
  };
  await parallelViewsOf(rdbms).checkName(manifest, view.name);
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
        run: async () => void (await parallelViewsOf(rdbms).present(manifest, view)),
      },
    ],
    outcome: `${shown} can be read while tierline serve runs.`,
  };
}
