import { readFileSync } from "node:fs";
import { compileString } from "assemblyscript/asc";
import { expect, test } from "vitest";
import { Arena, FIRST_ADDRESS } from "../../src/kernel/arena.js";
import * as layouts from "../../src/kernel/layouts.js";
import { baseline, compiledKernel } from "../../src/kernel/wasm.js";

/** Each shared struct: its file in assembly/, its class, its fields in TypeScript, and its bytes if they are stepped over. */
const STRUCTS: [file: string, name: string, fields: Record<string, number>, bytes?: number][] = [
  ["inventory", "Binding", layouts.Binding],
  ["cut", "Run", layouts.Run, 8 * layouts.RUN_DOUBLES],
  ["gather", "Slot", layouts.Slot, layouts.SLOT_HEAD_BYTES],
  ["encode-runs", "Encoding", layouts.Encoding],
  ["merge", "Feed", layouts.Feed, 8 * layouts.FEED_DOUBLES],
  ["rows", "Rows", layouts.Rows],
  ["hdfs/listing", "Page", layouts.Page],
  ["hdfs/listing", "Description", layouts.Description, 8 * layouts.DESCRIPTION_DOUBLES],
  ["listings/scan", "Progress", layouts.Progress],
];

test("TypeScript has each field of the shared structs where the compiler puts it", async () => {
  const expected: Record<string, number> = {};
  const probe = STRUCTS.flatMap(([file, name, fields, bytes]) => {
    const source = readFileSync(`assembly/${file}.ts`, "utf8");
    const body = new RegExp(`class ${name} \\{\\n(.*?)\\n(?:\\}|  \\S*\\(|  @inline)`, "s").exec(source)[1];
    const declared = [...body.matchAll(/^ {2}(\w+)!?: (\w+);/gm)];
    expect(declared.map(([, field]) => field).sort(), name).toEqual(Object.keys(fields).sort());
    for (const [, field] of declared) expected[`${name}_${field}`] = fields[field];
    if (bytes) expected[name] = bytes;
    return [
      `@unmanaged class ${name} { ${declared.map(([line]) => line).join("")} }`,
      ...declared.map(
        ([, field, type]) =>
          `export const ${name}_${field} = offsetof<${name}>("${field}") / sizeof<${type}>();`,
      ),
      ...(bytes ? [`export const ${name}_ = offsetof<${name}>();`] : []),
    ];
  });
  const { binary, stderr } = await compileString(probe.join("\n"), { runtime: "stub" });
  expect(stderr.toString()).toBe("");
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary));
  const found = Object.entries(exports).flatMap(([name, global]) =>
    name === "memory" ? [] : [[name.replace(/_$/, ""), global.valueOf()]],
  );
  expect(Object.fromEntries(found)).toEqual(expected);
});

test("the module has every function of the Kernel, with the twin's parameters", () => {
  const compiled = new WebAssembly.Instance(compiledKernel(), { env: { memory: new Arena().memory } })
    .exports as Record<string, () => void>;
  const twins = Object.entries(baseline().twins);
  expect(twins.map(([name]) => [name, compiled[name]?.length])).toEqual(
    twins.map(([name, { length }]) => [name, length - 1]),
  );
});

test("the module's own data lies below the first column", () => {
  const memory = new WebAssembly.Memory({ initial: 4, maximum: 65536, shared: true });
  const bytes = new Uint8Array(memory.buffer).fill(0xa5);
  new WebAssembly.Instance(compiledKernel(), { env: { memory } });
  const end = bytes.findLastIndex((byte) => byte !== 0xa5);
  expect(end).toBeGreaterThan(0);
  expect(end).toBeLessThan(FIRST_ADDRESS);
});
