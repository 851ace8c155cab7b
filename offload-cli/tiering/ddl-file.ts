import { writeFile } from "node:fs/promises";
import { codeOf, UserError } from "../../connector/errors.ts";
import type { Script } from "../../connector/rdbms/hybrid.ts";
import type { Output } from "../context.ts";
import type { Plan } from "../steps.ts";

const HEADING = `-- For review. The command runs these statements itself when it is given -x, between its copies and checks, and with
-- new version ids. Run by hand, they would remove or hide rows that no backend holds, so the script stops here.
EXIT`;

export async function writeDdlFile({ stdout }: Output, script: Script | undefined, { steps }: Plan, path: string) {
  if (!script) throw new UserError("--ddl-file is for Oracle", "Leave it out; without -x the plan is printed");
  const parts = [HEADING];
  for (const [index, { title, ddl }] of steps.entries()) {
    parts.push(`-- ${index + 1}. ${title.replace(/\s+/g, " ")}`, ...((await ddl?.(script)) ?? []));
  }
  await writeFile(path, `${parts.join("\n\n")}\n`).catch((error: unknown) => {
    throw new UserError(`Cannot write ${path} (${codeOf(error)})`, "Name a file in a folder that you may write to");
  });
  stdout.write(`The DDL is in ${path}.\n`);
}
