// The output function of xml leaves out a declaration that the value has, and that a cast to text shows.
import { quoteName } from "../../../../rewrite/quote.ts";
import { type Form, formsIn, withoutDomains } from "./forms.ts";

/** A value's text is what its type prints. A cast to text differs for some types, and IS NULL for composites. */
const unlessNull = (value: string, text: string): string => `CASE num_nulls(${value}) WHEN 0 THEN ${text} END`;

/**
 * SQL for an array's text, in which each element, named `alias`, has this text. An array of placeholders in the same
 * dimensions is the template.
 */
export function arrayText(array: string, alias: string, text: string): string {
  const each = (bound: string) => `ARRAY(SELECT ${bound}(${array}, generate_series(1, array_ndims(${array}))))`;
  const elements = `SELECT left(right(ARRAY[${text}]::text, -1), -1) FROM (SELECT unnest(${array})) elements (${alias})`;
  const template = `array_fill('%s'::text, ${each("array_length")}, ${each("array_lower")})::text`;
  return unlessNull(array, `format(${template}, VARIADIC ARRAY(${elements}))`);
}

/** SQL for the text from which the type's input function makes just this value again. */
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
