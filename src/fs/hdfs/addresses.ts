import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { addressOf, tokenServiceOf, type Address } from "../../remote/address.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import type { Path } from "../../core/fs/path.js";
import { defaultFileSystem } from "../qualify.js";

export type AddressProtocol = "rpc" | "http" | "https";

type Ports = Record<AddressProtocol, number>;

const DEFAULT_PORTS: Ports = { rpc: 8020, http: 9870, https: 9871 };
const ROUTER_PORTS: Ports = { rpc: 8888, http: 50071, https: 50072 };
const WILDCARD = "0.0.0.0";

/** Whether a root's contents travel with TLS. */
export function webProtocolOf(root: Path, conf: Configuration): "http" | "https" {
  const scheme = root.scheme.toLowerCase();
  const policy = conf.getTrimmed("dfs.http.policy", "").toUpperCase();
  const offersTls = policy === "HTTPS_ONLY" || policy === "HTTP_AND_HTTPS";
  return scheme === "swebhdfs" || (scheme === "hdfs" && offersTls) ? "https" : "http";
}

/** The name service that a root's authority stands for; undefined for a mere host. */
export function nameServiceOf({ authority }: Path, conf: Configuration): string | undefined {
  if (keySuffixes(authority, conf).length > 0) return authority;
  // Hadoop lets a highly available one carry the default port.
  const name = authority.replace(`:${DEFAULT_PORTS.rpc}`, "");
  return conf.getTrimmed(`dfs.ha.namenodes.${name}`) ? name : undefined;
}

/** The NameNodes behind a root's authority: the members of a name service, or the one host that it names. */
export function nameNodeAddresses(root: Path, protocol: AddressProtocol, conf: Configuration): Address[] {
  const service = nameServiceOf(root, conf);
  if (service !== undefined)
    return keySuffixes(service, conf).map((suffix) => memberAddress(suffix, protocol, conf));
  if (root.authority === "") {
    throw new SplitwrightError("BAD_PATH", `${root.scheme}:/// names no NameNode.`, {
      cure: `Write ${root.scheme}://host:port/path, or set fs.defaultFS or HADOOP_CONF_DIR.`,
    });
  }
  const isRpcRoot = root.scheme.toLowerCase() === "hdfs";
  const given = parseAddress(root.authority, DEFAULT_PORTS[isRpcRoot ? "rpc" : protocol], "the path");
  return [isRpcRoot && protocol !== "rpc" ? webAddressOf(given, protocol, conf) : given];
}

/** The RPC and web addresses of the NameNodes behind a root, as far as they are known to be the same servers. */
export function everyAddressOf(root: Path, conf: Configuration): Address[] {
  const protocols = ["rpc", "http", "https"] as const;
  const service = nameServiceOf(root, conf);
  if (service !== undefined) {
    return keySuffixes(service, conf).flatMap((suffix) =>
      configured(suffix, "rpc", conf)
        ? protocols.map((protocol) => memberAddress(suffix, protocol, conf))
        : protocols.flatMap((protocol) => configured(suffix, protocol, conf) ?? []),
    );
  }
  if (root.scheme.toLowerCase() === "hdfs")
    return protocols.flatMap((protocol) => nameNodeAddresses(root, protocol, conf));

  const protocol = webProtocolOf(root, conf);
  const [web] = nameNodeAddresses(root, protocol, conf);
  const home = defaultFileSystem(conf);
  const candidates = [
    ...[...allKeySuffixes(conf), ""].flatMap((suffix) => configured(suffix, "rpc", conf) ?? []),
    ...(home.scheme === "hdfs" && home.authority ? nameNodeAddresses(home, "rpc", conf) : []),
    ...[DEFAULT_PORTS.rpc, routerPort("rpc", conf)].map((port) => addressOf(web.host, port)),
  ];
  return [web, ...candidates.filter((rpc) => webAddressOf(rpc, protocol, conf).name === web.name)];
}

/** How a delegation token for this root must name it, for the cluster's daemons to find the token. */
export async function tokenServiceFor(
  root: Path,
  servers: readonly Address[],
  conf: Configuration,
): Promise<string> {
  const service = nameServiceOf(root, conf);
  const isHighlyAvailable = service !== undefined && conf.getTrimmed(`dfs.ha.namenodes.${service}`);
  return isHighlyAvailable ? `ha-${root.scheme.toLowerCase()}:${service}` : tokenServiceOf(servers[0], conf);
}

