import { LRUCache } from "lru-cache";
import type { TableFacts } from "../../rewrite/cold/table.ts";
import { type Backend, checkBackend } from "../backends/backend.ts";
import { mergeBounds } from "../catalog/bounds.ts";
import type { DataFolder } from "../catalog/data-folder.ts";
import type { FileSet, Manifest } from "../catalog/manifest.ts";

/** One version's cold rows. */
export interface ColdTable extends TableFacts {
  readonly manifest: Manifest;
  readonly sets: readonly FileSet[];
  /** Where its files are patched with kept changes: how many marks those stand for. */
  readonly keptMarks?: number;
}

export function coldTable(manifest: Manifest, sets: readonly FileSet[]): ColdTable {
  const { version, columns, distinct } = manifest;
  const files = sets.flatMap((set) => set.files);
  const bounds = Object.fromEntries(columns.map((column) => [column.field, mergeBounds(column, files)]));
  return {
    manifest,
    sets,
    version,
    columns,
    distinct,
    bounds,
    isOffloaded: manifest.content.kind === "offloaded",
    rows: files.reduce((rows, file) => rows + file.rows, 0),
  };
}

/** Manifests never change, so they are read once. This many files' entries take some tens of megabytes. */
const MOST_CACHED_FILES = 50_000;

export class ColdTables {
  private readonly cache: LRUCache<string, ColdTable>;

  constructor(
    folder: DataFolder,
    private readonly backend: Backend,
  ) {
    this.cache = new LRUCache({
      maxSize: MOST_CACHED_FILES,
      sizeCalculation: ({ sets }) =>
        Math.min(
          sets.reduce((files, set) => files + set.files.length, 1),
          MOST_CACHED_FILES,
        ),
      ignoreFetchAbort: true,
      async fetchMethod(version) {
        const manifest = await folder.readManifest(version);
        checkBackend(backend.name, manifest);
        return coldTable(manifest, manifest.content.kind === "offloaded" ? manifest.content.chunks : []);
      },
    });
  }

  clear(): void {
    this.cache.clear();
  }

  /** Looks at no presented file. */
  async manifest(version: string): Promise<Manifest> {
    return (await this.cache.forceFetch(version)).manifest;
  }

  async get(version: string): Promise<ColdTable> {
    const table = await this.cache.forceFetch(version);
    const { manifest } = table;
    const { content } = manifest;
    return content.kind === "presented"
      ? coldTable(manifest, await this.backend.presentedFiles({ ...manifest, content }))
      : table;
  }
}
