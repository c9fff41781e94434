import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { collectBytes } from "../../src/fs/contents.js";
import { currentUser, localPath } from "../../src/fs/qualify.js";
import { getFileSystem } from "../../src/fs/stores.js";
import { replaceFile } from "../../src/support/replace-file.js";
import { scratch } from "../support/cli.js";
import { confWith } from "../support/layouts.js";
import { shell } from "../support/shell.js";
import { DIRECTORY, LINK, localGround } from "./support/ground.js";

/** A directory of its own, which is also the home. In a line, "@" stands for it, and KEY=VALUE is a setting. */
function disk(files: Record<string, string | Uint8Array> = {}, links: Record<string, string> = {}) {
  const top = scratch(files);
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(top, name));
  vi.stubEnv("HOME", `${top}/home`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return {
    at: (name: string) => join(top, name),
    mode: (name: string) => (fs.statSync(join(top, name)).mode & 0o7777).toString(8),
    run(line: string, options: Parameters<typeof shell>[2] = {}) {
      const words = line.replaceAll("@", top).split(" ");
      const settings = words.filter((word) => word.includes("=")).map((word) => word.split("="));
      return shell(words.slice(settings.length), confWith(Object.fromEntries(settings)), options);
    },
    /** Files and links. */
    async tree() {
      const entries = [...(await localGround.scan(top))].filter(([, content]) => content !== DIRECTORY);
      return Object.fromEntries(
        entries.map(([path, content]) => [path.slice(top.length + 1).replace(top, "/@"), content]),
      );
    },
  };
}

const refused = (words: string) => ({ status: 1, stderr: expect.stringContaining(words) });
const done = { status: 0, stderr: "" };

describe("drafts", () => {
  test("Hadoop's name for one is a name like any other", async () => {
    const { run, tree } = disk({ "x._COPYING_": "precious", other: "other" }, { "y._COPYING_": "other" });
    expect(await run("-cp @/x._COPYING_ @/x")).toMatchObject(done);
    expect(await run("-cp @/x @/y")).toMatchObject(done);
    expect(await tree()).toMatchObject({
      "x._COPYING_": "precious",
      x: "precious",
      y: "precious",
      other: "other",
    });
  });

  test("of two overlapping writers, one wins whole and the other fails", async () => {
    const { run, tree } = disk();
    async function* input() {
      yield Buffer.from("first ");
      expect(await run("-put - @/out", { input: [Buffer.from("second")] })).toMatchObject(done);
      yield Buffer.from("writer");
    }
    expect(await run("-put - @/out", { input: input() })).toMatchObject(refused("already exists"));
    expect(await tree()).toEqual({ out: "second" });
  });

  test("a store's own overwrite keeps the old file when it fails, and its permission when it succeeds", async () => {
    const { at, mode, tree } = disk({ file: "old" });
    fs.chmodSync(at("file"), 0o600);
    const store = await getFileSystem("file:/");
    async function* broken() {
      yield Buffer.from("half");
      throw new Error("broken");
    }
    await expect(store.create(localPath(at("file")), broken(), { overwrite: true })).rejects.toThrow(
      "broken",
    );
    await expect(store.create(localPath(at("new")), broken())).rejects.toThrow("broken");
    expect(await tree()).toEqual({ file: "old" });
    await store.create(localPath(at("file")), Buffer.from("new"), { overwrite: true });
    await replaceFile(at("file"), "newer");
    expect([await tree(), mode("file")]).toEqual([{ file: "newer" }, "600"]);
  });

  test("-getmerge replaces the file behind a link, and keeps it private", async () => {
    const { run, at, mode, tree } = disk({ "in/a": "1", "in/b": "2", old: "old" }, { result: "old" });
    fs.chmodSync(at("old"), 0o600);
    expect(await run("-getmerge @/in @/nope* @/result")).toMatchObject(refused("No such file"));
    expect((await tree()).old).toBe("old");
    expect(await run("-getmerge @/in @/result")).toMatchObject(done);
    expect([await tree(), mode("old")]).toMatchObject([{ old: "12", result: `${LINK}old` }, "600"]);
  });
});

