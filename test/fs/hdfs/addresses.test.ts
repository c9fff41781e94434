import { expect, it } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { nameNodeAddresses, type AddressProtocol } from "../../../src/fs/hdfs/addresses.js";
import { Path } from "../../../src/core/fs/path.js";
import { scratch } from "../../support/cli.js";

const HA = {
  "fs.defaultFS": "hdfs://ns",
  "dfs.nameservices": "ns, single",
  "dfs.ha.namenodes.ns": "a, b",
  "dfs.namenode.rpc-address.ns.a": "one:9000",
  "dfs.namenode.rpc-address.ns.b": "two",
  "dfs.namenode.http-address.ns.a": "0.0.0.0:50070",
  "dfs.namenode.rpc-address.single": "three:1",
};
const PLAIN = { "fs.defaultFS": "hdfs://nn:9000", "dfs.namenode.http-address": "web:50070" };

function resolve(root: string, protocol: AddressProtocol, settings: Record<string, string> = {}) {
  const conf = new Configuration({ confDir: "" });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return nameNodeAddresses(new Path(root), protocol, conf)
    .map(({ name }) => name)
    .join();
}

it.each([
  ["hdfs://nn", "rpc", {}, "nn:8020"],
  ["hdfs://[::1]:9000", "rpc", {}, "[::1]:9000"],
  ["webhdfs://nn", "http", {}, "nn:9870"],
  ["swebhdfs://nn", "https", {}, "nn:9871"],
  ["webhdfs://gateway:14000", "http", PLAIN, "gateway:14000"],
  ["hdfs://ns", "rpc", HA, "one:9000,two:8020"],
  ["webhdfs://ns", "http", HA, "one:50070,two:9870"],
  ["hdfs://single", "rpc", HA, "three:1"],
  ["hdfs://one:9000", "http", HA, "one:50070"],
  ["hdfs://nn:9000", "http", PLAIN, "web:50070"],
  ["hdfs://nn:9000", "http", { "dfs.namenode.http-address": "0.0.0.0:1" }, "nn:1"],
  ["hdfs://another-cluster:9000", "http", PLAIN, "another-cluster:9870"],
  ["hdfs://ns:8020", "rpc", HA, "one:9000,two:8020"],
  ["hdfs://ns:9000", "rpc", HA, "ns:9000"],
  ["hdfs://router:8888", "http", {}, "router:50071"],
  ["hdfs://ns", "https", { ...HA, "dfs.namenode.rpc-address.ns.b": "two:8888" }, "one:9871,two:50072"],
] as const)("%s over %s", (root, protocol, settings, expected) => {
  expect(resolve(root, protocol, settings)).toBe(expected);
});

it.each([
  ["hdfs://home:8020", {}, {}, "web:50070"],
  ["hdfs://other:8020", {}, {}, "other:9870"],
  ["hdfs://other:8020", {}, { "fs.defaultFS": "hdfs://other:8020" }, "other:9870"],
  ["hdfs://other:8020", {}, { "fs.defaultFS": "file:///" }, "other:9870"],
  ["hdfs://other:8020", { "fs.defaultFS": "s3a://b" }, {}, "other:9870"],
  ["hdfs://home:9000", { "dfs.namenode.rpc-address": "home:8020" }, {}, "home:9870"],
  ["hdfs://home:8888", { "fs.defaultFS": "hdfs://home:8888" }, {}, "home:50071"],
])(
  "gives %s the site's web address only if that is its own: %o, then %o",
  (root, site, overrides, expected) => {
    const file = new Configuration({ loadDefaults: false });
    const settings = {
      "fs.defaultFS": "hdfs://home:8020",
      "dfs.namenode.http-address": "web:50070",
      ...site,
    };
    for (const [key, value] of Object.entries(settings)) file.set(key, value);
    const conf = new Configuration({
      confDir: scratch({ "hdfs-site.xml": file.toXml().replace(/<source>.*?<\/source>/g, "") }),
    });
    for (const [key, value] of Object.entries(overrides)) conf.set(key, value);
    expect(nameNodeAddresses(new Path(root), "http", conf)[0].name).toBe(expected);
  },
);

it.each([
  ["hdfs:///", {}, /names no NameNode/],
  ["hdfs://nn:99999", {}, /"nn:99999" in the path/],
  ["hdfs://me:secret@nn", {}, /^"…@nn"/],
  ["hdfs://ns", { "dfs.ha.namenodes.ns": "a" }, /dfs.namenode.rpc-address.ns.a is not set/],
  ["hdfs://ns", { ...HA, "dfs.namenode.rpc-address.ns.b": "two 8020" }, /in dfs.namenode.rpc-address.ns.b/],
])("refuses %s", (root, settings, message) => {
  expect(() => resolve(root, "rpc", settings)).toThrow(message);
});
