import { literalPath, readParquet } from "../duckdb/relation.ts";
import { ROW_NUMBER } from "../duckdb/stored-types.ts";
import { columnsWithTrueStatistics } from "./parquet-statistics.ts";
import { columnsIn, type Reader, withFile } from "./reader.ts";
import { detectTyped, typedFile } from "./typed-columns.ts";

export const PARQUET: Reader = {
  advice: "Check that it is a complete Parquet file, or give --format",
  async open(input, path) {
    // The libraries for these checks are loaded only here, so that other commands start without them.
    const { refuseUnreadable } = await import("./parquet-refusals.ts");
    await refuseUnreadable(input, path);
    const from = readParquet([path]);
    const natives = await columnsIn(input.database, from);
    const file = typedFile(input, from, natives);
    if (file.names.some((name) => name.toLowerCase() === ROW_NUMBER)) return file;
    return {
      ...file,
      inPlace: async () =>
        typedFile(input, from, natives, await columnsWithTrueStatistics(input.database, path, natives)),
    };
  },
  async detect(input, paths) {
    for (const path of paths) await withFile(PARQUET, input, path, async () => {});
    const from = `read_parquet([${paths.map(literalPath)}], hive_partitioning = false, union_by_name = true)`;
    return detectTyped(input, from, await columnsIn(input.database, from));
  },
};
