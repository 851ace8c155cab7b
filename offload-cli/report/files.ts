import { access, constants, writeFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { UserError } from "../../connector/errors.ts";
import { queryReport } from "../../report/pages/query-report.ts";
import type { QueryProfile } from "../../report/profile.ts";
import { profileJson } from "../../report/text/json.ts";
import type { Context } from "../context.ts";

export interface ReportFiles {
  readonly report?: string;
  readonly profile?: string;
}

const cannotWrite = (path: string) => () => {
  throw new UserError(`Cannot write ${path}`, "Name a file in a folder that exists and that you may write to");
};

export async function checkWritable({ report, profile }: ReportFiles): Promise<void> {
  for (const path of [report, profile]) if (path) await access(dirname(path), constants.W_OK).catch(cannotWrite(path));
}

/** Writes a file that only its owner can read, since reports hold statements' literals and tables' boundaries. */
const writePrivate = (path: string, text: string): Promise<void> =>
  writeFile(path, text, { mode: 0o600 }).catch(cannotWrite(path));

export async function writeReports(query: QueryProfile, { report, profile }: ReportFiles): Promise<void> {
  if (profile) await writePrivate(profile, profileJson(query));
  if (report) await writePrivate(report, queryReport(query));
}

export interface OutputOptions<Format extends string> {
  readonly format?: Format;
  readonly output?: string;
}

/** Prints the subject, or writes it to the --output file. Without --format, the file's ending chooses the format. */
export async function deliver<Subject>(
  { stdout }: Pick<Context, "stdout">,
  subject: Subject,
  formats: Readonly<Record<string, (subject: Subject) => string>>,
  { format, output }: OutputOptions<string>,
): Promise<void> {
  const ending = extname(output ?? "")
    .slice(1)
    .toLowerCase();
  const write = formats[format ?? (Object.hasOwn(formats, ending) ? ending : "text")];
  if (!write) throw new UserError(`There is no ${format} form of this`, `Use ${Object.keys(formats).join(" or ")}`);
  if (output) await writePrivate(output, write(subject));
  else stdout.write(write(subject));
}
