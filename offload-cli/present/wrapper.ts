import { chmod, chown, readdir, readFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "../../connector/errors.ts";
import { writePublicFile } from "../../connector/public-files.ts";
import type { SetUp } from "../../connector/rdbms/checks.ts";
import { loadSecret, secretPath } from "../../connector/secret.ts";
import { isOracleSite, type Settings } from "../../connector/settings.ts";
import { certificatePath } from "../../connector/tls.ts";
import { quoteShell } from "../../rewrite/quote.ts";
import type { Step } from "../steps.ts";
import type { Job } from "../tiering/job.ts";

/** The folder of the compiled program. Under the tests this file runs from its source, so the path differs. */
const BUILT = fileURLToPath(new URL(import.meta.url.endsWith(".ts") ? "../../dist/" : "../../", import.meta.url));
const ENTRY = "offload-cli/bin/smart-connector.js";
const CLIENT = "connector/endpoints/preprocessor/client";

export const wrapperPath = (settings: Settings): string => join(settings.home, "bin", "smart-connector.sh");

/** The database's OS user may be unable to read the installation, so it gets a copy of the few files that it runs. */
async function copyProgram(folder: string): Promise<void> {
  const client = (await readdir(join(BUILT, CLIENT))).map((name) => join(CLIENT, name));
  await writePublicFile(join(folder, "package.json"), '{ "type": "module" }\n');
  for (const path of ["connector/errors.js", ...client, ENTRY]) {
    await writePublicFile(join(folder, path), await readFile(join(BUILT, path)));
  }
}

const endpointLines = (settings: Settings): string =>
  `export OFFLOAD_ADVERTISE=${quoteShell(settings.advertise)} OFFLOAD_HTTP_PORT=${settings.httpPort}
export OFFLOAD_SECRET_FILE=${quoteShell(secretPath(settings))} OFFLOAD_TLS_CERT=${quoteShell(certificatePath(settings) ?? "")}
export OFFLOAD_LOCATIONS=${quoteShell(isOracleSite(settings) ? join(settings.home, "locations") : "")}`;

/** Whether the wrapper script exists, and calls the connector that these settings name. */
export const hasWrapper = async (settings: Settings): Promise<boolean> =>
  (await readFile(wrapperPath(settings), "utf8").catch(() => "")).includes(endpointLines(settings));

// The script waits for the program instead of using exec, so that it can report a kill on stderr. Oracle fails a query
// for output there, but perhaps not for an exit code alone.
const script = (settings: Settings, node: string, program: string): string => `#!/bin/sh
# Made by Tierline. A database calls it with one location file and no environment.
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS
${endpointLines(settings)}
${quoteShell(node)} --no-warnings ${quoteShell(program)} "$@"
status=$?
[ $status -le 1 ] || echo "error: smart-connector ended with status $status" >&2
exit $status
`;

/** Puts smart-connector and its wrapper in OFFLOAD_HOME, and proves that the database can run them. */
export async function installWrapper(settings: Settings, setUp: Pick<SetUp, "runProgram">): Promise<void> {
  const can = async (test: string, path: string) => (await setUp.runProgram(`test ${test} ${quoteShell(path)}`)).ok;
  const ask = async (flags: string) => (await setUp.runProgram(`id ${flags}`)).output;
  const who = `The database's OS user, ${await ask("-un")},`;
  const wrapper = wrapperPath(settings);
  const secret = secretPath(settings);
  loadSecret(settings);
  if (!(await can("-x", settings.home))) {
    throw new UserError(
      `${who} cannot reach ${settings.home}`,
      "Move OFFLOAD_HOME to a folder on the database's machine that it can enter, such as /opt/tierline",
    );
  }
  if (!(await can("-r", secret))) {
    const [group, groupName] = [Number(await ask("-g")), await ask("-gn")];
    const share = async (path: string, mode: number) => {
      await chown(path, -1, group);
      await chmod(path, mode);
    };
    try {
      if (!(await can("-x", dirname(secret)))) await share(dirname(secret), 0o710);
      await share(secret, 0o640);
    } catch (error) {
      // The advice is to join the group, because a chgrp by root would be lost when the secret is next replaced.
      const { username } = userInfo();
      throw new UserError(
        `${who} cannot read the secret, and ${username} may not hand it to the group ${groupName}`,
        `As root, run usermod -aG ${quoteShell(groupName)} ${quoteShell(username)}; then log in anew, and run the command again`,
        { cause: error },
      );
    }
  }
  const library = join(dirname(wrapper), "smart-connector");
  await copyProgram(library);
  // A version manager keeps Node in its user's home, which is often closed to others.
  const node = (await can("-x", process.execPath)) ? process.execPath : join(library, "node");
  if (node !== process.execPath) await writePublicFile(node, await readFile(process.execPath), 0o755);
  await writePublicFile(wrapper, script(settings, node, join(library, ENTRY)), 0o755);
  const { ok, output } = await setUp.runProgram(`env -i ${quoteShell(wrapper)} --check`);
  if (!ok) throw new UserError(`${who} cannot run ${wrapper} (${output})`, "Mend that, and run the command again");
}

export const wrapperStep = ({ settings, rdbms }: Job): Step => ({
  title: `Install ${wrapperPath(settings)}, and let the database's OS user read the connector's secret`,
  run: () => installWrapper(settings, rdbms.setUp),
});

/** Gives the step if the wrapper is missing on a host without parallel views, where every hybrid view needs it. */
export const wrapperSteps = async (job: Job): Promise<Step[]> =>
  !job.rdbms.parallelViews && !(await hasWrapper(job.settings)) ? [wrapperStep(job)] : [];
