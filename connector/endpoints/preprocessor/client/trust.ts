import type { ConnectionOptions } from "node:tls";

/** Trusts the first certificate of a PEM file and no other, whoever issued it and whatever host it names. */
export const trustingOnly = (pem: Buffer): ConnectionOptions => ({
  ca: /-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----/s.exec(pem.toString())?.[0] ?? [],
  allowPartialTrustChain: true,
  checkServerIdentity: () => undefined,
});
