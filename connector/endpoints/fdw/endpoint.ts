import { createServer, type Server } from "node:net";
import type { Engine } from "../../engine/engine.ts";
import { loadTlsIdentity } from "../../tls.ts";
import type { Commands } from "./commands.ts";
import { Connection } from "./connection.ts";

/** Answers the stock postgres_fdw as a PostgreSQL server would. */
export function fdwEndpoint(engine: Engine): Server {
  const secureContext = loadTlsIdentity(engine.settings)?.context;
  const signedIn = new Map<string, Commands>();
  return createServer({ noDelay: true, keepAlive: true }, (socket) => {
    // A reset is followed by "close", which ends the connection's work.
    socket.on("error", () => {});
    void new Connection(socket, engine, signedIn).serve(secureContext);
  });
}
