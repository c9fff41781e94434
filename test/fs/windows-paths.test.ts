import { win32 } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { Path } from "../../src/core/fs/path.js";
import { localPath, qualify } from "../../src/fs/qualify.js";
import { getInputPaths, setInputPaths } from "../../src/plan/input-paths.js";
import { nativeName, withoutFileScheme } from "../../src/support/local-files.js";

const CWD = "C:\\Users\\me\\work [old]";

beforeEach(() => {
  vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  vi.spyOn(process, "cwd").mockReturnValue(CWD);
});
afterEach(() => void vi.restoreAllMocks());

test.each([
  ["D:\\data\\in.txt", "file:/D:/data/in.txt"],
  ["D:/data/in.txt", "file:/D:/data/in.txt"],
  ["d:\\", "file:/d:"],
  ["logs\\a b.txt", "file:/C:/Users/me/work [old]/logs/a b.txt"],
  ["..\\up", "file:/C:/Users/me/up"],
  ["\\\\server\\share\\in", "file:/UNC/server/share/in"],
])("%s is %s, and leads back to the same file", (typed, spelled) => {
  for (const path of [qualify(typed, new Configuration()), localPath(typed)]) {
    expect(`${path}`).toBe(spelled);
    expect(win32.resolve(nativeName(path.pathname))).toBe(win32.resolve(CWD, typed));
  }
});

test("a drive letter is local whatever the default file system, and other stores keep their backslashes", () => {
  const conf = new Configuration().set("fs.defaultFS", "hdfs://nn");
  expect(`${qualify("D:\\data", conf)}`).toBe("file:/D:/data");
  expect(`${qualify("/data", conf)}`).toBe("hdfs://nn/data");
  expect(new Path("hdfs://nn/a\\[1]").pathname).toBe("/a\\[1]");
});

test("a list of inputs keeps its globs, and the working directory's name is none", () => {
  const conf = new Configuration();
  setInputPaths(conf, "D:\\logs\\*.gz,in\\{a,b}");
  expect(getInputPaths(conf).map(String)).toEqual([
    "file:/D:/logs/*.gz",
    "file:/C:/Users/me/work \\[old\\]/in/{a,b}",
  ]);
});

test("a file URI names the file", () => {
  expect(withoutFileScheme("file:///D:/conf/job.xml")).toBe("D:\\conf\\job.xml");
});
