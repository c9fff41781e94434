import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../support/errors.js";
import { printable } from "../../support/format.js";
import type { Path } from "../path.js";
import { defaultFileSystem } from "../qualify.js";

export type Protocol = "rpc" | "http" | "https";

export interface Address {
  readonly host: string;
  readonly port: number;
  /** Both, as messages and URLs spell them. */
  readonly name: string;
}

const DEFAULT_PORTS: Record<Protocol, number> = { rpc: 8020, http: 9870, https: 9871 };
const WILDCARD = "0.0.0.0";

/** The NameNodes behind a root's authority: the members of a name service, or the one host that it names. */
export function nameNodeAddresses(root: Path, protocol: Protocol, conf: Configuration): Address[] {
  const members = keySuffixes(root.authority, conf);
  if (members.length > 0) return members.map((suffix) => memberAddress(suffix, protocol, conf));
  if (root.authority === "") {
    throw new SplitwrightError("BAD_PATH", `${root.scheme}:/// names no NameNode.`, {
      cure: `Write ${root.scheme}://host:port/path, or set fs.defaultFS or HADOOP_CONF_DIR.`,
    });
  }
  const isRpcRoot = root.scheme.toLowerCase() === "hdfs";
  const given = parseAddress(root.authority, isRpcRoot ? "rpc" : protocol, "the path");
  return [isRpcRoot && protocol !== "rpc" ? webAddressOf(given, protocol, conf) : given];
}

/** What follows `dfs.namenode.rpc-address` for each NameNode of a name service; nothing for a mere host. */
function keySuffixes(service: string, conf: Configuration): string[] {
  const ids = conf.getTrimmedStrings(`dfs.ha.namenodes.${service}`);
  if (ids.length > 0) return ids.map((id) => `.${service}.${id}`);
  return conf.getTrimmed(`dfs.namenode.rpc-address.${service}`) ? [`.${service}`] : [];
}

function configured(suffix: string, protocol: Protocol, conf: Configuration): Address | undefined {
  const key = `dfs.namenode.${protocol}-address${suffix}`;
  const text = conf.getTrimmed(key);
  return text ? parseAddress(text, protocol, key) : undefined;
}

function memberAddress(suffix: string, protocol: Protocol, conf: Configuration): Address {
  const own = configured(suffix, protocol, conf);
  if (own !== undefined && own.host !== WILDCARD) return own;
  const rpc = configured(suffix, "rpc", conf);
  if (rpc !== undefined) return addressOf(rpc.host, own?.port ?? DEFAULT_PORTS[protocol]);
  throw new SplitwrightError(
    "BAD_CONF_VALUE",
    `dfs.namenode.${protocol}-address${suffix} is not set, although dfs.ha.namenodes lists that NameNode.`,
    { cure: "Use the cluster's whole hdfs-site.xml." },
  );
}

/** Site files may describe another cluster than the path does, and writes must never go there. */
function webAddressOf(rpc: Address, protocol: Protocol, conf: Configuration): Address {
  const members = conf.getTrimmedStrings("dfs.nameservices").flatMap((service) => keySuffixes(service, conf));
  const member = [...members, ""].find((suffix) => configured(suffix, "rpc", conf)?.name === rpc.name);
  if (member !== undefined) return memberAddress(member, protocol, conf);
  const web = configured("", protocol, conf);
  const home = defaultFileSystem(conf);
  const isHome = home.scheme !== "hdfs" || [rpc.name, rpc.host].includes(home.authority);
  if (web === undefined || !isHome) return addressOf(rpc.host, DEFAULT_PORTS[protocol]);
  return web.host === WILDCARD ? addressOf(rpc.host, web.port) : web;
}

function parseAddress(text: string, protocol: Protocol, source: string): Address {
  const match = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?$/i.exec(text);
  const port = Number(match?.[3] ?? DEFAULT_PORTS[protocol]);
  if (match !== null && port > 0 && port < 65536 && URL.canParse(`http://${text}`)) {
    return addressOf(match[1] ?? match[2], port);
  }
  const shown = printable(text.replace(/.*@/s, "…@"));
  throw new SplitwrightError("BAD_ADDRESS", `"${shown}" in ${source} is no NameNode address.`, {
    cure: "Write host:port.",
  });
}

function addressOf(host: string, port: number): Address {
  return { host, port, name: `${host.includes(":") ? `[${host}]` : host}:${port}` };
}
