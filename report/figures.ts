/** Whole numbers are grouped here, because a process's first use of a locale takes over 10 ms. */
export const formatNumber = (count: number): string =>
  Number.isSafeInteger(count) ? String(count).replace(/\B(?=(\d{3})+$)/g, ",") : count.toLocaleString("en-US");

/** Formats what a backend charges, such as credits, which may be a small fraction. */
export const formatAmount = (amount: number): string => amount.toLocaleString("en-US", { maximumSignificantDigits: 4 });

export const formatCount = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(Math.abs(bytes), 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function formatMs(ms: number): string {
  if (ms >= 10_000) return `${formatNumber(Math.round(ms / 100) / 10)} s`;
  return `${ms < 10 ? ms.toFixed(1) : formatNumber(Math.round(ms))} ms`;
}

export const formatShare = (part: number, whole: number): string => `${Math.round((100 * part) / (whole || 1))}%`;

export const formatTime = (time: number | string): string =>
  `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;

/** A figure that was not measured is left blank. */
export const orBlank = <T>(figure: T | undefined, format: (figure: T) => string): string =>
  figure === undefined ? "" : format(figure);

export function cutShort(text: string, most: number): string {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}

export const capitalise = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

/** Sums the figures that were measured, and is undefined if none was. */
export function sumOf(figures: readonly (number | undefined)[]): number | undefined {
  const measured = figures.filter((figure) => figure !== undefined);
  return measured.length > 0 ? measured.reduce((sum, figure) => sum + figure) : undefined;
}

export function greatest<T>(items: readonly T[], size: (item: T) => number): T | undefined {
  const sizes = items.map(size);
  return items[sizes.indexOf(Math.max(...sizes))];
}

export const total = <Key extends string>(items: readonly Readonly<Record<Key, number>>[], key: Key): number =>
  items.reduce((sum, item) => sum + item[key], 0);
