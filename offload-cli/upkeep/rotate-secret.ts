import { DataFolder } from "../../connector/catalog/data-folder.ts";
import { checkOwner } from "../../connector/catalog/ownership.ts";
import type { Rdbms } from "../../connector/rdbms/rdbms.ts";
import { forgetPreviousSecret, replaceSecret, secretPath } from "../../connector/secret.ts";
import type { Settings } from "../../connector/settings.ts";
import type { Plan, Step } from "../steps.ts";

/** Each plan starts by sending the current secret, which an interrupted rotation may have left undone. */
export async function planRotation(settings: Settings, rdbms: Rdbms, finish: boolean): Promise<Plan> {
  const identity = await rdbms.catalog.identity();
  if (identity) await checkOwner(new DataFolder(settings.data), settings, identity);
  const step = (title: string, work: () => unknown): Step => ({ title, run: async () => void (await work()) });
  const send = (which: string) =>
    identity ? [step(`Give the database the ${which} secret`, () => rdbms.catalog.install())] : [];
  if (finish) {
    return {
      notes: [],
      steps: [...send("current"), step("Refuse the previous secret", () => forgetPreviousSecret(settings))],
    };
  }
  return {
    notes: [],
    steps: [
      ...send("current"),
      step(`Write a new secret to ${secretPath(settings)}`, () => replaceSecret(settings)),
      ...send("new"),
    ],
    outcome: "The previous secret works too. Once replicas have caught up, run tierline rotate-secret --finish -x",
  };
}
