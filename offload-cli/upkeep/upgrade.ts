import { DataFolder } from "../../connector/catalog/data-folder.ts";
import { checkOwner } from "../../connector/catalog/ownership.ts";
import { UserError } from "../../connector/errors.ts";
import { type Catalog, FORMAT_HEADER } from "../../connector/rdbms/catalog.ts";
import type { Rdbms } from "../../connector/rdbms/rdbms.ts";
import type { Settings } from "../../connector/settings.ts";
import type { Context } from "../context.ts";
import { carryOut, type Step } from "../steps.ts";

export type Upgradable = Pick<Rdbms, "catalog" | "locks">;

/** Fails if a connector of an earlier release is running, as it could not read cold rows after the upgrade. */
async function checkConnector(settings: Settings, format: number): Promise<void> {
  const { callService } = await import("../service-client.ts");
  const response = await callService(settings, "GET", "/health").catch(() => undefined);
  response?.resume();
  if (!response || Number(response.headers[FORMAT_HEADER]) >= format) return;
  throw new UserError(
    `The catalog needs an upgrade to format ${format}, which the running connector cannot serve`,
    "Restart tierline serve with this release, and run the command again",
  );
}

/** Fails unless this installation owns the catalog, because the upgrade gives the database its credentials. */
async function checkInstallation(settings: Settings, catalog: Catalog, folder: DataFolder): Promise<void> {
  const identity = await catalog.identity();
  if (!identity || (await checkOwner(folder, settings, identity)) || (await catalog.tables()).length === 0) return;
  throw new UserError(
    `The catalog needs an upgrade, but ${folder.root} has no record of this database`,
    "Check OFFLOAD_HOME and OFFLOAD_DATA. Only if they are right and no other copy of this database uses the folder, run tierline adopt -x",
  );
}

/** The steps that bring the catalog to this release's format. */
export async function upgradeSteps(settings: Settings, rdbms: Upgradable): Promise<Step[]> {
  const folder = new DataFolder(settings);
  const upgrade = await rdbms.catalog.upgrade?.((version) => folder.readManifest(version));
  return (upgrade?.steps ?? []).map(({ title, publishes, run }, index) => ({
    title,
    locks: publishes ? [rdbms.locks.publish] : [],
    async run() {
      if (index === 0 && upgrade) {
        await checkInstallation(settings, rdbms.catalog, folder);
        await checkConnector(settings, upgrade.format);
      }
      return run();
    },
  }));
}

/** With -x, upgrades now, so that the command plans on the new format. A dry run gets the steps, to list them. */
export async function upgradeFirst(context: Context, rdbms: Upgradable, execute?: boolean): Promise<Step[]> {
  const steps = await upgradeSteps(context.settings, rdbms);
  if (!execute || steps.length === 0) return steps;
  await carryOut(context, { steps }, true);
  return [];
}
