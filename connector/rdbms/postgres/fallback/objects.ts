// Reading an object's name takes USAGE on its schema, which the fallback's role lacks. Printing one takes nothing, so a
// name is looked up among the printed names of all such objects.
import { arrayText } from "../types/exact-text.ts";

const CATALOGS = new Map([
  ["regclass", "pg_class"],
  ["regtype", "pg_type"],
  ["regproc", "pg_proc"],
  ["regprocedure", "pg_proc"],
  ["regoper", "pg_operator"],
  ["regoperator", "pg_operator"],
  ["regconfig", "pg_ts_config"],
  ["regdictionary", "pg_ts_dict"],
  ["regcollation", "pg_collation"],
]);

/** SQL for the value that has this text, if its type is one that names objects in schemas, or an array of such. */
export function namedObject(text: string, declared: string): string | undefined {
  const type = declared.replace(/\[\]$/, "");
  const catalog = CATALOGS.get(type);
  if (!catalog) return undefined;
  const oidOf = (name: string) =>
    `coalesce((SELECT jsonb_object_agg(oid::${type}::text, oid) FROM ${catalog}) ->> ${name}, ${name})`;
  const numbered = type === declared ? oidOf(text) : arrayText(`${text}::text[]`, "element", oidOf("element"));
  // From bpchar the cast is the input function, which takes a number.
  return `(${numbered})::bpchar::${declared}`;
}
