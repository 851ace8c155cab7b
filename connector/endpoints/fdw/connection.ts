import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";
import { PastLimit, Refusal } from "../../../rewrite/verdict.ts";
import type { Engine } from "../../engine/engine.ts";
import { codeOf, failRequest, messageOf } from "../../errors.ts";
import { isFromThisMachine } from "../../tls.ts";
import { negotiate } from "../../wire/encryption.ts";
import { ConnectionClosed, Inbox } from "../../wire/inbox.ts";
import {
  cstring,
  errorResponse,
  FieldReader,
  message,
  ProtocolError,
  readyForQuery,
  STARTUP_CODES,
} from "../../wire/messages.ts";
import { Admission, acceptedPasswords } from "./admission.ts";
import type { Parameters } from "./channel.ts";
import { Commands } from "./commands.ts";
import { authenticate } from "./scram.ts";

const MOST_MESSAGE_BYTES = 64 * 1024 * 1024;
const LARGE_MESSAGE_BYTES = 1024 * 1024;
const SIGN_IN_MS = 10_000;
const WRITE_AHEAD_BYTES = 1024 * 1024;

const SERVER_PARAMETERS = {
  server_version: "15.0",
  server_encoding: "UTF8",
  client_encoding: "UTF8",
  DateStyle: "ISO, MDY",
  integer_datetimes: "on",
  standard_conforming_strings: "on",
};

function sqlStateOf(error: unknown): string {
  const code = codeOf(error);
  if (code && /^[0-9A-Z][0-9A-Z]\w{3}$/.test(code) && /\d/.test(code)) return code;
  if (error instanceof Refusal) return "0A000";
  return /value out of range/.test(messageOf(error)) ? "22003" : "58000";
}

function tooLong(): never {
  throw new PastLimit(
    `the request for cold rows is past the connector's limit of ${MOST_MESSAGE_BYTES >> 20} MiB; put long lists in a table and join to it`,
  );
}

interface Session {
  readonly inbox: Inbox;
  readonly admission: Admission;
  readonly commands: Commands;
}

/** One connection to the FDW endpoint. `signedIn` finds any connection's commands by its cancel key. */
export class Connection {
  private prepared = "";
  private bound: Parameters = [];
  private releaseSlot: (() => void) | undefined;

  constructor(
    private socket: Socket,
    private readonly engine: Engine,
    private readonly signedIn: Map<string, Commands>,
  ) {}

  async serve(secureContext: SecureContext | undefined): Promise<void> {
    const slow = setTimeout(() => this.socket.destroy(), SIGN_IN_MS);
    try {
      const session = await this.start(secureContext).finally(() => clearTimeout(slow));
      if (session) await this.answer(session);
    } catch (error) {
      if (!(error instanceof ConnectionClosed))
        this.socket.write(errorResponse("FATAL", sqlStateOf(error), messageOf(error)));
    } finally {
      this.releaseSlot?.();
      this.socket.destroySoon();
    }
  }

  /** Sends a reply. The socket is corked for a tick, so that small replies in a row leave in one packet. */
  private readonly send = async (bytes: Buffer, written?: () => void): Promise<void> => {
    const { socket } = this;
    if (socket.destroyed) throw new ConnectionClosed();
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    if (socket.writableLength + bytes.length < WRITE_AHEAD_BYTES) return void socket.write(bytes, written);
    await new Promise((resolve) => socket.write(bytes, resolve));
    written?.();
  };

  private async start(secureContext: SecureContext | undefined): Promise<Session | undefined> {
    const first = await negotiate(this.socket, secureContext, (secure) => {
      this.socket = secure;
    });
    const { socket, signedIn } = this;
    const packet = new FieldReader(first);
    const code = packet.int32();
    if (code === STARTUP_CODES.cancel) return void signedIn.get(packet.bytes().toString("hex"))?.cancel();
    if (code !== STARTUP_CODES.protocol3) throw new ProtocolError("The connector speaks protocol 3.0");
    if (secureContext && !(socket instanceof TLSSocket || isFromThisMachine(socket)))
      throw new ProtocolError("The connector needs TLS. Run tierline adopt -x, with OFFLOAD_TLS_CERT set.");
    const caller = packet.parameters().get("application_name");
    const inbox = new Inbox(socket);
    const { settings } = this.engine;
    const admission = new Admission(settings, await authenticate(inbox, socket, acceptedPasswords(settings)));

    const commands = new Commands(this.engine, caller, this.send);
    this.engine.drain.watch(socket, { caller, isBusy: () => commands.isBusy });
    const key = randomBytes(8);
    signedIn.set(key.toString("hex"), commands);
    socket.on("close", () => {
      signedIn.delete(key.toString("hex"));
      commands.closeAll();
    });
    const parameters = Object.entries(SERVER_PARAMETERS).map((pair) => message("S", ...pair.map(cstring)));
    await this.send(Buffer.concat([...parameters, message("K", key), readyForQuery("I")]));
    return { inbox, admission, commands };
  }

  private async answer(session: Session): Promise<void> {
    const { inbox, commands } = session;
    let failed = false;
    for (;;) {
      const { type, fields } = await inbox.messageOrSkip(MOST_MESSAGE_BYTES, (length) =>
        length > LARGE_MESSAGE_BYTES && !this.releaseSlot ? this.waitForSlot() : undefined,
      );
      if (type === "X") return;
      try {
        // After an error, the rest of an extended query is skipped up to its Sync.
        if (!failed) await this.step(type, fields ?? tooLong(), session);
      } catch (error) {
        if (error instanceof ProtocolError || error instanceof ConnectionClosed) throw error;
        await this.send(errorResponse("ERROR", sqlStateOf(error), messageOf(error)));
        failed = true;
      }
      // A large DECLARE holds its slot until the next Query, which is its first FETCH or a rollback, and comes at once.
      if (type === "Q") {
        this.releaseSlot?.();
        [this.releaseSlot, this.prepared, this.bound] = [undefined, "", []];
      }
      if (type === "Q" || type === "S") {
        failed = false;
        await this.send(readyForQuery(commands.inTransaction ? "T" : "I"));
      }
    }
  }

  /** A large request stays in PostgreSQL's memory, unread, until it is its slot. */
  private async waitForSlot(): Promise<void> {
    this.releaseSlot = await this.engine.largeRequests.takeSlot();
  }

  /** postgres_fdw uses the extended protocol only to declare a cursor, unnamed and with parameters in text. */
  private async step(type: string, fields: FieldReader, { admission, commands }: Session): Promise<void> {
    switch (type) {
      case "Q":
        return commands.run(admission.admit(fields.cstring()));
      case "P":
        fields.cstring();
        this.prepared = fields.cstring();
        return this.send(message("1"));
      case "B":
        this.bound = this.bind(fields);
        return this.send(message("2"));
      case "D":
        return this.send(message("n"));
      case "E":
        return commands.run(admission.admit(this.prepared, this.bound), this.bound);
      case "C":
        return this.send(message("3"));
      case "S":
      case "H":
        return;
      default:
        throw new ProtocolError(`The connector takes no message of type ${JSON.stringify(type)}`);
    }
  }

  private bind(fields: FieldReader): Parameters {
    fields.cstring();
    fields.cstring();
    if (fields.list(() => fields.int16()).some((format) => format !== 0)) failRequest("parameters must be text");
    return fields.list(() => fields.text());
  }
}
