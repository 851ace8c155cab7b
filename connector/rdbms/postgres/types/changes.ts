// How a table's types have changed since its files were written, and how their text follows.

import { displayTable } from "../../../../rewrite/quote.ts";
import { UserError } from "../../../errors.ts";
import type { TypeChange } from "../../schema-change.ts";
import type { Database } from "../session/database.ts";
import { foreignTable, type Owner } from "../session/names.ts";
import { readNames, type StoredName } from "./cold-names.ts";
import { type Attribute, type Form, formsIn, isNamed, readForms } from "./forms.ts";
import { type Edit, editFields, editWithin } from "./literals.ts";
import { attributesView, MONEY_SAMPLE, readTypeRecord, type TypeRecord } from "./record.ts";

export interface TextChange extends TypeChange {
  /** Converts a stored value's text to the same value's present text, where that differs and is known. */
  readonly edit?: Edit | undefined;
}

export interface TypeChanges {
  /** The changes, keyed by each column's name in the current version. */
  readonly columns: ReadonlyMap<string, TextChange>;
  /** The edits, keyed by both the old and the present name of each type. */
  readonly edits: ReadonlyMap<string, Edit>;
}

/**
 * Gives each present attribute's index among the recorded ones, or -1 if it is new. Restoring a dump renumbers
 * attributes, so their numbers are trusted only while the type has the same oid.
 */
function placesOf(old: Form, now: Form, noneDropped: boolean): number[] | undefined {
  const namesOf = ({ parts }: Form) => JSON.stringify(parts.map(({ name }) => name));
  if (!noneDropped && old.oid === now.oid)
    return now.parts.map(({ number }) => old.parts.findIndex((part) => part.number === number));
  if (!noneDropped && namesOf(old) !== namesOf(now)) return undefined;
  return now.parts.map((_, index) => (index < old.parts.length ? index : -1));
}

class Comparison {
  readonly edits = new Map<string, Edit>();

  constructor(
    private readonly renamed: readonly StoredName[],
    private readonly noneDropped: boolean,
  ) {}

  change(old: Form, now: Form): TextChange | undefined {
    const change = this.compare(old, now);
    if (change?.edit) this.edits.set(old.name, change.edit).set(now.name, change.edit);
    return change;
  }

  private compare(old: Form, now: Form): TextChange | undefined {
    if (isNamed(old)) return this.renaming(old, now);
    if (old.kind === "composite") return this.reshaping(old, now);
    const [before, after] = [old.parts[0], now.parts[0]];
    const inner = before && after && this.change(before.form, after.form);
    return inner && { ...inner, edit: inner.edit && editWithin(old, inner.edit) };
  }

  private renaming(old: Form, now: Form): TextChange | undefined {
    const names = new Map(
      this.renamed.filter(({ type }) => type === old.oid).map((name) => [name.stored, name.present]),
    );
    if (names.size === 0) return undefined;
    const cause =
      old.kind === "enum" ? `a label of ${now.name} was renamed` : `what a ${now.name} names was renamed or dropped`;
    // An aclitem prints a dropped role as a number, which its input function rejects.
    if (old.name === "aclitem" && [...names.values()].some((name) => /^\d+=|\/\d+$/.test(name ?? "")))
      return { cause, text: "unknown" };
    return { cause, text: "changed", edit: (text) => names.get(text) ?? text };
  }

  private reshaping(old: Form, now: Form): TextChange | undefined {
    const cause = `the attributes of ${now.name} have changed`;
    const places = placesOf(old, now, this.noneDropped);
    if (!places) return { cause, text: "unknown" };
    const within = now.parts.map(({ form }, index) => {
      const before = old.parts[places[index] ?? -1];
      return before && this.change(before.form, form);
    });
    const unknown = within.find((change) => change?.text === "unknown");
    const isSameShape = places.length === old.parts.length && !places.includes(-1);
    const change = isSameShape ? within.find(Boolean) : { cause };
    if (unknown || !change) return unknown;
    const rearrange = (fields: (string | null)[]) =>
      places.map((place, index) => {
        const field = fields[place] ?? null;
        return field === null ? null : (within[index]?.edit?.(field) ?? field);
      });
    return { cause: change.cause, text: "changed", edit: (text) => editFields(text, rearrange) };
  }
}

function newRule(old: Form, now: Form): TextChange | undefined {
  const known = formsIn(old).flatMap(({ rules }) => rules);
  const domain = formsIn(now).find(({ rules }) => rules.some((rule) => !known.includes(rule)));
  return domain && { cause: `${domain.name} has a new constraint`, text: "same" };
}

async function checkMoney(db: Database, { table }: Owner, { money }: TypeRecord): Promise<void> {
  if (!money || (await db.text(`SELECT ${MONEY_SAMPLE}`)) === money.sample) return;
  throw new UserError(
    `The money in the cold rows of ${displayTable(table)} was stored under another lc_monetary`,
    `Give Tierline's role that one, with ALTER ROLE … SET lc_monetary = '${money.locale}'`,
  );
}

/** The foreign table keeps the very types that the files were written in, whatever has become of the source's columns. */
const storedForms = (db: Database, owner: Owner): Promise<Attribute[]> => readForms(db, foreignTable(owner));

/** With `unchecked`, a domain's new constraints count as changes, because nothing has tried them on the cold rows. */
export async function readTypeChanges(db: Database, owner: Owner, unchecked = false): Promise<TypeChanges> {
  const record = await readTypeRecord(db, owner);
  const columns = new Map<string, TextChange>();
  if (!record?.columns.length) return { columns, edits: new Map() };
  await checkMoney(db, owner, record);
  const renamed = (await readNames(db, owner)).filter(({ stored, present }) => present !== null && present !== stored);
  const comparison = new Comparison(renamed, await db.exists(attributesView(owner)));
  const present = await storedForms(db, owner);
  for (const { name, form } of record.columns) {
    const now = present.find((column) => column.name === name)?.form;
    const change = now && (comparison.change(form, now) ?? (unchecked ? newRule(form, now) : undefined));
    if (change) columns.set(name, change);
  }
  return { columns, edits: comparison.edits };
}

/** Updates the record to this database's attribute numbers. It relies on no attribute having been dropped. */
export async function renumbered(db: Database, owner: Owner, record: TypeRecord): Promise<TypeRecord> {
  const renumber = (old: Form, now: Form = old): Form => ({
    ...old,
    oid: old.kind === "composite" ? now.oid : old.oid,
    parts: old.parts.map((part, index) => {
      const { number, form } = now.parts[index] ?? part;
      return { ...part, number, form: renumber(part.form, form) };
    }),
  });
  const present = await storedForms(db, owner);
  const columns = record.columns.map(({ name, form }) => ({
    name,
    form: renumber(form, present.find((column) => column.name === name)?.form),
  }));
  return { ...record, columns };
}
