import { readdirSync, readFileSync } from "node:fs";
import { compileString } from "assemblyscript/asc";
import ts from "typescript";
import { expect, test } from "vitest";
import { Arena, FIRST_ADDRESS } from "../../src/core/kernel/arena.js";
import * as twins from "../../src/core/kernel/baseline/twins.js";
import * as layouts from "../../src/core/kernel/layouts.js";
import { compiledKernel } from "../../src/core/kernel/wasm.js";

/** Each shared struct: its file in assembly/, its class, its fields in TypeScript, and its bytes if they are stepped over. */
const STRUCTS: [file: string, name: string, fields: Record<string, number>, bytes?: number][] = [
  ["cut", "Run", layouts.Run, 8 * layouts.RUN_DOUBLES],
  ["gather", "Slot", layouts.Slot, layouts.SLOT_HEAD_BYTES],
  ["encode-runs", "Encoding", layouts.Encoding],
  ["merge", "Queue", layouts.Queue, 8 * layouts.QUEUE_DOUBLES],
  ["rows", "Rows", layouts.Rows],
  ["hdfs/listing", "Page", layouts.Page],
  ["hdfs/listing", "Description", layouts.Description, 8 * layouts.DESCRIPTION_DOUBLES],
  ["listings/scan", "LineCounts", layouts.LineCounts],
  ["encode-runs", "NodeEntry", layouts.NodeEntry],
  ["image/inodes", "InodeRecord", layouts.InodeRecord, layouts.INODE_RECORD_BYTES],
  ["image/inodes", "Draft", layouts.Draft, layouts.DRAFT_BYTES],
  ["image/inodes", "GroupPart", layouts.GroupPart],
  ["print-splits", "Printing", layouts.Printing],
];

const COUNTED_IN_BYTES = ["InodeRecord", "Draft"];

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
          `export const ${name}_${field} = offsetof<${name}>("${field}") / sizeof<${COUNTED_IN_BYTES.includes(name) ? "u8" : type}>();`,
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

const sourceIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => readFileSync(`${folder}/${name}`, "utf8"))
    .join("\n");

test("no struct that the kernel exports is left out of that comparison", () => {
  const exported = sourceIn("assembly").match(/(?<=@unmanaged\s+export class )\w+/g);
  expect(exported.sort()).toEqual(STRUCTS.map(([, name]) => name).sort());
});

/** The parameters of each function that the files of a folder export. */
function parametersIn(folder: string) {
  const { statements } = ts.createSourceFile("all.ts", sourceIn(folder), ts.ScriptTarget.Latest, true);
  const functions = statements.filter(ts.isFunctionDeclaration).filter(({ modifiers }) => modifiers);
  const plain = ({ name }) => name.getText().replace(/^_/, "");
  return new Map(functions.map(({ name, parameters }) => [name.text, parameters.map(plain)]));
}

test("the module has every function of the Kernel, with the twin's parameters in the twin's order", () => {
  const { exports } = new WebAssembly.Instance(compiledKernel(), { env: { memory: new Arena().memory } });
  const [compiled, plain] = [parametersIn("assembly"), parametersIn("src/core/kernel/baseline")];
  const names = Object.keys(twins);
  expect(names.filter((name) => typeof exports[name] !== "function")).toEqual([]);
  expect(names.map((name) => [name, compiled.get(name)])).toEqual(
    names.map((name) => [name, plain.get(name).slice(1)]),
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
