// The output function of xml drops a value's XML declaration, so xml at any depth is read by a cast to text instead.
import { quoteName } from "../../../../rewrite/quote.ts";
import { type Form, formsIn, withoutDomains } from "./forms.ts";

/** Keeps a null value null. IS NULL would not do, because it is also true of a composite whose fields are all null. */
const unlessNull = (value: string, text: string): string => `CASE num_nulls(${value}) WHEN 0 THEN ${text} END`;

/**
 * SQL for an array's text, given the SQL for the text of each element, which is named `alias`. The elements are put
 * into a format() template, which is an array of placeholders with the same dimensions.
 */
export function arrayText(array: string, alias: string, text: string): string {
  const each = (bound: string) => `ARRAY(SELECT ${bound}(${array}, generate_series(1, array_ndims(${array}))))`;
  const elements = `SELECT left(right(ARRAY[${text}]::text, -1), -1) FROM (SELECT unnest(${array})) elements (${alias})`;
  const template = `array_fill('%s'::text, ${each("array_length")}, ${each("array_lower")})::text`;
  return unlessNull(array, `format(${template}, VARIADIC ARRAY(${elements}))`);
}

/** SQL for text that reads back as exactly this value. It is the type's output, as a cast to text can differ. */
export function exactText(value: string, declared: Form): string {
  const form = withoutDomains(declared);
  const [inner] = form.parts;
  if (form.name === "xml") return `${value}::text`;
  if (!inner || !formsIn(form).some(({ name }) => name === "xml")) return unlessNull(value, `format('%s', ${value})`);
  const alias = `element_${inner.form.oid}`;
  if (form.kind === "array") return arrayText(value, alias, exactText(alias, inner.form));
  const fields = form.parts.map((part) => exactText(`(${value}).${quoteName(part.name)}`, part.form));
  return unlessNull(value, `format('%s', ${form.kind === "composite" ? `ROW(${fields.join(", ")})` : value})`);
}
