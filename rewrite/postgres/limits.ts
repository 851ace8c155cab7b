// Planning takes time and memory, so what a caller may write is bounded.
import type { Node } from "libpg-query";
import { PastLimit, refuse } from "../verdict.ts";
import { parseAroundLongStrings } from "./long-strings.ts";

/** Of a statement, apart from its string constants, which hold its lists and moved rows. */
const MOST_CHARACTERS = 1024 * 1024;
const MOST_LEVELS = 200;
/** A node is an object, inside another that names its kind. */
const OBJECTS_PER_LEVEL = 2;
const LEVELS_PER_VALUE = 5;

/** A longer list is left to PostgreSQL, as are more moved rows. */
export const MOST_LISTED = 100_000;
export const MOST_MOVED_ROWS = 1_000_000;
/** Of the bitmap in which the keys of cold rows come to PostgreSQL. */
export const MOST_KEY_BITS = 2 ** 23 - 1;

function isDeeper(tree: unknown, objects: number): boolean {
  if (typeof tree !== "object" || tree === null) return false;
  const left = Array.isArray(tree) ? objects : objects - 1;
  return left < 0 || Object.values(tree).some((part) => isDeeper(part, left));
}

const tooDeep = () => new PastLimit(`the statement nests more than ${MOST_LEVELS} levels deep; simplify it`);

/** Refuses a fragment that might pass the limits once its values, keys and rows are written into it. */
export function checkRoomForValues(sql: string): void {
  if (
    sql.length > MOST_CHARACTERS / 2 ||
    isDeeper(parseWithinLimits(sql), (MOST_LEVELS - LEVELS_PER_VALUE) * OBJECTS_PER_LEVEL)
  )
    refuse({ kind: "tooLarge", what: "a request to the connector" });
}

export function parseWithinLimits(sql: string): Node[] {
  if (sql.length > MOST_CHARACTERS && sql.replace(/'[^']*'/g, "").length > MOST_CHARACTERS)
    throw new PastLimit(`the statement has more than ${MOST_CHARACTERS} characters outside its strings; shorten it`);
  let statements: Node[];
  try {
    statements = parseAroundLongStrings(sql);
  } catch (error) {
    throw /stack depth limit|memory exhausted/.test(String(error)) ? tooDeep() : error;
  }
  if (isDeeper(statements, MOST_LEVELS * OBJECTS_PER_LEVEL)) throw tooDeep();
  return statements;
}
