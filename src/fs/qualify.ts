import type { Configuration } from "../config/configuration.js";
import { accountName } from "../support/account.js";
import { Path } from "./path.js";

/** The user that a cluster with simple authentication takes us for. */
export function currentUser(): string {
  return process.env.HADOOP_USER_NAME || accountName();
}

export function defaultFileSystem(conf: Configuration): Path {
  const text = conf.getTrimmed("fs.defaultFS") || "local";
  if (text === "local") return new Path("file:/");
  // Hadoop still reads a bare "host:port" as HDFS.
  return new Path(text.includes("/") ? text : `hdfs://${text}`).withPathname("/");
}

/** Fills in the scheme, authority and working directory that a path leaves out, as Hadoop does. */
export function qualify(path: Path | string, conf: Configuration): Path {
  const given = new Path(path);
  const fallback = defaultFileSystem(conf);
  const scheme = given.scheme || fallback.scheme;
  const authority = given.authority || (scheme === fallback.scheme ? fallback.authority : "");
  if (given.isAbsolute) return new Path({ scheme, authority, pathname: given.pathname });
  const home = scheme === "file" ? process.cwd() : `/user/${currentUser()}`;
  const base = new Path(conf.getTrimmed("mapreduce.job.working.dir") || home).pathname;
  return new Path({
    scheme,
    authority,
    pathname: new Path(`${base === "/" ? "" : base}/${given.pathname}`).pathname,
  });
}

/** A path on this machine, whatever `fs.defaultFS` says. */
export function localPath(file: string): Path {
  const absolute = file.startsWith("/") ? file : `${process.cwd()}/${file}`;
  return new Path(`file://${absolute}`);
}
