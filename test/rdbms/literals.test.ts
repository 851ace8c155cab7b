import fc from "fast-check";
import { expect, test } from "vitest";
import { openBackend } from "../../connector/open/backend.ts";
import { Database } from "../../connector/rdbms/postgres/session/database.ts";
import { readForms } from "../../connector/rdbms/postgres/types/forms.ts";
import { editNested } from "../../connector/rdbms/postgres/types/literals.ts";
import { useSite } from "../offload/tiers.ts";

const site = useSite();

test("editing the text of nested values is the same as nesting edited values", async () => {
  await site.rows(`
    CREATE TYPE words AS RANGE (subtype = text, collation = "C");
    CREATE TYPE nest AS (one text, grid text[], spans words_multirange); CREATE TABLE t (nests nest[])`);
  const db = await Database.open(site.settings, () => openBackend(site.settings));
  site.onClose(() => db.close());
  const [{ form }] = await readForms(db, "public.t");
  const edit = editNested(form, ({ name }) => (name === "text" ? (text) => `"\\${text}` : undefined));
  const nested = (a, b) =>
    `ARRAY[(${a}, ARRAY[[${a}], [${b}]], words_multirange(words(least(${a}, ${b} COLLATE "C"), NULL)))::nest, NULL, (${b}, '{}', '{}')::nest]::text`;
  const word = fc.option(fc.string({ unit: fc.constantFrom(...`"\\,(){}[]= a'\n`, "NULL", "empty"), maxLength: 5 }));
  const property = fc.asyncProperty(word, word, async (a, b) => {
    const sql = `SELECT ${nested("$1::text", "$2::text")}, ${nested(`('"\\' || $1)`, `('"\\' || $2)`)}`;
    const [[before, after]] = await site.rows(sql, [a, b]);
    expect(await site.value("SELECT $1::nest[]::text", [edit(before)])).toBe(after);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 200) });
});
