// Many clients write values into their statements, so no text comes twice. Such a statement is translated once with
// stand-ins for its constants, and the translation is then filled in for each run.
import { HIDES_LITERALS, NAME_OR_LITERAL } from "../literal-pattern.ts";
import type { Translation } from "../translator.ts";

/** A stand-in is this prefix and the constant's position. It fits an integer, as the constants that it replaces do. */
const PREFIX = "198765";
const DIGITS = 4;

const SHORT_INTEGER = /^\d{1,9}$/;
/** With these, a constant may stand for a column or a table, or be taken for a stand-in. */
const UNSUITED = /198765|\b(?:order|group|distinct)\b|pg_|information_schema|regclass|\bu&|\bfloat\b/i;

/** A statement with stand-ins for its constants. Most statements pass here, and `replace` with a function takes twice as long. */
export class Template {
  readonly text: string = "";
  private readonly constants: string[] = [];

  constructor(sql: string) {
    let copied = 0;
    for (let found = NAME_OR_LITERAL.exec(sql); found; found = NAME_OR_LITERAL.exec(sql)) {
      const isString = found[0].startsWith("'");
      if (!isString && !SHORT_INTEGER.test(found[0])) continue;
      const constant = isString ? found[0].slice(1, -1) : found[0];
      const start = isString ? found.index + 1 : found.index;
      this.text += sql.slice(copied, start) + PREFIX + String(this.constants.length).padStart(DIGITS, "0");
      this.constants.push(constant);
      copied = start + constant.length;
    }
    this.text += sql.slice(copied);
  }

  fillText(text: string): string {
    let [filled, copied] = ["", 0];
    for (let at = text.indexOf(PREFIX); at >= 0; at = text.indexOf(PREFIX, copied)) {
      const end = at + PREFIX.length + DIGITS;
      filled += text.slice(copied, at) + (this.constants[Number(text.slice(end - DIGITS, end))] ?? text.slice(at, end));
      copied = end;
    }
    return filled + text.slice(copied);
  }

  fill(translation: Translation | null | undefined): Translation | null | undefined {
    return (
      translation && {
        ...translation,
        sql: this.fillText(translation.sql),
        before: translation.before.map((sql) => this.fillText(sql)),
        attempt: translation.attempt && this.fillText(translation.attempt),
      }
    );
  }
}

/** The text must be short enough that its constants' positions fit their digits. */
export const templateOf = (sql: string): Template | undefined =>
  HIDES_LITERALS.test(sql) || UNSUITED.test(sql) ? undefined : new Template(sql);
