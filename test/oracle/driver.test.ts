import { expect, test } from "vitest";
import { loginOf, oracleDriver } from "../../connector/rdbms/oracle/session/driver.ts";
import { freePort } from "../../offload-cli/demo/cluster.ts";

const settingsOf = (rdbmsUrl, environment = {}) => ({ rdbmsUrl, environment });

test.each([
  ["oracle://scott:t%40ger@db:1521/pdb1", { user: "scott", password: "t@ger", connectString: "db:1521/pdb1" }],
  ["oracle://c%23%23me@ALIAS", { user: "c##me", password: "kept apart", connectString: "ALIAS" }],
  [
    "oracle://u@db:2484/s?protocol=tcps&wallet_location=/opt/w",
    { connectString: "tcps://db:2484/s?wallet_location=/opt/w" },
  ],
])("%s is a login", (url, login) => {
  expect(loginOf(settingsOf(url, { OFFLOAD_ORACLE_PASSWORD: "kept apart" }))).toMatchObject(login);
});

test("the real driver's failure to connect is one line without the password", async () => {
  const port = await freePort();
  const error = await oracleDriver.connect(settingsOf(`oracle://u:hush@127.0.0.1:${port}/s`)).catch((caught) => caught);
  expect(error.message).toMatch(new RegExp(`^Cannot connect to Oracle at 127.0.0.1:${port}/s: NJS-\\d+.*$`));
  expect(error.message).not.toContain("hush");
});
