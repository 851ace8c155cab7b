import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { quoteText } from "../../../rewrite/quote.ts";
import { newId } from "../../catalog/data-folder.ts";
import { UserError } from "../../errors.ts";
import { literalPath } from "../duckdb/relation.ts";
import { type Detected, type Input, JSON_STRING } from "./reader.ts";
import { openTemporaryCopy } from "./temporary-copy.ts";
import { detectText, type TextFile, textFile } from "./text-columns.ts";

const BYTE_ORDER_MARK = Buffer.from("\ufeff");
const MAX_KEYS = 1600;

// DuckDB parses a JSON number into a double. To keep its digits, each number first becomes a string that starts with
// this mark. One replacement does that, at the price of ending every real string with the mark as well.
// NaN and Infinity, which Python writes but jsonb cannot hold, become real strings.
const MARK = newId();
const marked = (json: string) =>
  String.raw`regexp_replace(${json}, '${JSON_STRING}|(-?\d[\d.eE+-]*)|(NaN|-?Infinity)', '"\1\3${MARK}\2"', 'g')`;
const unmarked = (json: string) =>
  String.raw`replace(regexp_replace(${json}, '"${MARK}([^"]+)"', '\1', 'g'), '${MARK}', '')`;

const pointerTo = (key: string) => quoteText(`/${key.replaceAll("~", "~0").replaceAll("/", "~1")}${MARK}`);

async function keysOf({ database }: Input, path: string, records: string): Promise<string[]> {
  const keys = `CASE json_type(json) WHEN 'OBJECT' THEN json_keys(json) ELSE [NULL] END`;
  const rows = await database.rows(`
    SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place FROM (SELECT ${keys} AS keys FROM ${records}))
    GROUP BY key ORDER BY max(place), key NULLS FIRST LIMIT ${MAX_KEYS + 1}`);
  return rows.map(([key]) => {
    if (typeof key === "string") return key;
    throw new UserError(`${path} has a record that is not an object`, "Give an array of objects, or one object a line");
  });
}

async function openRecords(input: Input, path: string, readable: string): Promise<TextFile> {
  const records = `read_json_objects(${literalPath(readable)}, format = 'auto', hive_partitioning = false)`;
  const names = await keysOf(input, path, records);
  const values = `json_extract(${marked("json")}, [${names.map(pointerTo)}]::VARCHAR[])`;
  const cells = names.map((_, index) => `nullif(${unmarked(`fields[${index + 1}]::VARCHAR`)}, 'null') AS c${index}`);
  return textFile(input, {
    from: `(SELECT ${cells.join(", ") || "NULL"} FROM (SELECT ${values} AS fields FROM ${records}))`,
    names,
    cell(name) {
      // A key that no record has is null in all of them.
      const raw = names.includes(name) ? `file.c${names.indexOf(name)}` : "NULL::VARCHAR";
      return { raw, string: `CASE WHEN starts_with(${raw}, '"') THEN json_extract_string(${raw}, '$') END` };
    },
  });
}

export const JSON_RECORDS = {
  advice: "Check that it is UTF-8 JSON: an array of objects, or one object a line",
  async open(input: Input, path: string): Promise<TextFile> {
    const start = await buffer(createReadStream(path, { end: BYTE_ORDER_MARK.length - 1 }));
    if (!start.equals(BYTE_ORDER_MARK)) return openRecords(input, path, path);
    // DuckDB does not see an array behind the mark.
    return openTemporaryCopy(async (copy) => {
      await writeFile(copy, createReadStream(path, { start: start.length }));
      return openRecords(input, path, copy);
    });
  },
  detect: (input: Input, paths: readonly string[]): Promise<Detected[]> => detectText(JSON_RECORDS, input, paths),
};
