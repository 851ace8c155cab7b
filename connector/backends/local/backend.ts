import { DUCKDB } from "../../../rewrite/print/duckdb.ts";
import { DataFolder } from "../../catalog/data-folder.ts";
import type { Settings } from "../../settings.ts";
import { type Backend, filesOf } from "../backend.ts";
import { Database } from "../duckdb/database.ts";
import { Instances } from "../duckdb/instances.ts";
import { FileChecker } from "../duckdb/integrity.ts";
import { writeParquet } from "../duckdb/parquet-writer.ts";
import { relation } from "../duckdb/relation.ts";
import { stream } from "../duckdb/stream.ts";
import { PresentedFiles } from "../present/presented-files.ts";
import { describe } from "../present/sources.ts";

export async function openDuckDb(settings: Settings): Promise<Backend> {
  const folder = new DataFolder(settings.data);
  const database = await Database.open(folder, settings.environment);
  const instances = new Instances(database);
  const presented = new PresentedFiles(database, folder);
  const checker = new FileChecker(folder);
  return {
    name: "duckdb",
    dialect: DUCKDB,
    divides: "rows",
    heavyQueries: database.memory.heavyQueries,
    relation: (scan) => relation(folder, scan),
    async *run(query, options) {
      await checker.check(filesOf(query), options?.signal);
      const lease = await instances.lease(options?.workload);
      try {
        yield* stream(lease.database, query, options);
      } finally {
        lease.release();
      }
    },
    write: (tableId, columns, layout) => writeParquet(database, folder, { tableId, columns, layout }),
    describe: (source) => describe({ database, source }),
    presentedFiles: (manifest) => presented.of(manifest),
    close: () => instances.close(),
  };
}
