import { DataFolder } from "../../connector/catalog/data-folder.ts";
import { checkOwner } from "../../connector/catalog/ownership.ts";
import { UserError } from "../../connector/errors.ts";
import { FORMAT_HEADER } from "../../connector/rdbms/catalog.ts";
import type { Rdbms } from "../../connector/rdbms/rdbms.ts";
import type { Settings } from "../../connector/settings.ts";
import type { Context } from "../context.ts";
import { callService } from "../service-client.ts";
import { carryOut, type Step } from "../steps.ts";

/** A connector of an earlier release would fail every cold read of the upgraded catalog. One that is down does no harm. */
async function checkConnector(settings: Settings, format: number): Promise<void> {
  const response = await callService(settings, "GET", "/health").catch(() => undefined);
  response?.resume();
  if (!response || Number(response.headers[FORMAT_HEADER]) >= format) return;
  throw new UserError(
    `The catalog needs an upgrade to format ${format}, which the running connector cannot serve`,
    "Restart tierline serve with this release, and run the command again",
  );
}

/** The upgrade gives the database this installation's credentials, so it must be the right installation. */
async function checkInstallation(settings: Settings, rdbms: Rdbms, folder: DataFolder): Promise<void> {
  const identity = await rdbms.catalog.identity();
  if (!identity || (await checkOwner(folder, settings, identity)) || (await rdbms.catalog.tables()).length === 0)
    return;
  throw new UserError(
    `The catalog needs an upgrade, but ${folder.root} has no record of this database`,
    "Check OFFLOAD_HOME and OFFLOAD_DATA, or run tierline adopt -x",
  );
}

/** The steps that bring the catalog to this release's format. */
export async function upgradeSteps(settings: Settings, rdbms: Rdbms): Promise<Step[]> {
  const folder = new DataFolder(settings.data);
  const upgrade = await rdbms.catalog.upgrade?.((version) => folder.readManifest(version));
  return (upgrade?.steps ?? []).map(({ title, publishes, run }, index) => ({
    title,
    locks: publishes ? [rdbms.locks.publish] : [],
    async run() {
      if (index === 0 && upgrade) {
        await checkInstallation(settings, rdbms, folder);
        await checkConnector(settings, upgrade.format);
      }
      return run();
    },
  }));
}

/** With -x, runs the upgrade now, so that the command plans on the new format. Without, gives it for the dry run to list. */
export async function upgradeFirst(context: Context, rdbms: Rdbms, execute: boolean | undefined): Promise<Step[]> {
  const steps = await upgradeSteps(context.settings, rdbms);
  if (!execute || steps.length === 0) return steps;
  await carryOut(context, { notes: [], steps }, true);
  return [];
}
