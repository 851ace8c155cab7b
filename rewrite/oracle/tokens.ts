import { refuse } from "../verdict.ts";

export interface Token {
  /** A `word` is an unquoted name or a keyword; a `size` is a projection's `[NUMBER,22]`. */
  readonly kind: "word" | "name" | "string" | "number" | "bind" | "size" | "symbol";
  /** The token's text without quotes, in upper case where case does not count. */
  readonly value: string;
  readonly start: number;
  readonly end: number;
}

const WORD = String.raw`[\p{L}\d_$#]`;

const TOKEN = new RegExp(
  [
    String.raw`\s+|--.*|/\*[^]*?\*/`,
    `(?<string>[NU]?'[^']*(?:''[^']*)*')`,
    `"(?<name>[^"]+)"`,
    String.raw`(?<number>(?:\d+\.?\d*|\.\d+)(?:E[+-]?\d+)?(?:[DF](?!${WORD}))?)`,
    `:(?<bind>${WORD}+)`,
    // A plan writes SYSDATE@! for the local database's.
    String.raw`(?<word>\p{L}${WORD}*)(?:@!)?`,
    String.raw`(?<size>\[[^\]]*\])`,
    String.raw`(?<symbol>\(\+\)|<>|[<>!^]=|\|\||[-+*/=<>(),.])`,
  ].join("|"),
  "iuy",
);

function stringValue(text: string): string {
  const body = text.slice(text.indexOf("'") + 1, -1).replaceAll("''", "'");
  if (!/^U/i.test(text)) return body;
  return body.replace(/\\(\\|[0-9A-F]{4})?/gi, (_, code: string | undefined) => {
    if (code === undefined) refuse({ kind: "unsupported", what: "a stray backslash in a national string" });
    return code === "\\" ? code : String.fromCharCode(Number.parseInt(code, 16));
  });
}

export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; start < text.length; start = TOKEN.lastIndex) {
    TOKEN.lastIndex = start;
    const { groups = {} } = TOKEN.exec(text) ?? refuse({ kind: "unreadable", from: text.slice(start, start + 20) });
    const [kind, found] = Object.entries(groups).find(([, part]) => part !== undefined) ?? [];
    if (found === undefined) continue;
    const value = kind === "string" ? stringValue(found) : kind === "name" ? found : found.toUpperCase();
    tokens.push({ kind: kind as Token["kind"], value, start, end: TOKEN.lastIndex });
  }
  return tokens;
}
