import { expect, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { qualify } from "../../src/fs/qualify.js";

test.each([
  [{}, "alice", "hdfs://ns1/user/alice/in"],
  [{}, "alice@CORP.EXAMPLE", "hdfs://ns1/user/alice/in"],
  [{ "dfs.user.home.dir.prefix": "/home/" }, "alice", "hdfs://ns1/home/alice/in"],
  [{ "mapreduce.job.working.dir": "/w" }, "alice", "hdfs://ns1/w/in"],
  [{ "mapreduce.job.working.dir": "hdfs://ns2/w" }, "alice", "hdfs://ns2/w/in"],
])("with %j, a relative path of %s is %s", (settings, user, expected) => {
  const conf = new Configuration({ env: { HADOOP_USER_NAME: user } }).set("fs.defaultFS", "hdfs://ns1");
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  expect(`${qualify("in", conf)}`).toBe(expected);
});