describe("a source that changes while it is copied", () => {
  const LENGTH = 5_000_000;
  const during = (change: () => void) => ({ onProgress: vi.fn().mockImplementationOnce(change) });

  test("fails the copy if it is written over", async () => {
    const { run, at } = disk({ log: "a".repeat(LENGTH) });
    const rewrite = during(() => fs.writeFileSync(at("log"), "b".repeat(LENGTH + 1)));
    expect(await run("-put @/log @/copy", rewrite)).toMatchObject(refused("was written over"));
    expect(fs.readdirSync(at(""))).toEqual(["log"]);
  });

  test("is copied if it only grows, but is then not removed", async () => {
    const { run, at } = disk({ log: "a".repeat(LENGTH) });
    const append = () => during(() => fs.appendFileSync(at("log"), "more"));
    expect(await run("-put @/log @/copy", append())).toMatchObject(done);
    expect(await run("-moveFromLocal @/log @/moved", append())).toMatchObject(refused("It was not removed"));
    expect(fs.statSync(at("log")).size).toBe(LENGTH + 8);
  });
});

describe("links", () => {
  test("a broken one fails a copy but spares the rest, is left out of listings, and can be removed", async () => {
    const { run, tree } = disk({ "in/a": "1" }, { "in/broken": "nowhere", "in/self": "self" });
    expect(await run("-cp @/in @/out")).toMatchObject(refused("broken': It is a symbolic link to nothing"));
    expect(await run("-getmerge @/in @/merged")).toMatchObject(refused("link to nothing"));
    expect((await run("-ls @/in")).stdout).toMatch(/^Found 1 items/);
    expect((await run("-test -e @/in/broken")).status).toBe(1);
    expect(await run("-rm @/in/broken @/in/*l* @/in/a")).toMatchObject(done);
    expect(await tree()).toEqual({ "out/a": "1" });
  });

  test("a directory is not copied or moved into itself through one", async () => {
    const { run } = disk({ "data/sub/a": "1", "in/a": "1" }, { current: "data/sub", "in/back": "../out" });
    for (const verb of ["-cp", "-mv", "-moveFromLocal"])
      expect(await run(`${verb} @/data @/current/backup`)).toMatchObject(refused("subdirectory of itself"));
    await run("-mkdir @/out");
    expect(await run("-cp @/in @/out")).toMatchObject(refused("subdirectory of itself"));
  });

  test("-mv, -rm, -moveFromLocal and -chmod -R leave what one leads to alone", async () => {
    const links = { one: "kept", two: "kept", "in/out": "../kept", "in/twin": "a" };
    const { run, at, mode, tree } = disk({ "kept/file": "1", "in/a": "2" }, links);
    fs.chmodSync(at("kept/file"), 0o600);
    for (const line of [
      "-chmod -R 777 @/in",
      "-mv @/one @/three",
      "-rm @/two",
      "-moveFromLocal @/in @/moved",
    ])
      expect(await run(line)).toMatchObject(done);
    expect(await run("-rmdir @/three")).toMatchObject(refused("Is not a directory"));
    expect(mode("kept/file")).toBe("600");
    expect(await tree()).toEqual({
      "kept/file": "1",
      three: `${LINK}kept`,
      "moved/a": "2",
      "moved/twin": "2",
      "moved/out/file": "1",
    });
  });

  test("-moveFromLocal removes a source that is named through a link which goes too", async () => {
    const { run, tree } = disk({ "d/x": "1", "out/y": "2" }, { link: "d" });
    expect(await run("-moveFromLocal @/link @/link/x @/out")).toMatchObject(done);
    expect(await tree()).toEqual({ "out/link/x": "1", "out/x": "1", "out/y": "2" });
  });

  test("-moveFromLocal refuses a file's own name, and two sources of one name", async () => {
    const { run, tree } = disk({ "a/x": "1", "b/x": "2", "c/y": "3" }, { alias: "a" });
    expect(await run("-moveFromLocal -f @/a/x @/alias/x")).toMatchObject(refused("are identical"));
    expect(await run("-moveFromLocal -f @/a/x @/b/x @/c")).toMatchObject(refused("File exists"));
    expect(await tree()).toMatchObject({ "b/x": "2", "c/x": "1" });
  });

  test("one in the trash neither leads later files out of it, nor makes them count as in it", async () => {
    const { run, at, tree } = disk({ "elsewhere/file": "1" });
    fs.symlinkSync(at("elsewhere"), at("d"));
    await run("fs.trash.interval=1 -rm @/d");
    fs.mkdirSync(at("d"));
    fs.writeFileSync(at("d/new"), "2");
    await run("fs.trash.interval=1 -rm @/d/new @/home/.Trash/Current@/d/file");
    expect(Object.keys(await tree()).map((name) => name.replace(/\d{13}/, "TIME"))).toEqual(
      ["d", "dTIME/new", "home/.Trash/Current"].map((name) =>
        expect.stringContaining(`home/.Trash/Current/@/${name}`),
      ),
    );
  });
});

