import { z } from "zod";
import { messageOf, UserError } from "../errors.ts";

const MOST_BUCKETS = 1024;

const text = (what: string) => z.string({ error: what }).regex(/\S/);
const whole = (least: number, most: number) =>
  z
    .int({ error: `a whole number from ${least} to ${most}` })
    .min(least)
    .max(most);
const oneOf = <const Name extends string>(names: readonly Name[]) =>
  z.enum(names, { error: `one of ${names.map((name) => `"${name}"`).join(", ")}` });

const list = <Item extends z.ZodType>(item: Item, what: string) => z.array(item, { error: `a list of ${what}` });
const object = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, { error: `an object with the keys ${Object.keys(shape).join(", ")}` });
const byName = <Item extends z.ZodType>(item: Item, what: string) =>
  z.record(z.string(), item, { error: `an object of ${what}` });

const TABLE = text('a name such as "sh.sales"');
const VERSION = text("a version id").optional();
const NAME = text("a name");
const COLUMN = text("a column name");
const FILTER = text("a condition in SQL").optional();
const ALIASED = { alias: NAME, column: COLUMN };

/** Whether a number surely survived JSON.parse, which rounds those that have more digits. */
const isExact = (value: number) => Number.isSafeInteger(value) || Number(value.toPrecision(15)) === value;
const VALUE_FORM = "a string, null or a number of up to 15 digits";
const VALUE = z.union([z.string(), z.null(), z.number().refine(isExact, VALUE_FORM)], { error: VALUE_FORM });

const JOINED_TABLE = object({
  table: TABLE,
  version: VERSION,
  alias: NAME,
  join: oneOf(["inner", "left", "right", "full"]).default("inner"),
  on: list(z.tuple([object(ALIASED), object(ALIASED)], { error: "a pair of columns" }), "pairs").default([]),
  filter: FILTER,
});

// Each error text above is worded to follow "must be", which parseLocation puts before it.
const LOCATION = z.strictObject(
  {
    table: TABLE,
    version: VERSION,
    bucket: whole(0, MOST_BUCKETS - 1).optional(),
    buckets: whole(1, MOST_BUCKETS).default(1),
    columns: list(COLUMN, "one or more column names").min(1).optional(),
    filter: FILTER,
    dialect: oneOf(["postgres", "oracle"]).optional(),
    binds: byName(VALUE, "values by name").optional(),
    userenv: byName(z.string({ error: "a string or null" }).nullable(), "values by name").optional(),
    joinKeys: byName(list(VALUE, "values"), "lists by column name").optional(),
    groupBy: list(COLUMN, "column names").optional(),
    measures: list(
      object({ name: NAME, function: oneOf(["count", "sum", "min", "max"]), column: COLUMN.optional() }),
      "measures",
    ).optional(),
    join: object({
      tables: list(JOINED_TABLE, "two or more tables").min(2),
      columns: list(object({ ...ALIASED, name: NAME }), "one or more columns").min(1),
    }).optional(),
    external: object({ owner: NAME, name: NAME, view: NAME }).optional(),
    format: oneOf(["csv", "postgres", "file_fdw", "oracle"]).default("csv"),
    runLengths: z.boolean({ error: "true or false" }).default(false),
  },
  { error: "a JSON object" },
);

/** Asks for the cold side of a rewritten statement, which may read only the tables that it holds permits for. */
const FRAGMENT_LOCATION = LOCATION.pick({ bucket: true, buckets: true, runLengths: true }).extend({
  fragment: object({ request: text("a request"), reader: text("a statement's name") }),
  // Only smart-connector reads the columns, to give its failure record the right number of fields.
  columns: list(COLUMN, "column names"),
  format: oneOf(["file_fdw"]),
});

export type FragmentFile = z.input<typeof FRAGMENT_LOCATION>;
export type FragmentLocation = z.output<typeof FRAGMENT_LOCATION> & { readonly bucket: number };

/** A location file as it is written. */
export type LocationFile = z.input<typeof LOCATION>;
export type Location = z.output<typeof LOCATION> & { readonly bucket: number };

const malformed = (cause: string, nextStep = "Correct it") => new UserError(`The location file ${cause}`, nextStep);

function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw malformed(`is not JSON in UTF-8 (${messageOf(error)})`);
  }
}

export function parseLocation(bytes: Uint8Array): Location | FragmentLocation {
  const json = parseJson(bytes);
  const schema = json instanceof Object && "fragment" in json ? FRAGMENT_LOCATION : LOCATION;
  const { data, error } = schema.safeParse(json);
  if (error) {
    const unknown = error.issues.find((issue) => issue.code === "unrecognized_keys");
    if (unknown?.path.length === 0) {
      const keys = Object.keys(schema.shape).join(", ");
      throw malformed(`has the unknown key ${JSON.stringify(unknown.keys[0])}`, `Use only ${keys}`);
    }
    const { path, message } = error.issues[0] as z.core.$ZodIssue;
    throw malformed(path.length > 0 ? `needs "${z.core.toDotPath(path)}" to be ${message}` : `must be ${message}`);
  }
  const { buckets, bucket = buckets === 1 ? 0 : undefined } = data;
  if (bucket === undefined || bucket >= buckets) {
    throw malformed(`has "buckets": ${buckets}`, `Set "bucket" to a number from 0 to ${buckets - 1}`);
  }
  if ("fragment" in data) return { ...data, bucket };
  const grouped = data.groupBy ?? data.measures;
  if (grouped && data.columns) throw malformed('has both "columns" and a grouping', 'List the columns in "groupBy"');
  if (grouped && !data.groupBy?.length && !data.measures?.length) throw malformed("groups nothing");
  // Buckets would each send a part of a group, and Oracle may take every row of an aggregate table for a whole one.
  if (grouped && data.external && buckets > 1) throw malformed("divides an aggregate table", 'Leave out "buckets"');
  return { ...data, bucket };
}
