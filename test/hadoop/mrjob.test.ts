import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { CLI, scratch } from "../support/cli.js";
import { clusterConfDir } from "./support/cluster.js";
import { cached, tool } from "./support/java.js";
import { workspace } from "./support/yarn.js";

const here = (name: string) => fileURLToPath(new URL(`mrjob/${name}`, import.meta.url));
const packages = cached("mrjob", [here("requirements.txt")], (directory) =>
  tool("python3", ["-m", "pip", "install", "-q", "--target", directory, "-r", here("requirements.txt")]),
);
const space = await workspace();

/** Runs the job with `-r hadoop`, on the runner that a site file names. */
function mrjob(runner: "local" | "yarn", text: string) {
  const mapredSite = readFileSync(join(clusterConfDir(), "mapred-site.xml"), "utf8");
  const sites = ["core", "hdfs", "yarn"].map((name) => `${name}-site.xml`);
  const cwd = scratch({
    ...Object.fromEntries(sites.map((name) => [`conf/${name}`, readFileSync(join(clusterConfDir(), name))])),
    "conf/mapred-site.xml": mapredSite.replace("<value>yarn</value>", `<value>${runner}</value>`),
    "bin/splitwright": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    "words.txt": text,
  });
  chmodSync(join(cwd, "bin/splitwright"), 0o755);
  const options = ["--hadoop-bin", "splitwright", "--hadoop-streaming-jar", "hadoop-streaming.jar"];
  const places = ["--no-conf", "--hadoop-tmp-dir", space.path(runner), "--cmdenv", `PYTHONPATH=${packages}`];
  return spawnSync(
    "python3",
    [here("commonest_words.py"), "-r", "hadoop", ...options, ...places, "words.txt"],
    {
      cwd,
      encoding: "utf8",
      env: {
        ...process.env,
        PATH: `${cwd}/bin:${process.env.PATH}`,
        PYTHONPATH: packages,
        PYTHONDONTWRITEBYTECODE: "1",
        HADOOP_CONF_DIR: join(cwd, "conf"),
      },
    },
  );
}

test.each(["local", "yarn"] as const)("mrjob runs two steps and reads their counters: %s", async (runner) => {
  const { status, stdout, stderr } = mrjob(runner, "to be or not to be\nto ask\n");
  expect({ status, stdout }, stderr).toEqual({
    status: 0,
    stdout: '1\t["ask", "not", "or"]\n2\t["be"]\n3\t["to"]\n',
  });
  expect(stderr).toContain("Using Hadoop version 3.4.2");
  expect(stderr).toMatch(
    runner === "yarn" ? /Submitted application application_\d+/ : /Running job: job_local/,
  );
  expect(stderr).toContain("map 100% reduce 100%");
  // mrjob leaves our lines of counters out of its log, and prints what it has parsed of them.
  const [first, second] = stderr.split("Running step 2 of 2");
  expect(first).toMatch(/^\twords\n\t\tcombined=[56]\n\t\tseen=8$/m);
  expect(first).toMatch(/^\tMap-Reduce Framework\n(?:\t\t.*\n)*\t\tCombine input records=8$/m);
  expect(second).toMatch(/^\twords\n\t\tgroups=3$/m);
  expect(await space.read(runner)).toEqual({});
});

test("mrjob shows why a step failed", () => {
  const { status, stderr } = mrjob("local", "some poison\n");
  expect(status).toBe(1);
  expect(stderr).toMatch(/ValueError: cannot count poison.*Step 1 of 2 failed/s);
});
