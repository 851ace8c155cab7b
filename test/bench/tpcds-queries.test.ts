import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readQueries } from "../../bench/workloads/tpcds.ts";

test("the benchmark times each statement of a query by itself", () => {
  const folder = mkdtempSync(join(tmpdir(), "tierline-queries-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const texts = { 14: "SELECT 'é;' ; SELECT 2; -- the end;", "02": "SELECT 1;", 24: ["SELECT 3", "SELECT 4"] };
  writeFileSync(join(folder, "queries.json"), JSON.stringify(texts));
  expect(readQueries(folder)).toEqual([
    { name: "Q02", sql: "SELECT 1" },
    { name: "Q14a", sql: "SELECT 'é;'" },
    { name: "Q14b", sql: "SELECT 2" },
    { name: "Q24a", sql: "SELECT 3" },
    { name: "Q24b", sql: "SELECT 4" },
  ]);
});
