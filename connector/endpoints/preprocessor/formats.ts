import type { TableRows } from "../../engine/location/read.ts";
import { LONGEST_ORACLE_RUN, oracleFormat } from "../../rdbms/oracle/codec/format.ts";
import { COPY_BINARY } from "../../rdbms/postgres/codec/copy-binary.ts";
import { FILE_FDW } from "../../rdbms/postgres/codec/file-fdw.ts";
import type { Location } from "../../requests/location.ts";
import type { RowFormat } from "../../rows/format.ts";
import { LONGEST_RUN } from "../../rows/runs.ts";
import { CSV } from "../../rows/text/csv.ts";

interface Format {
  formatFor(rows: TableRows, runLengths: boolean): RowFormat;
  /** The most equal rows that one record can stand for: 1 in a format without run lengths. */
  readonly longestRun: number;
}

export const FORMATS: Readonly<Record<Location["format"], Format>> = {
  csv: { formatFor: () => CSV, longestRun: 1 },
  postgres: { formatFor: () => COPY_BINARY, longestRun: LONGEST_RUN },
  file_fdw: { formatFor: () => FILE_FDW, longestRun: LONGEST_RUN },
  oracle: {
    formatFor: ({ fields, columns }, runLengths) => oracleFormat(fields, columns, runLengths),
    longestRun: LONGEST_ORACLE_RUN,
  },
};
