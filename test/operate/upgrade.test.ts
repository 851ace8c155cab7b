import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { CATALOG_FORMAT } from "../../connector/rdbms/postgres/catalog/catalog.ts";
import { loadSecret } from "../../connector/secret.ts";
import { runProgram, useSite } from "../offload/tiers.ts";
import { gatewayUrl } from "../rewrites/gateway.ts";
import { withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { loadFormat } from "./earlier-formats.ts";
import { eventually, expectSame, hold, start } from "./support.ts";

const SALARIES = /31415926|92718281/;

const formatOf = (site) => site.value("SELECT number FROM tierline.format");
const schemaDump = (site) => runProgram("pg_dump", "--schema-only", site.url);

/** Tierline's objects that belong to no table. */
const sharedObjects = async ({ url }) =>
  (await runProgram("pg_dump", "--schema-only", "-n", "tierline", "-n", "tierline_protection", url))
    .replace(/^(\\(un)?restrict |SET default_table).*\n\n/gm, "")
    .split(/^-- Name: /m)
    .filter((entry) => !/^(FUNCTION )?(connector_error|(check_)?bucket_note)/.test(entry))
    .filter((entry) => !/^.*(_[0-9a-f]{8}|write to )/.test(entry))
    .sort();

const fresh = useSite(async (site) => {
  await site.rows("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS n");
  await site.offload("s.t");
  await site.recall("s.t");
});

async function expectWhole(site) {
  const gateway = await site.connect(gatewayUrl(site));
  for (const session of [await site.connect(), gateway]) {
    for (const table of ["sales", "staff", "clicks"])
      await expectSame(session, "untouched", "shop_h", `SELECT * FROM @.${table}`);
    await expectSame(session, "untouched", "shop_h", "SELECT note, sum(amount) FROM @.sales GROUP BY 1");
    expect(await session.value("SELECT count(*) FROM shop_h.ids")).toBe("5");
    expect(await session.value("SELECT sum_id FROM shop_h.sales_agg WHERE note = 'é'")).toBe("6");
  }
}

describe("an installation of format 1", () => {
  let service;
  const site = useSite(async (site) => {
    await loadFormat(1, site);
    service = await serve(site);
  });

  test("is served as it is, with rewrites", async () => {
    await expectWhole(site);
    const gateway = await site.connect(gatewayUrl(site));
    const { requests } = await withRequests(service, () => gateway.rows("SELECT sum(salary) FROM shop_h.staff"));
    expect(requests.map(({ door }) => door)).toEqual(["gateway"]);
    expect(await site.validate("shop.sales")).toMatch(/2 rows, 2 reclaimed.*1 row, 0 reclaimed/s);
    expect(await site.tierline("history")).toContain("reclaim shop.sales: done");
    expect(await formatOf(site)).toBe("1");
  });

  test("a dry run announces the upgrade, and changes nothing", async () => {
    const before = await site.dump("tierline");
    for (const command of [["reclaim", "-t", "shop.sales"], ["clean"], ["adopt"]])
      expect(await site.tierline(...command)).toMatch(
        /Upgrade the catalog to format 2.*shop\.staff.*Nothing has changed/s,
      );
    expect(await site.dump("tierline")).toBe(before);
  });

  test("is not upgraded under a connector of the earlier release, nor from another home", async () => {
    const earlier = createServer((_, response) => response.end("ok\n")).listen(0, "127.0.0.1");
    await once(earlier, "listening");
    const refusal = async (env) => (await site.spawn("tierline", ["clean", "-x"], env)).stderr;
    expect(await refusal({ OFFLOAD_HTTP_PORT: earlier.address().port })).toContain("Restart tierline serve");
    earlier.close();
    expect(await refusal({ OFFLOAD_DATA: "elsewhere" })).toContain("has no record of this database");
    expect(await formatOf(site)).toBe("1");
  });

  test("is whole after a kill in mid-upgrade, and the next command resumes", async () => {
    expect(await schemaDump(site)).toMatch(SALARIES);
    const reader = await hold(site, "; SELECT FROM shop_h.staff");
    const { child, ended } = start(site, ["clean", "-x"]);
    const formats = () => site.value("SELECT string_agg(format::text, ' ' ORDER BY table_name) FROM tierline.tables");
    await eventually(async () => expect(await formats()).toBe(`${CATALOG_FORMAT} ${CATALOG_FORMAT} 1`));
    child.kill("SIGKILL");
    await ended;
    await reader.rows("COMMIT");
    await expectWhole(site);

    const output = await site.offload("shop.sales", "--older-than-date", "2012-01-01");
    expect(output).toMatch(/^1\. Upgrade the hybrid objects of shop\.staff.*rotate-secret.*Nothing to do/s);
    await expectWhole(site);
    const dump = await schemaDump(site);
    expect(dump).not.toMatch(SALARIES);
    expect(dump).not.toContain(loadSecret(site.settings));
    expect(await site.tierline("clean")).not.toContain("Upgrade");
  });

  test("is carried on and recalled", async () => {
    await site.tierline("present", "-t", "shop.staff", "--preprocessor", "-x");
    expect(await site.contents("shop_h.staff_parallel")).toEqual(await site.contents("untouched.staff"));
    await site.offload("shop.sales", "--offload-predicate", "id = 4");
    await site.reclaim("shop.sales");
    await expectWhole(site);
    for (const table of ["sales", "staff", "clicks"]) await site.recall(`shop.${table}`);
    for (const table of ["sales", "staff"]) await expectSame(site, "untouched", "shop", `SELECT * FROM @.${table}`);
  });

  test("ends with the shared objects of a new installation", async () => {
    expect(await sharedObjects(site)).toEqual(await sharedObjects(fresh));
  });

  test("refuses a catalog of a later release", async () => {
    await site.rows("UPDATE tierline.format SET number = 99");
    expect(await site.refused("history")).toMatch(/The catalog has format 99.*Upgrade Tierline/);
  });
});

describe("a restored dump of format 1, with a table that cannot be published", () => {
  const site = useSite((site) => loadFormat(1, site, { restored: true }));

  test("is upgraded by adopt but for that table, which works and follows later", async () => {
    await site.rows("ALTER TABLE shop.staff RENAME salary TO pay");
    expect(await site.refused("clean", "-x")).toContain("run tierline adopt -x");
    expect(await site.tierline("adopt", "-x")).toMatch(/shop\.staff.*Left for the next.*schema-sync.*Left until/s);
    await serve(site);
    await expectWhole(site);

    await site.rows("ALTER TABLE untouched.staff RENAME salary TO pay");
    await site.tierline("schema-sync", "-t", "shop.staff", "-x");
    await site.tierline("clean", "-x");
    await expectWhole(site);
    expect(await schemaDump(site)).not.toContain(loadSecret(site.settings));
  });
});

describe.each([1, 2])("the tables of format %i", (format) => {
  const site = useSite(async (site) => {
    await loadFormat(format, site);
    await serve(site);
  });
  const write = async (sql) => {
    for (const schema of ["shop", "untouched"]) await site.rows(sql.replaceAll("@", schema));
  };

  test("are served before the upgrade, and keep their guard after it", async () => {
    await expectWhole(site);
    expect(await formatOf(site)).toBe(String(format));
    await site.tierline("clean", "-x");
    expect(await formatOf(site)).toBe(String(CATALOG_FORMAT));
    await expectWhole(site);
    await expect(site.rows("DELETE FROM shop.sales WHERE id = 3")).rejects.toMatchObject({ code: "TL001" });
  });

  test("become writable, with their keys kept across the rows that were reclaimed earlier", async () => {
    for (const table of ["sales", "staff"]) await site.offload(`shop.${table}`, "--writable");
    await write("UPDATE @.sales SET amount = 30 WHERE id = 3; INSERT INTO @.sales VALUES (6, '2010-03-01', 'late')");
    await write("DELETE FROM @.sales WHERE id = 6; INSERT INTO @.staff VALUES (3, 1, 'junior')");
    await expect(site.rows("INSERT INTO shop.staff VALUES (1, 0)")).rejects.toMatchObject({ code: "23505" });
    await expectWhole(site);
    for (const table of ["sales", "staff"]) {
      await site.tierline("compact", "-t", `shop.${table}`, "-x");
      await site.validate(`shop.${table}`);
    }
    await expectWhole(site);
  });
});

describe.each([3, 4, 5])(
  "an installation of format %i, with tables that are cut over and pending changes",
  (format) => {
    const TABLES = ["sales", "staff", "orders", "lines"];
    let gateway;
    const site = useSite(
      async (site) => {
        await loadFormat(format, site);
        await serve(site);
        gateway = await site.connect(gatewayUrl(site));
      },
      { env: { OFFLOAD_FOLD_SECONDS: "0" } },
    );
    const same = (session, sql) => expectSame(session, "untouched", "shop", sql);
    async function expectSameRows() {
      for (const session of [site, gateway])
        for (const table of TABLES) await same(session, `SELECT * FROM @.${table}`);
    }
    /** Writes to a reclaimed row by each route, and meets the key of another. */
    async function expectWritable(id) {
      await same(site, `UPDATE @.orders SET total = total + 1 WHERE id = ${id} RETURNING *`);
      for (const key of [11, id + 1, 2])
        await same(gateway, `UPDATE @.orders SET total = total + 1 WHERE id = ${key} RETURNING *`);
      await expect(gateway.rows("INSERT INTO shop.staff VALUES (1, 0)")).rejects.toMatchObject({ code: "23505" });
      await expectSameRows();
    }

    test("is read and written before the upgrade", async () => {
      await expectWhole(site);
      await expectWritable(3);
      expect(await formatOf(site)).toBe(String(format));
    });

    test("keeps its rows, changes and keys through the upgrade", async () => {
      await site.tierline("clean", "-x");
      expect(await site.rows("SELECT DISTINCT format FROM tierline.tables")).toEqual([[String(CATALOG_FORMAT)]]);
      expect(await sharedObjects(site)).toEqual(await sharedObjects(fresh));
      expect(await site.count("pg_trigger WHERE tgname = 'tierline_write_blind'")).toBe(3);
      await expectWhole(site);
      await expectWritable(5);
      await same(gateway, "DELETE FROM @.orders WHERE code = 'o3' RETURNING *");
      await expectSameRows();
    });

    test("has its changes folded", async () => {
      await site.tierline("compact", "-t", "shop.orders", "-x");
      await expectSameRows();
      await site.validate("shop.orders");
    });
  },
);