/** What follows `dfs.namenode.rpc-address` for each NameNode of a name service; nothing for a mere host. */
export function keySuffixes(service: string, conf: Configuration): string[] {
  const ids = conf.getTrimmedStrings(`dfs.ha.namenodes.${service}`);
  if (ids.length > 0) return ids.map((id) => `.${service}.${id}`);
  return conf.getTrimmed(`dfs.namenode.rpc-address.${service}`) ? [`.${service}`] : [];
}

function allKeySuffixes(conf: Configuration): string[] {
  return conf.getTrimmedStrings("dfs.nameservices").flatMap((service) => keySuffixes(service, conf));
}

function configured(suffix: string, protocol: AddressProtocol, conf: Configuration): Address | undefined {
  return addressIn(`dfs.namenode.${protocol}-address${suffix}`, DEFAULT_PORTS[protocol], conf);
}

function memberAddress(suffix: string, protocol: AddressProtocol, conf: Configuration): Address {
  const own = configured(suffix, protocol, conf);
  if (own !== undefined && own.host !== WILDCARD) return own;
  const rpc = configured(suffix, "rpc", conf);
  if (rpc !== undefined) return addressOf(rpc.host, own?.port ?? usualPort(rpc, protocol, conf));
  throw new SplitwrightError(
    "BAD_CONF_VALUE",
    `dfs.namenode.${protocol}-address${suffix} is not set, although dfs.ha.namenodes lists that NameNode.`,
    { cure: "Use the cluster's whole hdfs-site.xml." },
  );
}

/** The web address of the server at `rpc`. Site files may describe another cluster than the path does. */
function webAddressOf(rpc: Address, protocol: AddressProtocol, conf: Configuration): Address {
  const member = [...allKeySuffixes(conf), ""].find(
    (suffix) => configured(suffix, "rpc", conf)?.name === rpc.name,
  );
  if (member !== undefined) return memberAddress(member, protocol, conf);
  const web = configured("", protocol, conf);
  if (web === undefined || !belongsTo(web, rpc, protocol, conf)) {
    return addressOf(rpc.host, usualPort(rpc, protocol, conf));
  }
  return web.host === WILDCARD ? addressOf(rpc.host, web.port) : web;
}

/** Whether the address in `dfs.namenode.http-address`, which names no NameNode, is that of the one at `rpc`. */
function belongsTo(web: Address, rpc: Address, protocol: AddressProtocol, conf: Configuration): boolean {
  const isOverridden = (key: string): boolean =>
    /programmatically|command line/.test(`${conf.getPropertySources(key)}`);
  const home = defaultFileSystem(conf);
  const isHome = home.scheme === "hdfs" && [rpc.name, rpc.host].includes(home.authority);
  const isOnHost = web.host === rpc.host;
  if (isOverridden(`dfs.namenode.${protocol}-address`)) return isOnHost || isHome || home.scheme !== "hdfs";

  const owner = configured("", "rpc", conf);
  if (owner !== undefined && (owner.host !== WILDCARD || owner.port !== rpc.port)) return false;
  if (isRouter(rpc, conf)) return false;
  // The site files' own default file system says whose address it is. `--fs` does not.
  const homeIsKnown = home.scheme === "hdfs" && !isOverridden(Key.defaultFileSystem);
  return homeIsKnown ? isHome : isOnHost || web.host === WILDCARD;
}

function routerPort(protocol: AddressProtocol, conf: Configuration): number {
  const usual = ROUTER_PORTS[protocol];
  return addressIn(`dfs.federation.router.${protocol}-address`, usual, conf)?.port ?? usual;
}

/** To a client, only its port tells a Router from a NameNode. */
function isRouter(rpc: Address, conf: Configuration): boolean {
  return rpc.port === routerPort("rpc", conf);
}

function usualPort(rpc: Address, protocol: AddressProtocol, conf: Configuration): number {
  return isRouter(rpc, conf) ? routerPort(protocol, conf) : DEFAULT_PORTS[protocol];
}

function addressIn(key: string, defaultPort: number, conf: Configuration): Address | undefined {
  const text = conf.getTrimmed(key);
  return text ? parseAddress(text, defaultPort, key) : undefined;
}

function parseAddress(text: string, defaultPort: number, source: string): Address {
  const match = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?$/i.exec(text);
  const port = Number(match?.[3] ?? defaultPort);
  if (match !== null && port > 0 && port < 65536 && URL.canParse(`http://${text}`)) {
    return addressOf(match[1] ?? match[2], port);
  }
  const shown = printable(text.replace(/.*@/s, "…@"));
  throw new SplitwrightError("BAD_ADDRESS", `"${shown}" in ${source} is no NameNode address.`, {
    cure: "Write host:port.",
  });
}
