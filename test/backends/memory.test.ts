import { expect, test } from "vitest";
import { defaultMegabytes, divideMemory } from "../../connector/backends/duckdb/memory.ts";

const GB = 2 ** 30;

test.each([
  [32 * GB, undefined, 4096],
  [32 * GB, 0, 4096],
  [32 * GB, 2 ** 64, 4096],
  [32 * GB, 2 * GB, 512],
  [4 * GB, 16 * GB, 512],
  [32 * GB, GB / 2, 256],
])("a machine of %d bytes with a cgroup of %s gives a default of %d MB", (machine, cgroup, megabytes) => {
  expect(defaultMegabytes(machine, cgroup)).toBe(megabytes);
});

test.each([256, 512, 1000, 4096, 65_536])("groupings, sorts and joins get no more than %d MB in all", (megabytes) => {
  const { heavyQueries, heavy, small } = divideMemory({ OFFLOAD_BACKEND_MEMORY: `${megabytes}MB` });
  const given = heavyQueries * heavy.limitMegabytes + small.limitMegabytes;
  expect([given <= megabytes, given > megabytes * 0.99, heavy.limitMegabytes >= 192]).toEqual([true, true, true]);
});

test("the writer grows with the setting, but not with the machine", () => {
  expect(divideMemory({}).writer(0).limitMegabytes).toBeLessThanOrEqual(320);
  expect(divideMemory({ OFFLOAD_BACKEND_MEMORY: "4GB" }).writer(0).limitMegabytes).toBe(2560);
});
