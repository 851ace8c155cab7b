import { type DeclaredColumn, oracleDeclaration } from "../../../../rewrite/oracle/column-types.ts";
import { quoteName, quoteText } from "../../../../rewrite/quote.ts";
import { recordLayout } from "./fields.ts";

const LEAST_READ_BYTES = 1024 * 1024;

interface LoaderOptions {
  /** The directory object and the file of the wrapper. */
  readonly directory: string;
  readonly program: string;
  readonly runLengths: boolean;
}

/** What an external table must say to read the `oracle` format: its column list and its access parameters. */
export function loaderDefinition(
  columns: readonly DeclaredColumn[],
  { directory, program, runLengths }: LoaderOptions,
): { columnList: string; accessParameters: string } {
  const { fields, digits, most } = recordLayout(columns, runLengths);
  return {
    // No column is NOT NULL, because one that the plan does not need arrives as a null.
    columnList: fields.map(({ column }) => `${quoteName(column.name)} ${oracleDeclaration(column)}`).join(",\n"),
    accessParameters: [
      `RECORDS VARIABLE ${digits} CHARACTERSET AL32UTF8 STRING SIZES ARE IN BYTES BYTEORDERMARK NOCHECK`,
      `PREPROCESSOR ${quoteName(directory)}:${quoteText(program)}`,
      `READSIZE ${Math.max(LEAST_READ_BYTES, digits + most)} NOBADFILE NODISCARDFILE NOLOGFILE`,
      "FIELDS NOTRIM MISSING FIELD VALUES ARE NULL (",
      `${fields.map(({ specification }) => `  ${specification}`).join(",\n")})`,
    ].join("\n"),
  };
}
