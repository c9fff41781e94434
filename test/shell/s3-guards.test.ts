import { expect, onTestFinished, test } from "vitest";
import { startKeyServer } from "../s3/support/key-server.js";
import { confWith } from "../support/layouts.js";
import { shell } from "../support/shell.js";

test("-rmdir of a directory leaves the object that has its name", async () => {
  const { keys, port, close } = await startKeyServer(["in/a", "in/a/x"]);
  onTestFinished(close);
  const conf = confWith({
    "fs.s3a.endpoint": `http://127.0.0.1:${port}`,
    "fs.s3a.path.style.access": "true",
    "fs.s3a.access.key": "fake",
    "fs.s3a.secret.key": "fake",
  });
  const { status, stderr } = await shell(["-rmdir", "s3a://bucket/in/*"], conf);
  expect(stderr).toContain("Directory is not empty");
  expect([status, [...keys]]).toEqual([1, ["in/a", "in/a/x"]]);
});
