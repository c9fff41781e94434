import { expect, it } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { credentialsOf, shortUserName } from "../../src/security/credentials.js";
import { checkedServerPrincipal, shortNameOf } from "../../src/security/principals.js";
import { protectionsOf } from "../../src/security/sasl.js";
import { failure } from "../support/failure.js";
import { RULE_CASES } from "./rule-cases.js";

function configured(settings: Record<string, string> = {}, env: Record<string, string> = {}) {
  const conf = new Configuration({ confDir: "", env });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

it.each(RULE_CASES)(
  "$rules turns $principal into $name",
  ({ rules, mechanism = "hadoop", principal, name }) => {
    const conf = configured({
      "hadoop.security.auth_to_local": rules,
      "hadoop.security.auth_to_local.mechanism": mechanism,
    });
    const shorten = () => shortNameOf(principal, conf, () => "SPLITWRIGHT.TEST");
    if (name === undefined) expect(shorten).toThrow(/hadoop\.security\.auth_to_local/);
    else expect(shorten()).toBe(name);
  },
);

it.each([
  [{ HADOOP_USER_NAME: "alice@CORP.EXAMPLE" }, "alice"],
  [{ HADOOP_USER_NAME: "etl/edge1@CORP.EXAMPLE" }, "etl"],
  [{ HADOOP_USER_NAME: "12345" }, "12345"],
  [{ HADOOP_USER_NAME: "gateway", HADOOP_PROXY_USER: "bob" }, "bob"],
])("without Kerberos, %o is %s", (env, name) => {
  expect([shortUserName(configured({}, env)), credentialsOf(configured({}, env)).user]).toEqual([name, name]);
});

it("refuses a method or a protection that Hadoop does not have", () => {
  expect(() => credentialsOf(configured({ "hadoop.security.authentication": "ldap" }))).toThrow(
    /simple or kerberos/,
  );
  expect(() => protectionsOf(configured({ "hadoop.rpc.protection": "auth-conf" }))).toThrow(/privacy/);
  expect(protectionsOf(configured({ "hadoop.rpc.protection": " PRIVACY, integrity" }))).toEqual([
    "privacy",
    "integrity",
  ]);
});

const check = (claimed: string, settings: Record<string, string>) =>
  checkedServerPrincipal(
    { server: { host: "localhost", name: "localhost:8020" }, claimed, keys: ["principal", "principal.ns"] },
    configured(settings),
    () => "HOME",
  );

it.each([
  ["nn/localhost", { principal: "nn/_HOST@THEIRS" }, "nn/localhost@THEIRS"],
  ["nn/vip", { principal: "nn/_HOST@A", "principal.ns": "nn/vip@B" }, "nn/vip@B"],
  ["nn/localhost", {}, "nn/localhost@HOME"],
  ["any/where", { principal: "nn/_HOST@A", "principal.pattern": "*" }, "any/where@HOME"],
])("trusts a server that calls itself %s under %o", async (claimed, settings, principal) => {
  expect(await check(claimed, settings)).toBe(principal);
});

it.each([
  ["mallory/localhost", { principal: "nn/_HOST@A" }],
  ["nn/elsewhere", { principal: "nn/_HOST@A" }],
  ["nn/elsewhere", {}],
  ["nn/localhost", { principal: "nn/_HOST@A", "principal.pattern": "nn/.*" }],
])("refuses a server that calls itself %s under %o", async (claimed, settings) => {
  await expect(check(claimed, settings)).rejects.toMatchObject(failure("WRONG_SERVER_PRINCIPAL", claimed));
});
