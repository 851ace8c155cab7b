import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import {
  chmodSync,
  chownSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, UserError } from "./errors.ts";
import type { Settings } from "./settings.ts";

export const secretPath = (settings: Settings): string => join(settings.home, "conf", "connector.secret");

const previousPath = (settings: Settings): string => `${secretPath(settings)}.previous`;
const newSecret = (): string => `${randomBytes(32).toString("hex")}\n`;

/** The secret that every endpoint asks for. Its first use makes it. */
export function loadSecret(settings: Settings): string {
  const path = secretPath(settings);
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true });
    // Linked into place whole, so that two first uses at once agree on one secret.
    const draft = `${path}.${process.pid}`;
    writeFileSync(draft, newSecret(), { mode: 0o600 });
    try {
      linkSync(draft, path);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(path, "utf8").trim();
}

/** Root could write anywhere, but the connector could not read the files that it left. The secret's owner is its user. */
export function checkOsUser(settings: Settings): void {
  const owner = process.getuid?.() === 0 && statSync(secretPath(settings), { throwIfNoEntry: false })?.uid;
  if (!owner) return;
  throw new UserError(
    `The installation in ${settings.home} belongs to the user with id ${owner}, who could not read files that root writes`,
    "Run this as that user",
  );
}

/** During a rotation, a lagging replica still sends the previous one. */
export function acceptedSecrets(settings: Settings): string[] {
  const current = loadSecret(settings);
  const path = previousPath(settings);
  return existsSync(path) ? [current, readFileSync(path, "utf8").trim()] : [current];
}

/** The file keeps its owner, group and mode, by which the database's OS user may read it. */
export function replaceSecret(settings: Settings): void {
  const [path, current] = [secretPath(settings), loadSecret(settings)];
  const { uid, gid, mode } = statSync(path);
  for (const [target, text] of [
    [previousPath(settings), `${current}\n`],
    [path, newSecret()],
  ] as const) {
    const draft = `${path}.${process.pid}`;
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    chownSync(draft, uid, gid);
    chmodSync(draft, mode);
    renameSync(draft, target);
  }
}

export const forgetPreviousSecret = (settings: Settings): void => rmSync(previousPath(settings), { force: true });

export function secretsMatch(left: string | Uint8Array, right: string | Uint8Array): boolean {
  const digest = (value: string | Uint8Array) => createHash("sha256").update(value).digest();
  return timingSafeEqual(digest(left), digest(right));
}
