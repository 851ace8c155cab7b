import { rewriteIn } from "../../connector/user-session/own-rewriter.ts";
import { preparePreprocessor } from "../../offload-cli/query/preprocessor.ts";
import { recordVerdict } from "../../report/profile.ts";
import { pushdownCheck, sessionOn } from "../support/pushdown.ts";
import { decisionLines } from "./gateway.ts";

/** A session whose statements take the route of `tierline query --preprocessor`. */
export async function preprocessorSession(site, { client }, buckets) {
  const preprocessor = await preparePreprocessor(site.settings, buckets);
  const session = { client: { query }, decisions: [] };
  async function query(config) {
    const outcome = await rewriteIn(client, site.settings, config.text, preprocessor);
    session.decisions = outcome?.decisions.map(recordVerdict) ?? [];
    try {
      return await client.query({ ...config, text: outcome?.rewritten?.sql ?? config.text });
    } finally {
      await outcome?.commit?.().catch(() => client.query("ROLLBACK"));
    }
  }
  return session;
}

/** The pushdown check on that route. Its result also has the rules' decisions. */
export async function preprocessorCheck(site, service, untouchedPath, hybridPath, buckets = "3") {
  const [untouched, plain] = [await sessionOn(site, untouchedPath), await sessionOn(site, hybridPath)];
  const hybrid = await preprocessorSession(site, plain, buckets);
  const check = pushdownCheck({ service, untouched, hybrid });
  return {
    both: (sql) => Promise.all([untouched.rows(sql), plain.rows(sql)]),
    check: async (sql, expected = {}) => ({ ...(await check(sql, expected)), ...decisionLines(hybrid.decisions) }),
  };
}
