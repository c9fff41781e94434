import { homedir } from "node:os";
import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { shortUserName } from "../security/credentials.js";
import { accountName } from "../support/account.js";
import { pathnameOf } from "../support/local-files.js";
import { Path } from "../core/fs/path.js";

/** The user's name where no configuration is at hand. A cluster knows the user by `shortUserName`. */
export function currentUser(): string {
  return process.env.HADOOP_USER_NAME || accountName();
}

export function defaultFileSystem(conf: Configuration): Path {
  const text = conf.getTrimmed(Key.defaultFileSystem) || "local";
  if (text === "local") return new Path("file:/");
  // Hadoop still reads a bare "host:port" as HDFS.
  return new Path(text.includes("/") ? text : `hdfs://${text}`).withPathname("/");
}

/** True of viewfs, and of a scheme whose `fs.SCHEME.impl` puts a mount table in front of it. */
export function takesMountTable(scheme: string, conf: Configuration): boolean {
  const implementation = conf.getTrimmed(`fs.${scheme}.impl`, "");
  return (
    scheme === "viewfs" || /\.(ViewDistributedFileSystem|ViewFileSystemOverloadScheme)$/.test(implementation)
  );
}

/** The user's home on the store that holds a qualified path. */
export function homeDirectory(on: Path, conf: Configuration): Path {
  const scheme = on.scheme.toLowerCase();
  if (scheme === "file") return localPath(homedir());
  const name =
    on.authority.replace(/:\d+$/, "") || conf.get("fs.viewfs.mounttable.default.name.key", "default");
  const table = `fs.viewfs.mounttable.${name}.`;
  const isMounted = takesMountTable(scheme, conf) && [...conf].some(([key]) => key.startsWith(table));
  const key = isMounted ? `${table}homedir` : scheme === "hdfs" ? "dfs.user.home.dir.prefix" : undefined;
  const prefix = (key && conf.getTrimmed(key)) || "/user";
  return on.withPathname(new Path(`/./${prefix}/${shortUserName(conf)}`).pathname);
}

/** Fills in the scheme, authority and working directory that a path leaves out, as Hadoop does. */
export function qualify(path: Path | string, conf: Configuration): Path {
  const given = new Path(path);
  const fallback = defaultFileSystem(conf);
  const scheme = given.scheme || fallback.scheme;
  const authority = given.authority || (scheme === fallback.scheme ? fallback.authority : "");
  const placed = new Path({ scheme, authority, pathname: given.pathname });
  if (given.isAbsolute) return placed;
  const named = conf.getTrimmed(Key.workingDirectory);
  const base = named && new Path(named).isAbsolute ? qualify(named, conf) : undefined;
  const directory = base ?? (scheme === "file" ? localPath(".") : homeDirectory(placed, conf));
  return directory.withPathname(new Path(`/./${directory.pathname}/${given.pathname}`).pathname);
}

/** A path on this machine, whatever `fs.defaultFS` says. */
export function localPath(file: string): Path {
  return new Path(`file://${pathnameOf(file)}`);
}
