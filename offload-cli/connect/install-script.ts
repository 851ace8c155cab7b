import { UserError } from "../../connector/errors.ts";
import { loginOf } from "../../connector/rdbms/oracle/session/driver.ts";
import { parseNames } from "../../connector/rdbms/oracle/session/names.ts";
import { installScript } from "../../connector/rdbms/oracle/set-up/install-script.ts";
import { isOracleSite, switchSetting } from "../../connector/settings.ts";
import type { Context } from "../context.ts";

export interface InstallOptions {
  readonly schemas: string;
  readonly tablespace: string;
}

/** Prints the script without connecting, because the user that the script creates does not exist yet. */
export function printInstallScript({ settings, stdout }: Context, { schemas, tablespace }: InstallOptions): void {
  const user = isOracleSite(settings) && loginOf(settings).user;
  if (!user) {
    throw new UserError(
      "OFFLOAD_RDBMS names no Oracle user to install Tierline for",
      "Set it to oracle://tierline@host:port/service",
    );
  }
  const script = installScript({
    admin: parseNames(user).join(),
    home: settings.home,
    tablespace: parseNames(tablespace).join(),
    schemas: parseNames(schemas),
    tuningPack: switchSetting(settings.environment, "OFFLOAD_ORACLE_TUNING_PACK"),
  });
  stdout.write(`${script}\n`);
}
