import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { Header, type HeaderData } from "tar";
import { expect, test } from "vitest";
import { unpack } from "../../../src/runner/local/archives.js";
import { scratch } from "../../support/cli.js";
import { failure } from "../../support/failure.js";
import { filesIn } from "./jobs.js";

function tarOf(...entries: HeaderData[]) {
  const blocks = entries.flatMap((entry) => {
    const header = new Header({
      type: "File",
      mode: 0o644,
      size: entry.linkpath ? 0 : 1,
      mtime: new Date(0),
      ...entry,
    });
    header.encode();
    return entry.linkpath ? [header.block!] : [header.block!, Buffer.alloc(512, "x")];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** One stored file that holds "x". */
function zipOf(name: string) {
  const fields = (...pairs: [size: number, value: number][]) =>
    Buffer.concat(
      pairs.map(([size, value]) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer, 0, size)),
    );
  const common = fields([2, 10], [8, 0], [4, crc32("x")], [4, 1], [4, 1], [2, name.length], [2, 0]);
  const local = Buffer.concat([fields([4, 0x04034b50]), common, Buffer.from(`${name}x`)]);
  const central = Buffer.concat([
    fields([4, 0x02014b50], [2, 10]),
    common,
    Buffer.alloc(14),
    Buffer.from(name),
  ]);
  const end = fields([4, 0x06054b50], [4, 0], [2, 1], [2, 1], [4, central.length], [4, local.length], [2, 0]);
  return Buffer.concat([local, central, end]);
}

function unpacking(name: string, bytes: Uint8Array | string) {
  const root = scratch({ [`from/${name}`]: bytes, "outside/kept": "kept" });
  const target = join(root, "target");
  return { root, target, done: unpack(join(root, "from", name), target, new AbortController().signal) };
}

test.each([
  ["a.zip", zipOf("d/f"), { "d/f": "x" }],
  ["A.JAR", zipOf("f"), { f: "x" }],
  ["a.tar", tarOf({ path: "d/f" }, { path: "g", type: "Link", linkpath: "d/f" }), { "d/f": "x", g: "x" }],
  ["a.txt", "plain", { "a.txt": "plain" }],
])("%s is unpacked", async (name, bytes, files) => {
  const { target, done } = unpacking(name, bytes);
  await done;
  expect(filesIn(target)).toEqual(files);
});

test("a link may point anywhere, as a Python environment's do", async () => {
  const { target, done } = unpacking(
    "env.tar",
    tarOf({ path: "bin/python", type: "SymbolicLink", linkpath: "/usr/bin/python3" }),
  );
  await done;
  expect(readlinkSync(join(target, "bin/python"))).toBe("/usr/bin/python3");
});

const way: HeaderData = { path: "way", type: "SymbolicLink", linkpath: "../outside" };

test.each([
  ["climbs.zip", zipOf("../outside/new")],
  ["climbs.tar", tarOf({ path: "../outside/new" })],
  ["link-climbs.tar", tarOf({ ...way, path: "../outside/new" })],
  ["file-through-link.tar", tarOf(way, { path: "way/kept" })],
  ["link-through-link.tar", tarOf(way, { ...way, path: "way/new" })],
  ["hard-link.tar", tarOf({ path: "h", type: "Link", linkpath: "../outside/kept" }, { path: "h" })],
  ["damaged.zip", "no archive"],
  ["damaged.tgz", "no archive"],
  ["cut.tar", tarOf({ path: "f", size: 5000 }).subarray(0, 1024)],
])("%s is refused, and nothing outside changes", async (name, bytes) => {
  const { root, done } = unpacking(name, bytes);
  await expect(done).rejects.toMatchObject(failure("BAD_ARCHIVE", name));
  expect(readdirSync(join(root, "outside"))).toEqual(["kept"]);
  expect(readFileSync(join(root, "outside/kept"), "utf8")).toBe("kept");
});
