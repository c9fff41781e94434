import type { Configuration } from "../../config/configuration.js";
import { addressOf, type Address } from "../../remote/address.js";
import { SplitwrightError } from "../../core/support/errors.js";

const RESOURCE_MANAGER = "yarn.resourcemanager";
const WILDCARD = "0.0.0.0";

/** The web address of each ResourceManager, in the order in which to try them. */
export function resourceManagerUrls(conf: Configuration): URL[] {
  const secure = isSecure(conf, "yarn.http.policy");
  return idSuffixes(conf).map((suffix) =>
    webUrl(conf, secure, secure ? 8090 : 8088, [
      `${RESOURCE_MANAGER}.webapp${secure ? ".https" : ""}.address${suffix}`,
      `${RESOURCE_MANAGER}.hostname${suffix}`,
      `${RESOURCE_MANAGER}.address${suffix}`,
    ]),
  );
}

/** The RPC address of each, in the same order. */
export function resourceManagerAddresses(conf: Configuration): Address[] {
  return idSuffixes(conf).map((suffix) => {
    const keys = ["address", "hostname", "webapp.address"].map(
      (name) => `${RESOURCE_MANAGER}.${name}${suffix}`,
    );
    const { hostname, port } = webUrl(conf, false, 8032, keys);
    return addressOf(hostname.replace(/^\[|\]$/g, ""), Number(port || 80));
  });
}

/** What follows the keys of each ResourceManager, such as ".rm1". */
function idSuffixes(conf: Configuration): string[] {
  const ids = conf.getBoolean(`${RESOURCE_MANAGER}.ha.enabled`, false)
    ? conf.getTrimmedStrings(`${RESOURCE_MANAGER}.ha.rm-ids`)
    : [];
  return ids.length > 0 ? ids.map((id) => `.${id}`) : [""];
}

export function historyServerUrl(conf: Configuration): URL {
  const secure = isSecure(conf, "mapreduce.jobhistory.http.policy");
  const keys = [
    `mapreduce.jobhistory.webapp${secure ? ".https" : ""}.address`,
    "mapreduce.jobhistory.address",
  ];
  return webUrl(conf, secure, secure ? 19890 : 19888, keys, resourceManagerUrls(conf)[0].hostname);
}

/** Undefined where the ResourceManager itself is the proxy to running jobs. */
export function webProxyUrl(conf: Configuration): URL | undefined {
  const key = "yarn.web-proxy.address";
  return conf.getTrimmed(key) ? webUrl(conf, isSecure(conf, "yarn.http.policy"), 9099, [key]) : undefined;
}

/** `address` is a NodeManager's host and port, as the cluster reports them. */
export function nodeUrl(conf: Configuration, address: string): URL | undefined {
  return parseAddress(address, isSecure(conf, "yarn.http.policy"));
}

function isSecure(conf: Configuration, policyKey: string): boolean {
  return conf.getTrimmed(policyKey, "").toUpperCase() === "HTTPS_ONLY";
}

/** The first key gives the port. Site files often bind it to every interface, so later keys can give the host. */
function webUrl(conf: Configuration, secure: boolean, port: number, keys: string[], host = "localhost"): URL {
  const urls = keys.map((key) => {
    const text = conf.getTrimmed(key) || WILDCARD;
    const url = parseAddress(text, secure);
    if (url !== undefined) return { host: url.hostname, port: /:(\d+)\/?$/.exec(text)?.[1] };
    throw new SplitwrightError("BAD_ADDRESS", `${conf.describe(key)} is no address.`, {
      cure: "Write host:port.",
    });
  });
  const named = urls.find((url) => url.host !== WILDCARD);
  return parseAddress(`${named?.host ?? host}:${urls[0].port ?? port}`, secure) as URL;
}

function parseAddress(text: string, secure: boolean): URL | undefined {
  const scheme = secure ? "https://" : "http://";
  const address = text.startsWith(scheme) ? text.slice(scheme.length) : text;
  const isAddress =
    /^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?\/?$/i.test(address) && URL.canParse(scheme + address);
  return isAddress ? new URL(scheme + address) : undefined;
}
