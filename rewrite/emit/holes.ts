// SQL with places in it that are filled later. They are marked by a character that no SQL can hold.
import { quotePostgresText } from "../quote.ts";

export const hole = (number: number): string => `\0${number}\0`;

export const fillHoles = (sql: string, fill: (number: number) => string): string =>
  sql.replace(/\0(\d+)\0/g, (_, number) => fill(Number(number)));

/** An expression that gives the SQL as text, with the text that `fill`'s expression gives in each hole. */
export const concatenation = (sql: string, fill: (number: number) => string): string =>
  sql
    .split("\0")
    .map((piece, index) => (index % 2 ? fill(Number(piece)) : quotePostgresText(piece)))
    .join(" || ");
