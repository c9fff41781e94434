import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./site-files.js";

export const REALM = "SPLITWRIGHT.TEST";
/** `gateway` may act for `bob`. */
const USERS = ["alice", "bob", "gateway"];
const SERVICES = ["hdfs", "yarn", "mapred", "HTTP"].map((name) => `${name}/localhost`);

const PROGRAMS = ["kdb5_util", "kadmin.local", "krb5kdc", "kinit"];
const PATH = `${process.env.PATH}:/usr/sbin`;

/** The variables by which a process finds a realm and its own ticket there. */
export type KerberosEnv = { KRB5_CONFIG: string; KRB5CCNAME: string };

/** A realm whose KDC is at a loopback port. Nothing is looked up in DNS. */
export function krb5Conf(port: number, defaults: string[] = []): string {
  const off = ["dns_lookup_kdc", "dns_lookup_realm", "dns_uri_lookup", "dns_canonicalize_hostname", "rdns"];
  return [
    "[libdefaults]",
    `default_realm = ${REALM}`,
    ...off.map((name) => `${name} = false`),
    'qualify_shortname = ""',
    "udp_preference_limit = 1",
    ...defaults,
    "[realms]",
    `${REALM} = {\nkdc = 127.0.0.1:${port}\n}\n`,
  ].join("\n");
}

/** MIT's KDC, with its files in `directory`. */
export class Kdc {
  readonly config: string;
  /** Holds the keys of all the daemons. */
  readonly serviceKeytab: string;

  constructor(private readonly directory: string) {
    this.config = join(directory, "krb5.conf");
    this.serviceKeytab = this.keytabOf("services");
  }

  keytabOf(user: string): string {
    return join(this.directory, `${user}.keytab`);
  }

  /** Makes the realm and serves it. Gives the function that stops it. */
  async start(): Promise<() => Promise<unknown>> {
    requirePrograms();
    const { directory } = this;
    const port = await freePort();
    fs.mkdirSync(directory);
    fs.writeFileSync(this.config, krb5Conf(port));
    const profile = [
      `[kdcdefaults]\nkdc_listen = 127.0.0.1:${port}\nkdc_tcp_listen = 127.0.0.1:${port}`,
      `[realms]\n${REALM} = {\ndatabase_name = ${directory}/principals\nkey_stash_file = ${directory}/stash\n}`,
      `[logging]\ndefault = FILE:${directory}/kdc.log\n`,
    ];
    fs.writeFileSync(join(directory, "kdc.conf"), profile.join("\n"));
    this.run("kdb5_util", ["create", "-s", "-P", "throwaway"]);
    this.administer([
      ...[...USERS, ...SERVICES].map((name) => `addprinc -randkey ${name}`),
      ...USERS.map((name) => `ktadd -k ${this.keytabOf(name)} ${name}`),
      `ktadd -k ${this.serviceKeytab} ${SERVICES.join(" ")}`,
    ]);

    // The shell ends the KDC when our end of the pipe closes, however this process ends.
    const child = spawn("sh", ["-c", "krb5kdc -n & read _; kill $!; wait"], {
      env: this.environment(),
      stdio: ["pipe", "ignore", "ignore"],
    });
    const ended = once(child, "close");
    const stop = () => (child.stdin.destroy(), ended);
    for (let tries = 1; ; tries++, await sleep(100)) {
      try {
        this.kinit("alice");
        return stop;
      } catch (error) {
        if (tries === 50) throw (await stop(), error);
      }
    }
  }

  /** Logs a user in, to a ticket cache named `cache`. `flags` are kinit's. */
  kinit(user: string, cache: string = user, flags: string[] = []): KerberosEnv {
    const env = this.withCache(cache);
    this.run("kinit", [...flags, "-c", env.KRB5CCNAME, "-k", "-t", this.keytabOf(user), user]);
    return env;
  }

  withCache(name: string): KerberosEnv {
    return { KRB5_CONFIG: this.config, KRB5CCNAME: `FILE:${join(this.directory, `${name}.cache`)}` };
  }

  /** Runs lines of kadmin. */
  administer(lines: string[]): void {
    this.run("kadmin.local", [], lines.join("\n"));
  }

  private run(program: string, args: string[], input: string = ""): void {
    execFileSync(program, args, { env: this.environment(), input, stdio: "pipe" });
  }

  private environment(): NodeJS.ProcessEnv {
    return { PATH, KRB5_CONFIG: this.config, KRB5_KDC_PROFILE: join(this.directory, "kdc.conf") };
  }
}

function requirePrograms(): void {
  const isThere = (name: string) => PATH.split(":").some((folder) => fs.existsSync(join(folder, name)));
  const missing = PROGRAMS.filter((name) => !isThere(name));
  if (missing.length === 0) return;
  throw new Error(
    `the secure cluster needs MIT Kerberos, and this machine lacks ${missing.join(", ")}. ` +
      "Install krb5-kdc, krb5-admin-server and krb5-user (Debian, Ubuntu), or krb5-server and krb5-workstation (Red Hat).",
  );
}