describe("pipes and devices", () => {
  test("are never replaced", async () => {
    const { run, at } = disk({ in: "1" }, { stdout: "/proc/self/fd/1" });
    execFileSync("mkfifo", [at("pipe")]);
    for (const line of ["-get -f @/in @/pipe", "-getmerge @/in @/pipe", "-get -f @/in @/stdout"])
      expect(await run(line)).toMatchObject(refused("-cat"));
    expect([fs.statSync(at("pipe")).isFIFO(), fs.readlinkSync(at("stdout"))]).toEqual([
      true,
      "/proc/self/fd/1",
    ]);
  });

  test("a pipe is read only if it is named, and a signal ends the wait for its writer", async () => {
    const { run, at, tree } = disk({ "in/a": "1" });
    execFileSync("mkfifo", [at("in/pipe")]);
    expect(await run("-cp @/in @/out")).toMatchObject(refused("It is a pipe"));
    await expect(run("-put @/in/pipe @/never", { signal: AbortSignal.timeout(50) })).rejects.toThrow();
    const put = run("-put @/in/pipe @/piped");
    await fs.promises.writeFile(at("in/pipe"), "through");
    expect(await put).toMatchObject(done);
    expect(await tree()).toEqual({ "in/a": "1", "out/a": "1", piped: "through" });
  });
});

test("a name with a line break forges no line", async () => {
  const { run } = disk({ "in/x\nMoved: all/file": "" });
  expect((await run("-rm @/in/*")).stderr.split("\n")).toHaveLength(2);
});

test.runIf(process.platform === "linux")(
  "a name that is not UTF-8 fails alone, and stands for no other",
  async () => {
    const { run, at } = disk({ "in/a": "1", "in/x\ufffd": "2" });
    fs.writeFileSync(Buffer.from(`${at("in")}/x\xff`, "latin1"), "3");
    expect(await run("-cp @/in @/out")).toMatchObject(refused("not named in valid UTF-8"));
    expect(fs.readFileSync(at("out/x\ufffd"), "utf8")).toBe("2");
    expect((await run("-du -s @/in")).stdout).toMatch(/^3 /);
    expect(await run("-rm -r @/in")).toMatchObject(done);
    expect(fs.readdirSync(at(""))).toEqual(["out"]);
  },
);

test("-p keeps no set-user-id bit, and a private file is never open to others", async () => {
  const { run, at, mode } = disk({ "in/secret": "1" });
  fs.chmodSync(at("in/secret"), 0o4700);
  const seen = [];
  const onProgress = () => seen.push(...fs.readdirSync(at("out")).map((name) => mode(`out/${name}`)));
  expect(await run("-cp -p @/in @/out", { onProgress })).toMatchObject(done);
  expect([seen, mode("out/secret")]).toEqual([["700"], "700"]);
});

