import { WHOLE } from "../../backends/buckets.ts";
import type { Engine } from "../../engine/engine.ts";
import { readFragment, withoutHeader } from "../../engine/fragments.ts";
import { asKeyBitmap } from "../../engine/key-bitmap.ts";
import { type ColdStatement, runStatement } from "../../engine/statement.ts";
import { failRequest } from "../../errors.ts";
import type { Recording, RequestStart } from "../../requests/profiles.ts";
import type { ChannelScan } from "./channel.ts";
import type { RowSource } from "./cursor.ts";
import { inPieces } from "./first-page.ts";
import type { Request } from "./request.ts";

async function* runFragment(engine: Engine, channel: ChannelScan, recording: Recording, signal: AbortSignal) {
  const fragment = await readFragment(engine, channel.input("request"), channel.input("reader"));
  const rows = runStatement(engine, fragment, recording, signal);
  yield* channel.project(fragment.bitmap ? asKeyBitmap(rows, fragment.bitmap) : rows);
}

async function* noRows(): AsyncGenerator<never, void> {}

/** The rows of a SELECT that postgres_fdw has sent. */
export function sourceOf(engine: Engine, sent: Request, origin: Pick<RequestStart, "caller" | "cursor">): RowSource {
  const { columns } = sent;
  if ("channel" in sent && sent.channel.has("ticket")) {
    const { channel } = sent;
    const scan =
      engine.scanTokens.find(channel.input("ticket")) ?? failRequest("the channel's scan token is not valid");
    return { columns, feedsFallback: true, open: (signal) => ({ batches: channel.project(scan(signal)) }) };
  }
  if ("isEmpty" in sent || ("channel" in sent && sent.channel.isNull("request")))
    return { columns, open: () => ({ batches: noRows() }) };
  const request = "channel" in sent ? withoutHeader(sent.channel.input("request")) : sent.statement.sql;
  return {
    columns,
    open(signal, demand) {
      const door = "channel" in sent ? "gateway" : "fdw";
      const recording = engine.profiles.begin({ door, ...origin, request, ...WHOLE });
      if ("channel" in sent) return { batches: runFragment(engine, sent.channel, recording, signal), recording };
      const run = (statement: ColdStatement) => runStatement(engine, statement, recording, signal);
      const batches = sent.isSorted ? inPieces(engine, sent.statement, { run, demand, signal }) : run(sent.statement);
      return { batches, recording };
    },
  };
}
