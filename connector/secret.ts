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
    // A link fails if the file exists, so two processes that make the secret at once end up with the same one.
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

/** Refuses to run as root where another user owns the secret: that user's connector could not read root's files. */
export function checkOsUser(settings: Settings): void {
  const owner = process.getuid?.() === 0 && statSync(secretPath(settings), { throwIfNoEntry: false })?.uid;
  if (!owner) return;
  throw new UserError(
    `The installation in ${settings.home} belongs to the user with id ${owner}, who could not read files that root writes`,
    "Run this as that user",
  );
}

/** The current secret and, during a rotation, the previous one, which a lagging replica still sends. */
export function acceptedSecrets(settings: Settings): string[] {
  const current = loadSecret(settings);
  const path = previousPath(settings);
  return existsSync(path) ? [current, readFileSync(path, "utf8").trim()] : [current];
}

/** Makes a new secret. Its file keeps the owner, group and mode that let the database's OS user read it. */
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
