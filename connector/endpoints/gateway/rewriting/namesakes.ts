// Another schema may have an ordinary table with an offloaded one's name, as where each tenant has a schema. Looking the
// name up would double the time of each small query on it.
import { LRUCache } from "lru-cache";
import { NAME_OR_LITERAL } from "../literal-pattern.ts";

/** A stale entry costs only a rewrite, never a right answer. */
const LIFE_MS = 250;
const MOST_SHAPES = 100;

const shapeOf = (sql: string): string => sql.replace(NAME_OR_LITERAL, "$1");

/** Remembers for a moment which of a connection's statements have read no hybrid view, whatever their literals. */
export class Namesakes {
  private readonly byConnection = new WeakMap<object, LRUCache<string, true>>();

  has(connection: object, sql: string): boolean {
    return this.byConnection.get(connection)?.has(shapeOf(sql)) ?? false;
  }

  add(connection: object, sql: string): void {
    const shapes = this.byConnection.get(connection) ?? new LRUCache({ max: MOST_SHAPES, ttl: LIFE_MS });
    this.byConnection.set(connection, shapes.set(shapeOf(sql), true));
  }
}
