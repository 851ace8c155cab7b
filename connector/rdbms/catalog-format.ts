import { UserError } from "../errors.ts";

/** A release reads every catalog format up to its own, and no later one. */
export function checkCatalogFormat(format: number, newest: number): void {
  if (format <= newest) return;
  throw new UserError(`The catalog has format ${format}, and this Tierline reads up to ${newest}`, "Upgrade Tierline");
}

/** In the answer to /health: the newest format that the connector serves. */
export const FORMAT_HEADER = "tierline-catalog-format";
