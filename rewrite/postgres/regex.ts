// Restates a regular expression of PostgreSQL's in RE2's syntax, for a test of whether a text matches. It reads only the
// constructs that find a match in the same texts in both, so whatever it accepts is also valid.
import type { Regex } from "../expressions/text.ts";
import { refuse } from "../verdict.ts";

const between = (first: string, last: string): string[] =>
  Array.from({ length: last.charCodeAt(0) - first.charCodeAt(0) + 1 }, (_, at) =>
    String.fromCharCode(first.charCodeAt(0) + at),
  );

const [DIGITS, LETTERS] = [between("0", "9"), [...between("a", "z"), ...between("A", "Z")]];
const SPACES = [..." \t\n\v\f\r"];

const CLASSES = new Map([
  ["\\d", DIGITS],
  ["\\w", [...DIGITS, ...LETTERS, "_"]],
  ["\\s", SPACES],
  ["[:digit:]", DIGITS],
  ["[:alpha:]", LETTERS],
  ["[:alnum:]", [...DIGITS, ...LETTERS]],
  ["[:space:]", SPACES],
]);

const CONTROLS: Readonly<Record<string, string>> = { "\\n": "\n", "\\r": "\r", "\\t": "\t" };

/** PostgreSQL's limit on a bound. */
const MOST_REPEATS = 255;
/** RE2 refuses bounds whose product passes 1,000, and a program that is too large. */
const MOST_STEPS = 1000;

const unsupported = (): never => refuse({ kind: "unsupported", what: "this regular expression" });

const isAscii = (character: string): boolean => character < "\x80";

const escaped = (character: string): string =>
  /[a-z\d ]/i.test(character) ? character : `\\x{${character.codePointAt(0)?.toString(16)}}`;

/** A part's pattern, and how many characters it tests once its bounds are written out. */
interface Part {
  readonly pattern: string;
  readonly steps: number;
}

class Reader {
  unsure: Regex["unsure"];

  constructor(
    private rest: string,
    private readonly ignoresCase: boolean,
  ) {}

  whole(): string {
    const { pattern } = this.branches();
    return this.rest ? unsupported() : pattern;
  }

  private take(token: RegExp): string | undefined {
    const [taken] = token.exec(this.rest) ?? [];
    this.rest = this.rest.slice(taken?.length ?? 0);
    return taken;
  }

  private branches(): Part {
    let [pattern, steps] = ["", 0];
    while (this.rest && !this.rest.startsWith(")")) {
      const bare = this.take(/^([|^$]|\\y)/);
      if (bare === "\\y") this.unsure ??= "pastAscii";
      const part = bare ? { pattern: bare.replace("y", "b"), steps: 1 } : this.repeated(this.atom());
      [pattern, steps] = [pattern + part.pattern, steps + part.steps];
      if (steps > MOST_STEPS) unsupported();
    }
    return { pattern, steps };
  }

  /** Whether a quantifier is greedy makes no difference to whether there is a match. */
  private repeated({ pattern, steps }: Part): Part {
    const quantifier = this.take(/^([*+?]|\{(0|[1-9]\d*)(,(0|[1-9]\d*)?)?\})/) ?? "";
    if (quantifier) this.take(/^\?/);
    const [least = 1, most = least] = quantifier.match(/\d+/g)?.map(Number) ?? [];
    if (least > most || most > MOST_REPEATS) unsupported();
    return { pattern: pattern + quantifier, steps: Math.max(steps, 1) * Math.max(most, 1) };
  }

  private atom(): Part {
    if (this.take(/^\((\?:)?/)) {
      const { pattern, steps } = this.branches();
      return this.take(/^\)/) ? { pattern: `(?:${pattern})`, steps } : unsupported();
    }
    return { pattern: this.take(/^\./) ?? this.oneOf(), steps: 1 };
  }

  private oneOf(): string {
    const opening = this.take(/^\[\^?/);
    if (opening) return this.set(opening, this.bracketed());
    const shorthand = this.take(/^\\[dsw]/i);
    if (shorthand) return this.set(/[A-Z]/.test(shorthand) ? "[^" : "[", this.members(shorthand.toLowerCase()));
    return this.set("[", [this.character(/^[^*+?{\\]/u)]);
  }

  private character(plain: RegExp): string {
    return (
      this.take(plain) ?? this.take(/^\\[ -/:-@[-`{-~]/)?.slice(1) ?? CONTROLS[this.take(/^\\./) ?? ""] ?? unsupported()
    );
  }

  private members(name: string): readonly string[] {
    const members = CLASSES.get(name) ?? unsupported();
    this.unsure = members === SPACES ? "pastAsciiOrSeparators" : (this.unsure ?? "pastAscii");
    return members;
  }

  private bracketed(): string[] {
    if (/^[-\]]-/.test(this.rest)) unsupported();
    const members = [...(this.take(/^[-\]]/) ?? "")];
    const next = () => this.character(/^[^-[\]\\]/u);
    for (;;) {
      const closing = this.take(/^-?\]/);
      if (closing) return [...members, ...closing.slice(0, -1)];
      const name = this.take(/^(\\[dsw]|\[:\w+:\])/);
      const first = name ?? next();
      const last = !name && this.take(/^-(?!\])/) && next();
      // Past ASCII, a range follows the codes of the database's encoding.
      if (last && (first > last || !isAscii(last))) unsupported();
      members.push(...(name ? this.members(name) : last ? between(first, last) : [first]));
    }
  }

  /** RE2 would take a set of just a letter's two cases to hold the Kelvin sign too. No text has a NUL. */
  private set(opening: string, members: readonly string[]): string {
    if (this.ignoresCase && !members.every(isAscii)) unsupported();
    const cased = members.flatMap((one) => (this.ignoresCase ? [one.toLowerCase(), one.toUpperCase()] : one));
    const all = [...new Set(cased)].map(escaped);
    return opening === "[" && all.length === 1 ? all.join("") : `${opening}${all.join("")}\\x00]`;
  }
}

export function readRegex(pattern: string, ignoresCase: boolean): Regex {
  if (pattern.length > MOST_STEPS) unsupported();
  const reader = new Reader(pattern, ignoresCase);
  return { pattern: `(?s)${reader.whole()}`, unsure: reader.unsure };
}
