import { UserError } from "../../connector/errors.ts";
import { openRdbms } from "../../connector/open/rdbms.ts";
import { isOracleSite, type Settings } from "../../connector/settings.ts";
import type { Preprocessor } from "../../connector/user-session/user-session.ts";
import { bucketsOf } from "../present/buckets.ts";
import { hasWrapper, installWrapper, wrapperPath } from "../present/wrapper.ts";

/** Gives what a statement needs to read through the preprocessor, and installs the wrapper script on first use. */
export async function preparePreprocessor(settings: Settings, numBuckets: string | undefined): Promise<Preprocessor> {
  if (isOracleSite(settings)) {
    throw new UserError("Oracle reads every cold row through the preprocessor already", "Leave out --preprocessor");
  }
  const buckets = bucketsOf(numBuckets);
  if (!(await hasWrapper(settings))) {
    const rdbms = await openRdbms(settings);
    await installWrapper(settings, rdbms.setUp).finally(() => rdbms.close());
  }
  return { wrapper: wrapperPath(settings), buckets };
}
