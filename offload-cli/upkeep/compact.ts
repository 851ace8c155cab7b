import { isDeepStrictEqual } from "node:util";
import { newId } from "../../connector/catalog/data-folder.ts";
import type { Chunk, DataFile } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import type { Source } from "../../connector/rdbms/table.ts";
import { addChecksums } from "../../connector/rows/checksum.ts";
import { formatCount, total } from "../../report/figures.ts";
import { withRefresh } from "../derived/upkeep.ts";
import type { Plan, Progress, Step } from "../steps.ts";
import { backendFault, readFiles, reclaimedOf, storedColumns, summedAs } from "../tiering/chunks.ts";
import { checkColumns } from "../tiering/columns.ts";
import { type Job, nextVersion, requireVersion, type Version } from "../tiering/job.ts";
import { publishDraft } from "../tiering/publish.ts";
import { describeSelection } from "../tiering/wording.ts";

/** Of files. Recall takes a chunk in one transaction, and this is about what a chunk of the default size comes to. */
const MOST_MERGED_BYTES = 256 * 2 ** 20;
/** The files that a merge replaces are kept for restores, so merging every night would multiply the space. */
const NIGHTLY_PATIENCE = 8;

const placeOf = ({ partition, bucket }: DataFile) => JSON.stringify([partition, bucket]);
const filesOf = (chunks: readonly Chunk[]) => chunks.flatMap(({ files }) => files);
const summedAlike = (a: Chunk, b: Chunk) =>
  Object.keys(a.types).every((field) => summedAs(a.types[field]) === summedAs(b.types[field]));

function joins(group: readonly Chunk[], chunk: Chunk): boolean {
  const [last, files] = [group.at(-1), filesOf(group)];
  if (!last || chunk.rows.all || !summedAlike(last, chunk)) return false;
  if (files.length === 0 || chunk.files.length === 0) return true;
  const places = new Set(files.map(placeOf));
  const shared = chunk.files.some((file) => places.has(placeOf(file)));
  return shared && total([...files, ...chunk.files], "bytes") <= MOST_MERGED_BYTES;
}

/** Runs of neighbouring chunks that have files in the same partitions. */
function groupsOf(chunks: readonly Chunk[]): Chunk[][] {
  const groups: Chunk[][] = [];
  for (const chunk of chunks) {
    const open = groups.at(-1);
    if (open && joins(open, chunk)) open.push(chunk);
    else groups.push([chunk]);
  }
  return groups;
}

const spanOf = (group: readonly Chunk[]): Chunk =>
  group.reduce((earlier, chunk) => ({
    ...chunk,
    except: earlier.except,
    checksum: addChecksums(earlier.checksum, chunk.checksum),
  }));

async function merge(job: Job, source: Source, version: Version, group: readonly Chunk[], progress: Progress) {
  // Types only widen, so the last chunk's hold every row. The table's may since have become verbatim, and sum otherwise.
  const columns = storedColumns(version.columns, spanOf(group));
  const places = filesOf(group).map(placeOf);
  const isAlone = (file: DataFile) => places.indexOf(placeOf(file)) === places.lastIndexOf(placeOf(file));
  const kept = filesOf(group.filter((chunk) => isDeepStrictEqual(storedColumns(columns, chunk), columns))).filter(
    isAlone,
  );
  const rewritten = group.map(({ types, files }) => ({ types, files: files.filter((file) => !kept.includes(file)) }));
  const writer = await job.backend.write(job.tableId, columns, version.content.layout);
  const discard = () => writer.discard();
  let chunk: Chunk;
  try {
    let done = 0;
    const rows = total(
      rewritten.flatMap(({ files }) => files),
      "rows",
    );
    for await (const batch of readFiles(job, columns, rewritten)) {
      await writer.append(batch);
      done += batch.rows;
      progress(done, rows);
    }
    const { types, files } = await writer.finish();
    chunk = { ...spanOf(group), id: newId(), types, files: [...kept, ...files] };
    const fault = await backendFault(job, columns, chunk);
    if (fault)
      throw new UserError(`The merged files were discarded, as ${fault}`, `See tierline validate -t ${job.shown}`);
    const ledger = [];
    for (const part of group) ledger.push(await reclaimedOf(source, columns, part));
    const [id, reclaimed] = [chunk.id, ledger.reduce(addChecksums)];
    if (reclaimed.rows > 0) await source.reclaimer.move((mover) => mover.record(id, reclaimed));
  } catch (error) {
    await discard();
    throw error;
  }
  const ids = group.map(({ id }) => id);
  const chunks = version.content.chunks.flatMap((old) => (old.id === ids[0] ? chunk : ids.includes(old.id) ? [] : old));
  await publishDraft(job, nextVersion({ ...version, content: { ...version.content, chunks } }), "kept", discard);
  return `${formatCount(places.length, "file")} became ${chunk.files.length}, verified`;
}

async function currentVersion(job: Job): Promise<Version> {
  const version = (await job.rdbms.catalog.find(job.table))?.version;
  return requireVersion({ ...job, manifest: version ? await job.folder.readManifest(version) : undefined });
}

/** Merges small neighbours. A nightly run lets the newest pile up a little first. */
export function compactionSteps(job: Job, source: Source, chunks: readonly Chunk[], when: "now" | "nightly"): Step[] {
  // A backend that keeps the rows itself also arranges them.
  if (job.backend.divides === "results") return [];
  return groupsOf(chunks)
    .filter(
      (group, index, all) => group.length >= (when === "nightly" && index === all.length - 1 ? NIGHTLY_PATIENCE : 2),
    )
    .map((group) => ({
      title: `Merge the ${group.length} chunks of ${describeSelection(spanOf(group))}, then switch the view`,
      locks: [job.rdbms.locks.publish],
      run: async (progress) => merge(job, source, await currentVersion(job), group, progress),
    }));
}

export async function planCompact(job: Job): Promise<Plan> {
  const { columns, content } = requireVersion(job);
  const source = await job.rdbms.sources.open(job.table, job.tableId);
  checkColumns(job, source, columns, "exactly");
  return withRefresh(job, { notes: [], steps: compactionSteps(job, source, content.chunks, "now") });
}
