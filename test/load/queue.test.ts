import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Queue } from "../../connector/engine/queue.ts";

function queries(size) {
  const [queue, log] = [new Queue(size), []];
  async function* work(name, fails) {
    log.push(`start ${name}`);
    await sleep(5);
    if (fails) throw new Error(name);
    yield name;
    log.push(`end ${name}`);
  }
  const open = (name, { signal = new AbortController().signal, fails = false } = {}) =>
    queue.admit(work(name, fails), signal, () => () => {});
  const read = (...args) => {
    const batches = open(...args);
    return batches.next().then(() => batches.next());
  };
  return { log, open, read };
}

test("queries get slots in the order they came, and one that fails or leaves keeps no slot", async () => {
  const { log, read } = queries(1);
  const left = new AbortController();
  const all = [read("a"), read("b", { fails: true }), read("c", { signal: left.signal }), read("d"), read("e")];
  left.abort();
  await Promise.allSettled(all);
  expect(log.join()).toBe("start a,end a,start b,start d,end d,start e,end e");
});

test("a stalled reader gives up its slot, once, and goes on without one", async () => {
  const { log, open, read } = queries(1);
  const stalled = open("a");
  await stalled.next();
  await read("b");
  await stalled.next();
  await Promise.all([read("c"), read("d")]);
  expect(log.join()).toBe("start a,start b,end b,end a,start c,end c,start d,end d");
});
