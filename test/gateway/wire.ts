import { setImmediate as tick } from "node:timers/promises";
import pg from "pg";
import { Inbox } from "../../connector/wire/inbox.ts";
import { message } from "../../connector/wire/messages.ts";
import { readColumns, readTextRow, reportField } from "../../connector/wire/replies.ts";
import { query, SYNC } from "../../connector/wire/requests.ts";

/** A reply as text, less what may differ through the gateway: the table that a column comes from. */
function show(type, body) {
  const whole = message(type, body);
  if (type === "D") return `D ${readTextRow(whole).join("|")}`;
  if (type === "T") return `T ${JSON.stringify(readColumns(whole))}`;
  if (type === "E" || type === "N") return [type, ...[..."CMP"].flatMap((f) => reportField(whole, f) ?? [])].join(" ");
  return `${type} ${body.toString("latin1").replaceAll("\0", " ")}`.trim();
}

/** A signed-in connection on which a test writes the messages itself. */
export async function openWire(url) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  const socket = client.connection.stream.removeAllListeners("data");
  const inbox = new Inbox(socket);
  const settings = { client_encoding: "UTF8", standard_conforming_strings: "on" };
  // ParameterStatus may come at any time; what counts is what the client knows when the server is ready.
  const next = async () => {
    const { type, fields } = await inbox.message(2 ** 30);
    if (type === "Z") return [show(type, fields.bytes()), ...Object.values(settings)].join(" ").replace(" UTF8 on", "");
    if (type !== "S") return show(type, fields.bytes());
    const [name, value] = [fields.cstring(), fields.cstring()];
    if (name in settings) settings[name] = value;
    return next();
  };
  return {
    client,
    socket,
    next,
    /** Sends a Query, or messages that end in a Sync, and nothing after them. Gives all the replies. */
    async ask(messages) {
      socket.write(Buffer.concat(messages));
      const replies = [await next()];
      while (!replies.at(-1).startsWith("Z")) replies.push(await next());
      return replies;
    },
    /** Sends the messages, in writes of `stride` bytes, and a Sync. Gives all the replies. */
    async exchange(messages, stride = Number.POSITIVE_INFINITY) {
      const bytes = Buffer.concat([...messages, SYNC, query("the_end")]);
      for (let at = 0; at < bytes.length; at += stride) {
        socket.write(bytes.subarray(at, at + stride));
        await tick();
      }
      const replies = [];
      for (let reply = await next(); !reply.includes("the_end"); reply = await next()) replies.push(reply);
      await next();
      return replies;
    },
  };
}
