// Runs a script on the database's machine, as the preprocessor of an external table that lives for one call.

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { newId } from "../../../catalog/data-folder.ts";
import { messageOf, UserError } from "../../../errors.ts";
import { writePublicFile } from "../../../public-files.ts";
import { type ProgramOutput, printedAsHex, readProgramOutput } from "../../checks.ts";
import type { loaderDefinition } from "../codec/fields.ts";
import type { Database } from "../session/database.ts";
import { DIRECTORIES } from "../session/names.ts";

type Loader = ReturnType<typeof loaderDefinition>;

/** An external table definition that reads each line of the program's output as the column LINE. */
export const lineLoader = (program: string, more = ""): Loader => ({
  columnList: "line VARCHAR2(4000)",
  accessParameters: `RECORDS DELIMITED BY NEWLINE PREPROCESSOR ${DIRECTORIES.probes}:'${program}' ${more}
NOBADFILE NODISCARDFILE NOLOGFILE FIELDS TERMINATED BY '|' MISSING FIELD VALUES ARE NULL (line CHAR(4000))`,
});

/** Makes an external table over the script's output, calls `read` with the table's name, and removes both. */
export async function withProbe<T>(
  db: Database,
  script: string,
  loaderFor: (program: string) => Loader,
  read: (table: string) => Promise<T>,
): Promise<T> {
  const table = `probe_${newId()}`;
  const program = `${table}.sh`;
  const path = join(db.settings.home, "probes", program);
  const { columnList, accessParameters } = loaderFor(program);
  await writePublicFile(path, `#!/bin/sh\nPATH=/usr/bin:/bin\nexport PATH\n${script}\n`, 0o755);
  try {
    await db.session.execute(`CREATE TABLE ${table} (${columnList}) ORGANIZATION EXTERNAL (TYPE ORACLE_LOADER
      DEFAULT DIRECTORY ${DIRECTORIES.probes} ACCESS PARAMETERS (${accessParameters}) LOCATION ('${program}')) REJECT LIMIT 0`);
    return await read(table).finally(() => db.session.execute(`DROP TABLE ${table}`));
  } finally {
    await rm(path);
  }
}

export async function runProgram(db: Database, command: string): Promise<ProgramOutput> {
  const read = (table: string) => db.texts(`SELECT line FROM ${table}`);
  const lines = await withProbe(db, printedAsHex(command), lineLoader, read).catch((error: unknown) => {
    throw new UserError(
      `Oracle cannot run a program in ${join(db.settings.home, "probes")}: ${messageOf(error)}`,
      "Run Tierline on the database's machine, with an OFFLOAD_HOME that its OS user can enter, such as /opt/tierline",
      { cause: error },
    );
  });
  return readProgramOutput(lines);
}
