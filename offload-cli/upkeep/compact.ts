import { isDeepStrictEqual } from "node:util";
import { newId } from "../../connector/catalog/data-folder.ts";
import type { Chunk, DataFile } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { addChecksums } from "../../connector/rows/checksum.ts";
import { formatCount, total } from "../../report/figures.ts";
import { baseOf } from "../derived/bases.ts";
import { withRefresh } from "../derived/upkeep.ts";
import { type Plan, type Progress, type Step, withProgress } from "../steps.ts";
import {
  backendFault,
  checksumForm,
  readFiles,
  reclaimedOf,
  recordReclaimed,
  storedColumns,
} from "../tiering/chunks.ts";
import { checkColumns } from "../tiering/columns.ts";
import { type Job, openSource, requireVersion, type SourceJob, type Version, withContent } from "../tiering/job.ts";
import { publishDraft } from "../tiering/publish.ts";
import { describeSelection } from "../tiering/wording.ts";

/** The most bytes of files in a merged chunk: about a default chunk's, as recall takes a chunk in one transaction. */
const MOST_MERGED_BYTES = 256 * 2 ** 20;
/**
 * An offload merges its newest chunks only once there are this many. Replaced files are kept for restores, so merging
 * after every run would multiply the space.
 */
const NEWEST_CHUNKS_TO_MERGE = 8;

const placeOf = ({ partition, bucket }: DataFile) => JSON.stringify([partition, bucket]);
const filesOf = (chunks: readonly Pick<Chunk, "files">[]) => chunks.flatMap(({ files }) => files);
const haveSameChecksumForms = (a: Chunk, b: Chunk) =>
  Object.keys(a.types).every((field) => checksumForm(a.types[field]) === checksumForm(b.types[field]));

function fitsGroup(group: readonly Chunk[], chunk: Chunk): boolean {
  const [last, files] = [group.at(-1), filesOf(group)];
  if (!last || chunk.rows.all || !haveSameChecksumForms(last, chunk)) return false;
  if (files.length === 0 || chunk.files.length === 0) return true;
  const places = new Set(files.map(placeOf));
  const shared = chunk.files.some((file) => places.has(placeOf(file)));
  return shared && total([...files, ...chunk.files], "bytes") <= MOST_MERGED_BYTES;
}

/** Groups neighbouring chunks that have files in the same partitions. */
function groupsOf(chunks: readonly Chunk[]): Chunk[][] {
  const groups: Chunk[][] = [];
  for (const chunk of chunks) {
    const open = groups.at(-1);
    if (open && fitsGroup(open, chunk)) open.push(chunk);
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

async function merge(job: SourceJob, version: Version, group: readonly Chunk[], progress: Progress) {
  // The last chunk's types hold every row, as types only widen. The table's types may have another checksum form.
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
    const rows = total(filesOf(rewritten), "rows");
    for await (const batch of withProgress(readFiles(job, columns, rewritten), rows, progress))
      await writer.append(batch);
    const { types, files } = await writer.finish();
    chunk = { ...spanOf(group), id: newId(), types, files: [...kept, ...files] };
    const fault = await backendFault(job, columns, chunk);
    if (fault)
      throw new UserError(`The merged files were discarded, as ${fault}`, `See tierline validate -t ${job.shown}`);
    const reclaimed = [];
    for (const part of group) reclaimed.push(await reclaimedOf(job.source, columns, part));
    await recordReclaimed(job.source, chunk.id, reclaimed.reduce(addChecksums));
  } catch (error) {
    await discard();
    throw error;
  }
  const ids = group.map(({ id }) => id);
  const chunks = version.content.chunks.flatMap((old) => (old.id === ids[0] ? chunk : ids.includes(old.id) ? [] : old));
  await publishDraft(job, withContent(version, { chunks }), "kept", discard);
  return `${formatCount(places.length, "file")} became ${chunk.files.length}, verified`;
}

/** The steps that merge small neighbouring chunks. After an offload ("nightly"), the newest few are left to wait. */
export function compactionSteps(job: SourceJob, chunks: readonly Chunk[], when: "now" | "nightly"): Step[] {
  // A warehouse stores and arranges the rows itself, so there are no files to merge.
  if (job.backend.divides === "results") return [];
  return groupsOf(chunks)
    .filter(
      (group, index, all) =>
        group.length >= (when === "nightly" && index === all.length - 1 ? NEWEST_CHUNKS_TO_MERGE : 2),
    )
    .map((group) => ({
      title: `Merge the ${group.length} chunks of ${describeSelection(spanOf(group))}, then publish the result`,
      locks: [job.rdbms.locks.publish],
      run: async (progress) =>
        merge(job, requireVersion({ ...job, manifest: await baseOf(job, job.table) }), group, progress),
    }));
}

export async function planCompact(claimed: Job): Promise<Plan> {
  const { columns, content } = requireVersion(claimed);
  const job = await openSource(claimed);
  checkColumns(job, columns, "exactly");
  return withRefresh(job, { steps: compactionSteps(job, content.chunks, "now") });
}
