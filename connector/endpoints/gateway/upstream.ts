import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { type ConnectionOptions, connect as connectTls } from "node:tls";
import { messageOf, UserError } from "../../errors.ts";
import { clientFor } from "../../rdbms/postgres/session/session.ts";
import { requireRdbmsUrl, type Settings } from "../../settings.ts";
import { Inbox } from "../../wire/inbox.ts";
import { int32, STARTUP_CODES } from "../../wire/messages.ts";

const CONNECT_MS = 10_000;

/** The server of OFFLOAD_RDBMS, reached as the connector's own sessions reach it. */
export class Upstream {
  readonly database: string | undefined;
  private readonly host: string;
  private readonly port: number;
  private readonly tls: ConnectionOptions | undefined;

  constructor(settings: Settings) {
    const { host, port, database, ssl } = clientFor(requireRdbmsUrl(settings));
    [this.host, this.port, this.database] = [host, port, database];
    // The connector's client certificate is left out, because it would sign every client in as the connector.
    if (ssl)
      this.tls = { ...(typeof ssl === "object" ? (ssl as ConnectionOptions) : {}), cert: undefined, key: undefined };
  }

  get isUnixSocket(): boolean {
    return this.host.startsWith("/");
  }

  get isEncrypted(): boolean {
    return this.tls !== undefined;
  }

  async connect(): Promise<Socket> {
    const { host, port } = this;
    const address = this.isUnixSocket ? { path: `${host}/.s.PGSQL.${port}` } : { host, port };
    const socket = connect({ ...address, noDelay: true, keepAlive: true }).on("error", () => {});
    const slow = setTimeout(() => socket.destroy(new Error("no answer")), CONNECT_MS);
    try {
      await once(socket, "connect");
      return this.tls ? await this.encrypt(socket) : socket;
    } catch (error) {
      socket.destroy();
      throw new UserError(
        `The gateway cannot connect to PostgreSQL at ${host}:${port}: ${messageOf(error) || "the connection closed"}`,
        "Check that it is running and that OFFLOAD_RDBMS is right",
      );
    } finally {
      clearTimeout(slow);
    }
  }

  private async encrypt(socket: Socket): Promise<Socket> {
    const { host } = this;
    const inbox = new Inbox(socket);
    socket.write(Buffer.concat([int32(8), int32(STARTUP_CODES.ssl)]));
    if ((await inbox.take(1)).toString() !== "S") throw new Error("the server does not offer TLS");
    inbox.release();
    const secure = connectTls({ ...this.tls, socket, host, servername: isIP(host) ? undefined : host });
    secure.on("error", () => {});
    await once(secure, "secureConnect");
    return secure;
  }
}
