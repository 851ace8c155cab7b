import { readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { resolve } from "node:path";
import { createSecureContext, type SecureContext } from "node:tls";
import { messageOf, UserError } from "./errors.ts";
import type { Settings } from "./settings.ts";

const REMEDY = "Set OFFLOAD_TLS_CERT and OFFLOAD_TLS_KEY to the PEM files of a certificate and its unencrypted key";

export interface TlsIdentity {
  readonly cert: Buffer;
  readonly key: Buffer;
  readonly context: SecureContext;
}

/** The certificate that the endpoints' own clients trust, or undefined if TLS is not set up. */
export const certificatePath = ({ environment, home }: Settings): string | undefined =>
  environment.OFFLOAD_TLS_CERT ? resolve(home, environment.OFFLOAD_TLS_CERT) : undefined;

export function isFromThisMachine({ remoteAddress = "", localAddress }: Socket): boolean {
  return remoteAddress === localAddress || ["127.0.0.1", "::1", "::ffff:127.0.0.1"].includes(remoteAddress);
}

/** The certificate and key that the endpoints serve with, or undefined if TLS is not set up. */
export function loadTlsIdentity({ environment, home }: Settings): TlsIdentity | undefined {
  const { OFFLOAD_TLS_CERT: certPath, OFFLOAD_TLS_KEY: keyPath } = environment;
  if (!certPath && !keyPath) return undefined;
  if (!certPath || !keyPath) throw new UserError(`OFFLOAD_TLS_${certPath ? "KEY" : "CERT"} is not set`, REMEDY);
  try {
    const files = { cert: readFileSync(resolve(home, certPath)), key: readFileSync(resolve(home, keyPath)) };
    return { ...files, context: createSecureContext(files) };
  } catch (error) {
    throw new UserError(`Cannot use the TLS certificate: ${messageOf(error)}`, REMEDY);
  }
}
