import { setTimeout } from "node:timers/promises";
import { clientSession } from "../../connector/endpoints/gateway/client-session.ts";
import { recordVerdict } from "../../report/profile.ts";
import { pushdownCheck, sessionOn } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { shopSql, tierBefore } from "./shop.ts";

export const gatewayUrl = (site, url = site.url) => url.replace(/:\d+\//, `:${site.settings.gatewayPort}/`);

/** The gateway notices new views within a moment. */
export const viewsNoticed = () => setTimeout(300);

/** What each rule decided, as `subject` or `subject: reason`. */
export function decisionLines(decisions = []) {
  const lines = (refused) =>
    decisions
      .filter(({ outcome }) => (outcome === "refused") === refused)
      .map(({ subject, reason }) => (reason ? `${subject}: ${reason}` : subject));
  return { applied: lines(false), declined: lines(true) };
}

/** The pushdown check through the gateway. Its result also has the rules' decisions. */
export async function gatewayCheck(site, service, untouchedPath, hybridPath) {
  const untouched = await sessionOn(site, untouchedPath);
  const hybrid = await sessionOn(site, hybridPath, gatewayUrl(site));
  const check = pushdownCheck({ service, untouched, hybrid });
  const rewriteOf = (sql) => service.rewriter.consider({ sql, parameterTypes: [] }, clientSession(hybrid.client));
  const decisionsOf = async (sql) => decisionLines((await rewriteOf(sql))?.decisions.map(recordVerdict));
  return {
    untouched,
    hybrid,
    rewriteOf,
    decisionsOf,
    both: (sql) => Promise.all([untouched.rows(sql), hybrid.rows(sql)]),
    check: async (sql, expected = {}) => ({ ...(await check(sql, expected)), ...(await decisionsOf(sql)) }),
  };
}

/** The same, on a shop whose sales and refunds are reclaimed up to the last quarter. */
export async function splitShopCheck(site) {
  const service = await serve(site);
  for (const schema of ["plain", "shop"]) await site.rows(shopSql(schema, 30_000));
  for (const table of ["sales", "refunds"]) await tierBefore(site, `shop.${table}`, "2021-10-01");
  await site.rows("ANALYZE");
  return gatewayCheck(site, service, "plain", "shop_h, shop");
}
