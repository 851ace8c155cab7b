import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { UserError } from "../../errors.ts";
import { Inbox } from "../../wire/inbox.ts";
import { cstring, int32, message } from "../../wire/messages.ts";

/** PostgreSQL's limit for a password or a Kerberos token. */
const MOST_TOKEN_BYTES = 65_535;

const AUTHENTICATION = { ok: 0, gssContinue: 8, sasl: 10, saslFinal: 12 } as const;

export class SignInRefused extends UserError {
  readonly code = "28000";
}

/** Channel binding proves which certificate the client saw, so it works only if the gateway shows the server's. */
function canBindChannel(client: Socket, server: Socket): boolean {
  if (!(client instanceof TLSSocket && server instanceof TLSSocket)) return false;
  const shown = client.getCertificate();
  return !!shown && "raw" in shown && shown.raw.equals(server.getPeerCertificate().raw);
}

/** Passes the authentication through. False if the server refused, and has said why. */
export async function signIn(client: Socket, server: Socket, needsProof: boolean): Promise<boolean> {
  const [fromClient, fromServer] = [new Inbox(client), new Inbox(server)];
  let proven = false;
  let bindingWithheld = false;
  const passAnswer = async () => {
    const { type, fields } = await fromClient.message(MOST_TOKEN_BYTES);
    const body = fields.bytes();
    // The signed flag "y" says that the client could bind, which the server would take for a downgrade attack.
    if (bindingWithheld && !proven && /^SCRAM-SHA-256\0.{4}y/s.test(body.toString("latin1"))) {
      throw new SignInRefused(
        "SCRAM channel binding cannot pass the gateway, whose certificate is not the server's",
        "Connect with channel_binding=disable, or give the gateway the server's certificate",
      );
    }
    server.write(message(type, body));
    proven = true;
  };
  for (;;) {
    const { type, fields } = await fromServer.message(MOST_TOKEN_BYTES);
    let body = fields.bytes();
    const request = type === "R" ? body.readInt32BE() : undefined;
    if (request === AUTHENTICATION.ok && needsProof && !proven) {
      throw new SignInRefused(
        "PostgreSQL asked for no password, because it sees the gateway and not this client",
        "Have pg_hba.conf ask for one (scram-sha-256) on the gateway's connections",
      );
    }
    if (request === AUTHENTICATION.sasl && !canBindChannel(client, server)) {
      const offered = body.toString("latin1", 4).split("\0");
      const kept = offered.filter((name) => name && !name.endsWith("-PLUS"));
      bindingWithheld = offered.some((name) => name.endsWith("-PLUS"));
      body = Buffer.concat([int32(request), ...[...kept, ""].map(cstring)]);
    }
    client.write(message(type, body));
    if (type === "E") return false;
    if (request === AUTHENTICATION.ok) break;
    if (request !== undefined && request !== AUTHENTICATION.saslFinal && request !== AUTHENTICATION.gssContinue)
      await passAnswer();
  }
  fromClient.release();
  fromServer.release();
  return true;
}