describe("Hadoop's checksums", () => {
  const DATA = "0123456789".repeat(200);
  const sums = Buffer.alloc(8 + 4 * 4);
  sums.write("crc\0\0\0\x02\0", "latin1");
  for (let chunk = 0; chunk < 4; chunk++)
    sums.writeUInt32BE(crc32(DATA.slice(512 * chunk, 512 * (chunk + 1))), 8 + 4 * chunk);

  test.each([
    ["changed", `${DATA.slice(0, -1)}X`],
    ["cut at the end of a chunk", DATA.slice(0, 1024)],
    ["extended", DATA + DATA],
  ])("a file that was %s is not passed on", async (_, data) => {
    const { run, at } = disk({ f: data, ".f.crc": sums });
    for (const line of ["-put @/f @/copy", "-getmerge @/f @/copy", "-cat @/f", "-text @/f", "-tail @/f"])
      expect(await run(line)).toMatchObject(refused("Checksum error"));
    expect(fs.readdirSync(at(""))).toEqual([".f.crc", "f"]);
    expect((await run("-cat -ignoreCrc @/f")).stdout).toBe(data);
  });

  test("are checked to the end of a file of many pieces", async () => {
    const chunk = Buffer.alloc(512, "x");
    const data = Buffer.alloc(20_000 * 512, chunk);
    const sum = Buffer.alloc(4);
    sum.writeUInt32BE(crc32(chunk));
    const { run, at } = disk({
      f: data,
      ".f.crc": Buffer.concat([sums.subarray(0, 8), Buffer.alloc(80_000, sum)]),
    });
    expect(await run("-cp @/f @/copy")).toMatchObject(done);
    fs.writeFileSync(at("f"), data.fill("y", data.length - 1));
    expect(await run("-cp -f @/f @/copy")).toMatchObject(refused(`at ${data.length - 512}.`));
  });

  test("go where their file goes, and a file that is only named like them is data", async () => {
    const { run, tree } = disk({
      "in/f": DATA,
      "in/.f.crc": sums,
      "in/g": "1",
      "in/.g.crc": "mine, not Hadoop's",
    });
    expect((await run("-head @/in/f")).stdout + (await run("-tail @/in/f")).stdout).toBe(
      DATA.slice(0, 1024) + DATA.slice(-1024),
    );
    for (const line of ["-mv @/in/f @/in/h", "-cp @/in @/out", "-rm @/in/g"])
      expect(await run(line)).toMatchObject(done);
    expect(Object.keys(await tree())).toEqual([
      "in/.g.crc",
      "in/.h.crc",
      "in/h",
      "out/.g.crc",
      "out/g",
      "out/h",
    ]);
    expect(await run("-cp -f @/out/g @/in/h")).toMatchObject(done);
    expect(await tree()).not.toHaveProperty(["in/.h.crc"]);
  });
});

test("a move to another device copies all first, links as links", async () => {
  const { run, at, mode, tree } = disk({ "in/sub/a": "1" }, { "in/link": "sub/a" });
  fs.chmodSync(at("in/sub/a"), 0o640);
  fs.utimesSync(at("in/sub/a"), 1000, 2000);
  vi.spyOn(fs, "renameSync").mockImplementationOnce(() => {
    throw Object.assign(new Error("EXDEV: cross-device link not permitted"), {
      code: "EXDEV",
      syscall: "rename",
    });
  });
  onTestFinished(() => void vi.restoreAllMocks());
  expect(await run("-mv @/in @/out")).toMatchObject(done);
  expect(await tree()).toEqual({ "out/sub/a": "1", "out/link": `${LINK}sub/a` });
  expect([fs.readdirSync(at("")), mode("out/sub/a"), fs.statSync(at("out/sub/a")).mtimeMs]).toEqual([
    ["out"],
    "640",
    2e6,
  ]);
});

