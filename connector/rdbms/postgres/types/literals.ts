// Takes apart the text that PostgreSQL prints for arrays, composites and ranges, and puts it together for its input.
import type { Form } from "./forms.ts";

export type Edit = (text: string) => string;
type Field = string | null;

const QUOTED = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const ELEMENT = new RegExp(`${QUOTED}|[^{},"]+`, "gs");
const FIELD = new RegExp(`(?<=^|,)(?:(?:${QUOTED})+|[^,"]*)(?=,|$)`, "gs");
const RANGE = new RegExp(String.raw`[[(](?:${QUOTED}|[^"\])])*[\])]`, "gs");

const unquote = (text: string): string =>
  text.startsWith('"') ? text.slice(1, -1).replace(/\\(.)|"(")/gs, "$1$2") : text;

const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;

/** Edits the fields between the brackets of a composite or a range. An absent one is null. */
export function editFields(text: string, edit: (fields: Field[]) => Field[]): string {
  const fields = (text.slice(1, -1).match(FIELD) ?? []).map((field) => (field === "" ? null : unquote(field)));
  const edited = edit(fields).map((field) => (field === null ? "" : quote(field)));
  return `${text.at(0)}${edited.join(",")}${text.at(-1)}`;
}

/** Makes an edit for a domain, array, range or multirange, which applies `inner` to each value within it. */
export function editWithin({ kind }: Form, inner: Edit): Edit {
  switch (kind) {
    case "array":
      return (text) => {
        const start = text.indexOf("{");
        const edit = (element: string) => (element === "NULL" ? element : quote(inner(unquote(element))));
        return text.slice(0, start) + text.slice(start).replace(ELEMENT, edit);
      };
    case "range":
      return (text) =>
        text === "empty" ? text : editFields(text, (ends) => ends.map((end) => (end === null ? null : inner(end))));
    case "multirange":
      return (text) => text.replace(RANGE, (range) => inner(range));
    default:
      return inner;
  }
}

/** Makes an edit that applies `editOf`'s edits at any depth. It is undefined if the type holds nothing to edit. */
export function editNested(form: Form, editOf: (form: Form) => Edit | undefined): Edit | undefined {
  const edits = form.parts.map((part) => editNested(part.form, editOf));
  const inner = edits.find(Boolean);
  if (!inner) return editOf(form);
  if (form.kind !== "composite") return editWithin(form, inner);
  return (text) =>
    editFields(text, (fields) =>
      fields.map((field, index) => (field === null ? null : (edits[index]?.(field) ?? field))),
    );
}
