// The server's side of SCRAM-SHA-256 (RFC 5802 and 7677). Over TLS, channel binding proves to the client that
// the certificate it sees is that of a connector with the secret.
import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { secretsMatch } from "../../secret.ts";
import { type Inbox, MOST_STARTUP_BYTES } from "../../wire/inbox.ts";
import { cstring, int32, message } from "../../wire/messages.ts";

const [PLAIN, BOUND] = ["SCRAM-SHA-256", "SCRAM-SHA-256-PLUS"];
/** The client binds with the hash that signed the certificate. Node does not tell which that is, so each is tried. */
const CERTIFICATE_HASHES = ["sha256", "sha384", "sha512"];
/** More rounds would protect only a weak password, and slow every sign-in. The secret is 256 random bits. */
const ROUNDS = 1;
const [OK, SASL, SASL_CONTINUE, SASL_FINAL] = [0, 10, 11, 12];

class WrongSecret extends Error {
  readonly code = "28P01";

  constructor() {
    super("The connector's secret does not match. Give both sides the same OFFLOAD_HOME, and run tierline adopt -x.");
  }
}

const hmac = (key: Buffer, text: string) => createHmac("sha256", key).update(text).digest();

/** Gives the password that the client has proven. */
export async function authenticate(inbox: Inbox, socket: Socket, passwords: readonly string[]): Promise<string> {
  const answer = async () => {
    const { type, fields } = await inbox.message(MOST_STARTUP_BYTES);
    if (type !== "p") throw new WrongSecret();
    return fields;
  };
  const certificate = socket instanceof TLSSocket ? socket.getX509Certificate()?.raw : undefined;
  socket.write(message("R", int32(SASL), ...[...(certificate ? [BOUND] : []), PLAIN, ""].map(cstring)));
  const first = await answer();
  const mechanism = first.cstring();
  const [, header, clientFirst, clientNonce] =
    /^((?:[ny]|p=tls-server-end-point),,)(n=[^,]*,r=([^,]+))$/.exec(first.text() ?? "") ?? [];
  const bound = header?.startsWith("p") ? certificate : undefined;
  // "y" says that the client was offered no binding, so someone between has struck the offer out.
  const isAllowed = bound || header === "n,," || (!certificate && header === "y,,");
  if (!header || !isAllowed || mechanism !== (bound ? BOUND : PLAIN)) throw new WrongSecret();

  const salt = randomBytes(16);
  const nonce = `${clientNonce}${randomBytes(18).toString("base64")}`;
  const serverFirst = `r=${nonce},s=${salt.toString("base64")},i=${ROUNDS}`;
  socket.write(message("R", int32(SASL_CONTINUE), Buffer.from(serverFirst)));

  const given = (await answer()).bytes().toString();
  const bindings = bound
    ? CERTIFICATE_HASHES.map((hash) => createHash(hash).update(bound).digest())
    : [Buffer.alloc(0)];
  const clientFinal = bindings
    .map((binding) => `c=${Buffer.concat([Buffer.from(header), binding]).toString("base64")},r=${nonce}`)
    .find((text) => given.startsWith(text));
  if (!clientFinal) throw new WrongSecret();
  const transcript = `${clientFirst},${serverFirst},${clientFinal}`;
  const isProven = (candidate: Buffer) => {
    const clientKey = hmac(candidate, "Client Key");
    const signature = hmac(createHash("sha256").update(clientKey).digest(), transcript);
    const proof = Buffer.from(clientKey.map((byte, index) => byte ^ (signature[index] ?? 0)));
    return secretsMatch(given, `${clientFinal},p=${proof.toString("base64")}`);
  };
  const salted = (password: string) => pbkdf2Sync(password, salt, ROUNDS, 32, "sha256");
  const proven = passwords.find((password) => isProven(salted(password)));
  if (proven === undefined) throw new WrongSecret();

  const verifier = hmac(hmac(salted(proven), "Server Key"), transcript).toString("base64");
  socket.write(Buffer.concat([message("R", int32(SASL_FINAL), Buffer.from(`v=${verifier}`)), message("R", int32(OK))]));
  return proven;
}
