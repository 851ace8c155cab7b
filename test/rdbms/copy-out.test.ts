import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { CopyOut } from "../../connector/rdbms/postgres/codec/copy-out.ts";
import { useSite } from "../offload/tiers.ts";

const site = useSite();
const copy = (query, client = site.client) => client.query(new CopyOut(`COPY (${query}) TO STDOUT`));

test("rows of any length arrive whole among notices", async () => {
  await site.rows(
    "CREATE FUNCTION noisy(t text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', t; RETURN t; END $$",
  );
  const lengths = Array.from({ length: 30_000 }, (_, index) => (index % 5000 === 0 ? 200_000 : index % 7));
  const query =
    "SELECT noisy(repeat('x', CASE i % 5000 WHEN 0 THEN 200000 ELSE i % 7 END)) FROM generate_series(0, 29999) i";
  expect(await text(copy(query))).toBe(lengths.map((length) => `${"x".repeat(length)}\n`).join(""));
});

test("an error before, among or after the rows is thrown, and the session goes on", async () => {
  await site.rows(
    "CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1); CREATE TABLE b AS TABLE a; ALTER TABLE b ADD FOREIGN KEY (id) REFERENCES a",
  );
  const queries = {
    "42P01": "TABLE nothing",
    22012: "SELECT 1 / i FROM generate_series(-99999, 0) i",
    23503: "DELETE FROM a RETURNING id",
  };
  for (const [code, query] of Object.entries(queries)) await expect(text(copy(query))).rejects.toMatchObject({ code });
  for await (const _ of copy("SELECT generate_series(1, 500000)")) break;
  expect(await site.count("a")).toBe(1);
});

test("a lost connection is an error, not an end", async () => {
  const { client } = await site.connect();
  const query = "SELECT i = 50000 AND pg_terminate_backend(pg_backend_pid()) FROM generate_series(1, 99999) i";
  await expect(text(copy(query, client))).rejects.toThrow("terminat");
});
