import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { LIGHT_JVM } from "./java.js";

const PASSWORD = "throwaway";

/** The PEM file by which a client trusts the certificate that was made in `directory`. */
export const authorityIn = (directory: string) => join(directory, "ca.pem");

/** Makes a certificate for localhost and the DataNodes' addresses. Gives the site files that name it. */
export function makeCertificate(directory: string): Record<string, Record<string, string>> {
  const keys = join(directory, "keys.p12");
  const store = ["-keystore", keys, "-storepass", PASSWORD, "-alias", "cluster"];
  const keytool = (...args: string[]) =>
    execFileSync("keytool", [...LIGHT_JVM.map((flag) => `-J${flag}`), ...args, ...store], { stdio: "pipe" });
  const addresses = [1, 11, 12, 13, 14, 15].map((last) => `ip:127.0.0.${last}`);
  keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost", "-ext", `SAN=dns:localhost,${addresses}`);
  keytool("-exportcert", "-rfc", "-file", authorityIn(directory));
  return {
    "ssl-server.xml": { "ssl.server.keystore.location": keys, "ssl.server.keystore.password": PASSWORD },
    "ssl-client.xml": { "ssl.client.truststore.location": keys, "ssl.client.truststore.password": PASSWORD },
  };
}
