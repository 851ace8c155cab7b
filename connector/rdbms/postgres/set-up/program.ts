import { quoteText } from "../../../../rewrite/quote.ts";
import { codeOf, UserError } from "../../../errors.ts";
import { type ProgramOutput, printedAsHex, readProgramOutput } from "../../checks.ts";
import { TOOLS_PATH } from "../hybrid/parallel-files.ts";
import type { Database } from "../session/database.ts";

/** Runs a shell command as the database's OS user. */
export async function runProgram(db: Database, command: string): Promise<ProgramOutput> {
  const line = `${printedAsHex(command)} | tr -d '\\n'; echo`;
  try {
    const hex = await db.transaction(async () => {
      await db.run(`
        CREATE TEMPORARY TABLE tierline_output (hex text);
        COPY pg_temp.tierline_output FROM PROGRAM ${quoteText(`${TOOLS_PATH}; ${line}`)}`);
      return db.text("SELECT hex FROM pg_temp.tierline_output");
    }, "ROLLBACK");
    return readProgramOutput([hex ?? ""]);
  } catch (error) {
    if (codeOf(error) !== "42501") throw error;
    throw new UserError(
      "This role may not run programs on the database's machine",
      "Connect as a superuser, or grant it pg_execute_server_program and USAGE on file_fdw",
      { cause: error },
    );
  }
}