test("a signal stops -rm -r within a directory", async () => {
  const { run, at } = disk(Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`d/${index}`, ""])));
  const controller = new AbortController();
  const unlink = fs.unlinkSync;
  vi.spyOn(fs, "unlinkSync").mockImplementation(
    (name) => (setImmediate(() => controller.abort()), unlink(name)),
  );
  onTestFinished(() => void vi.restoreAllMocks());
  await expect(run("-rm -r @/d", { signal: controller.signal })).rejects.toThrow("aborted");
  expect(fs.readdirSync(at("d")).length).toBeGreaterThan(50);
});

describe("roots, mount tables and the trash", () => {
  const MOUNTS =
    "fs.viewfs.mounttable.t.linkFallback=file://@/a/root fs.viewfs.mounttable.t.link./data=file://@/mounted";

  test("a path with a .. too many is the root of the local disk, and leads nowhere on a mount table", async () => {
    const { run, at, tree } = disk({ "a/root/f": "1", "a/beside": "2" });
    expect((await run("-ls -d -C /usr/../..")).stdout).toBe("/\n");
    expect(await run(`${MOUNTS} -rm -r viewfs://t/..`)).toMatchObject(refused("above the root"));
    expect(await run(`${MOUNTS} -rm -r viewfs://t/f/..`)).toMatchObject(
      refused("Refusing to remove the root"),
    );
    const view = await getFileSystem(
      "viewfs://t/",
      confWith({ "fs.viewfs.mounttable.t.linkFallback": `file://${at("a/root")}` }),
    );
    await expect(view.delete(view.root.withPathname("/.."), { recursive: true })).rejects.toThrow(
      "above the root",
    );
    await expect(collectBytes(view.read(view.root.withPathname("/../beside")))).rejects.toThrow(
      "above the root",
    );
    expect(await tree()).toEqual({ "a/root/f": "1", "a/beside": "2" });
  });

  test("the trash can be kept inside the mount point", async () => {
    const { run, tree } = disk({ "mounted/d/f": "1" });
    await run(
      `${MOUNTS} fs.trash.interval=1 fs.viewfs.trash.force-inside-mount-point=true -rm viewfs://t/data/d/f`,
    );
    expect(await tree()).toEqual({ [`mounted/.Trash/${currentUser()}/Current/data/d/f`]: "1" });
  });

  test("-rm stops where only a Java class knows whether there is a trash", async () => {
    const { run, tree } = disk({ f: "1" });
    for (const minutes of [0, 1]) {
      expect(
        await run(`fs.trash.interval=${minutes} fs.trash.classname=com.example.Policy -rm @/f`),
      ).toMatchObject(refused("com.example.Policy"));
    }
    expect(await tree()).toEqual({ f: "1" });
  });
});

test("-touchz leaves a file that another writer has open", async () => {
  const { run, at, tree } = disk();
  const writer = fs.openSync(at("open"), "w");
  expect(await run("-touchz @/open")).toMatchObject(done);
  fs.writeSync(writer, "late");
  fs.closeSync(writer);
  expect(await tree()).toEqual({ open: "late" });
});

test("-find, -touch and the old names of verbs", async () => {
  const { run, at } = disk({ "lib/a/log-1.jar": "", "lib/LOG-2.jar": "", "lib/other": "" });
  expect((await run("-find @/lib -iname log-*.jar -print0")).stdout).toBe(
    `${at("lib/LOG-2.jar")}\0${at("lib/a/log-1.jar")}\0`,
  );
  expect((await run("-touch -t 20200230:000000 @/new")).status).toBe(255);
  expect(await run("-touch -m -t 20200229:010203 @/new")).toMatchObject(done);
  expect(fs.statSync(at("new")).mtime).toEqual(new Date(2020, 1, 29, 1, 2, 3));
  expect(await run("-rmr @/lib")).toMatchObject({
    status: 0,
    stderr: "rmr: DEPRECATED: Please use '-rm -r' instead.\n",
  });
  expect(fs.readdirSync(at(""))).toEqual(["new"]);
});
