// Each file in rules/ is named after a rule. A case is a title, a statement, and after "-- gives" what the rule makes of it.
// `vitest --update` writes the outcomes anew.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { optimizedUpTo } from "./rule-cases.ts";

const FOLDER = join(import.meta.dirname, "rules");

test.each(readdirSync(FOLDER))("%s", async (file) => {
  const path = join(FOLDER, file);
  const cases = [];
  for (const text of readFileSync(path, "utf8").trim().split("\n\n")) {
    const [given] = text.split("\n-- gives\n");
    const outcome = await optimizedUpTo(basename(file, ".sql"), given);
    cases.push(`${given}\n-- gives\n${outcome.replace(/\s+/g, " ")};\n`);
  }
  await expect(cases.join("\n")).toMatchFileSnapshot(path);
});
