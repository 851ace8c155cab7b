// A form describes what a column's type is made of, at any depth.
import type { Database } from "../session/database.ts";

export interface Attribute {
  readonly number: number;
  readonly name: string;
  readonly form: Form;
}

interface TypeFacts {
  readonly oid: string;
  /** The type's name as SQL. */
  readonly name: string;
  /** `object` is a type whose text is the name of an object in the database, such as regclass. */
  readonly kind: "plain" | "enum" | "object" | "domain" | "array" | "range" | "multirange" | "composite";
  /** PostgreSQL's typcategory. */
  readonly category: string;
  /** A domain's constraints, each in the words of DOMAIN_RULES. */
  readonly rules: readonly string[];
}

export interface Form extends TypeFacts {
  /** A composite's attributes. A domain, an array or a range has one without a name, for the type within it. */
  readonly parts: readonly Attribute[];
}

/** A query for the constraints of the domain whose pg_type row is named `type`. */
export const DOMAIN_RULES = `
  SELECT format('%s %s', type.oid::regtype, pg_get_constraintdef(oid)) FROM pg_constraint WHERE contypid = type.oid
  UNION ALL SELECT format('%s NOT NULL', type.oid::regtype) WHERE type.typnotnull`;

const attributesOf = (relation: string) => `
  SELECT attnum AS number, attname AS name, atttypid AS type FROM pg_attribute
  WHERE attrelid = ${relation} AND attnum > 0 AND NOT attisdropped`;

const PARTS = `
  ${attributesOf("type.typrelid")}
  UNION ALL SELECT 0, '', type.typbasetype WHERE type.typtype = 'd'
  UNION ALL SELECT 0, '', type.typelem WHERE type.typinput = 'array_in'::regproc
  UNION ALL SELECT 0, '', rngsubtype FROM pg_range WHERE rngtypid = type.oid
  UNION ALL SELECT 0, '', rngtypid FROM pg_range WHERE rngmultitypid = type.oid`;

type Part = Omit<Attribute, "form"> & { type: string };

/** The columns of a relation, named in SQL. One that does not exist has none. */
export async function readForms(db: Database, relation: string): Promise<Attribute[]> {
  const columns = attributesOf("to_regclass($1)");
  const listed = (query: string) => `ARRAY(SELECT to_json(part) FROM (${query}) part ORDER BY number)`;
  const [found] = await db.select<{ columns: Part[]; types: (TypeFacts & { parts: Part[] })[] }>(
    `WITH RECURSIVE used (oid) AS (
       SELECT type FROM (${columns}) columns
       UNION SELECT part.type FROM used JOIN pg_type type USING (oid), LATERAL (${PARTS}) part)
     SELECT ${listed(columns)} AS columns, ARRAY(
       SELECT json_build_object(
         'oid', oid, 'name', oid::regtype, 'category', typcategory, 'rules', ARRAY(${DOMAIN_RULES}), 'parts', ${listed(PARTS)},
         'kind', CASE WHEN typtype = 'e' THEN 'enum' WHEN typtype = 'd' THEN 'domain' WHEN typtype = 'c' THEN 'composite'
                      WHEN typtype = 'r' THEN 'range' WHEN typtype = 'm' THEN 'multirange'
                      WHEN typinput = 'array_in'::regproc THEN 'array'
                      WHEN typnamespace = 'pg_catalog'::regnamespace AND typname ~ '^(reg|aclitem$)' THEN 'object'
                      ELSE 'plain' END)
       FROM pg_type type WHERE oid = ANY (ARRAY(TABLE used))) AS types`,
    [relation],
  );
  const types = new Map(found?.types.map((type) => [type.oid, type]));
  const resolve = ({ type, ...part }: Part): Attribute => {
    const facts = types.get(type);
    if (!facts) throw new Error(`Type ${type} has gone`);
    return { ...part, form: { ...facts, parts: facts.parts.map(resolve) } };
  };
  return found?.columns.map(resolve) ?? [];
}

/** Lists a type and every type within it. */
export const formsIn = (form: Form): Form[] => [form, ...form.parts.flatMap((part) => formsIn(part.form))];

/** Lists each type that these columns are made of, once. */
export const formsOf = (columns: readonly Pick<Attribute, "form">[]): Form[] => [
  ...new Map(columns.flatMap(({ form }) => formsIn(form)).map((form) => [form.oid, form])).values(),
];

/** Whether a value's text is a name, which can change while the value stays the same. */
export const isNamed = ({ kind }: Form): boolean => kind === "enum" || kind === "object";

export const withoutDomains = (form: Form): Form =>
  form.kind === "domain" && form.parts[0] ? withoutDomains(form.parts[0].form) : form;

/** The columns of a relation, named in SQL, with their types as declared. One that does not exist has none. */
export const declaredColumns = (db: Database, relation: string) =>
  db.select<{ number: number; name: string; declared: string }>(
    `SELECT attnum AS number, attname AS name, format_type(atttypid, atttypmod) AS declared FROM pg_attribute
     WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
    [relation],
  );
