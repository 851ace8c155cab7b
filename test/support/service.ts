import { startService } from "../../connector/service/service.ts";

/** Runs the site's connector in this process until the site closes. */
export async function serve(site) {
  const service = await startService(site.settings);
  site.onClose(() => service.close());
  return service;
}
