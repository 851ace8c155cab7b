import { DataFolder } from "../../connector/catalog/data-folder.ts";
import { describeDatabase, describeWarehouse, readOwnership, writeOwner } from "../../connector/catalog/ownership.ts";
import { UserError } from "../../connector/errors.ts";
import type { Rdbms } from "../../connector/rdbms/rdbms.ts";
import type { Settings } from "../../connector/settings.ts";
import type { Plan } from "../steps.ts";
import { upgradeSteps } from "./upgrade.ts";

/** For a database that has been restored or moved, or a clone with its own copy of the folder. */
export async function planAdopt(settings: Settings, rdbms: Rdbms, takeBackend: boolean): Promise<Plan> {
  const folder = new DataFolder(settings.data);
  const identity = await rdbms.catalog.identity();
  if (!identity) throw new UserError("This database has no Tierline catalog", "Check OFFLOAD_RDBMS");
  for (const { version } of await rdbms.catalog.tables()) if (version) await folder.readManifest(version);
  const [{ owner, warehouse }, self] = [await readOwnership(folder, identity), describeDatabase(settings, identity)];
  // Under another backend's settings, there is no telling which warehouse it will use later.
  if (owner !== self && warehouse && warehouse === (describeWarehouse(settings) ?? warehouse) && !takeBackend) {
    throw new UserError(
      `The rows in ${warehouse} belong to ${owner}, and this database's clean could delete them`,
      "Point a clone at its own copy of them. If this database has replaced that one, add --take-backend",
    );
  }
  return {
    notes: owner && owner !== self ? [`The files belong to ${owner}, which must no longer use this folder.`] : [],
    steps: [
      {
        title: `Give the files in ${folder.root} to ${self}`,
        run: async () => void (await writeOwner(folder, settings, identity)),
      },
      ...(await upgradeSteps(settings, rdbms)),
      {
        title: `Point the database at the connector on ${settings.advertise}, with its secret`,
        run: async () => void (await rdbms.catalog.install()),
      },
    ],
  };
}
