import { refuse } from "../untagged.ts";

/** The numbers of columns of the foreign tables that carry any rows as text. */
export const CHANNEL_WIDTHS = [8, 64, 1597] as const;

/** The narrowest that fits. */
export const channelWidth = (columns: number): number =>
  CHANNEL_WIDTHS.find((most) => columns <= most) ??
  refuse(`the statement needs ${columns} columns of one table; select at most ${CHANNEL_WIDTHS.at(-1)}`);
