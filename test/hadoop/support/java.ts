import {
  execFileSync,
  spawn,
  type ChildProcessByStdio,
  type ChildProcessWithoutNullStreams,
} from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { basename, delimiter, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const project = fileURLToPath(new URL("..", import.meta.url));
const target = join(project, "target");

/** The Router and the KMS bring defaults of their own, which no other JVM is to see. */
const EXTRA_SERVERS = "servers";

/** Less compiling and collecting: right for short runs, wrong for benchmarks. */
export const LIGHT_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];

/** Fills a directory once for each content of `inputs`. Safe when several processes race. */
export function cached(name: string, inputs: string[], fill: (directory: string) => void): string {
  const hash = createHash("sha256");
  for (const input of inputs) hash.update(fs.readFileSync(input));
  const directory = join(target, `${name}-${hash.digest("hex").slice(0, 12)}`);
  if (fs.existsSync(directory)) return directory;
  fs.mkdirSync(target, { recursive: true });
  const draft = fs.mkdtempSync(join(target, "draft-"));
  try {
    fill(draft);
    fs.chmodSync(draft, 0o755);
    fs.renameSync(draft, directory);
  } catch (error) {
    fs.rmSync(draft, { recursive: true });
    if (!fs.existsSync(directory)) throw error;
  }
  return directory;
}

export function tool(command: string, args: string[], cwd: string = project): void {
  execFileSync(command, args, { cwd, stdio: ["ignore", 2, 2] });
}

/** Has Maven fetch the jars that a pom names, and lists them, also in `directory`'s classpath.txt. */
export function resolveJars(pom: string, directory: string, flags: string[] = []): string[] {
  const list = join(directory, "classpath.txt");
  const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
  tool("mvn", ["-B", "-q", "-f", pom, ...flags, goal, `-Dmdep.outputFile=${list}`]);
  return fs.readFileSync(list, "utf8").split(delimiter);
}

/**
 * Hadoop's jars, laid out as an installation has them. Tests jars stay out: they carry site files.
 * `release`, such as "2.7.7", gives that release's daemons and tools in place of the usual Hadoop.
 */
export function hadoopHome(release?: string): string {
  const pom = join(project, release ? "releases/pom.xml" : "pom.xml");
  return cached(release ? `hadoop-${release}` : "hadoop", [pom], (home) => {
    for (const jar of resolveJars(pom, home, release ? [`-Dhadoop.version=${release}`] : [])) {
      const name = basename(jar);
      if (/^hadoop-hdfs-.*-tests/.test(name)) tool("jar", ["-xf", jar, "webapps"], home);
      if (name.endsWith("-tests.jar")) continue;
      const folder = name.startsWith("hadoop-streaming")
        ? "tools/lib"
        : name.startsWith("hadoop-mapreduce")
          ? "mapreduce"
          : /^hadoop-(kms|hdfs-rbf|federation-balance)/.test(name)
            ? EXTRA_SERVERS
            : "common/lib";
      fs.mkdirSync(join(home, "share/hadoop", folder), { recursive: true });
      fs.symlinkSync(jar, join(home, "share/hadoop", folder, name));
    }
    // A Router's web server insists on this folder, and no jar has it.
    fs.mkdirSync(join(home, "webapps/router"), { recursive: true });
  });
}

function hadoopJars({ release, extraServers }: JavaOptions): string[] {
  return ["mapreduce", "common/lib", "tools/lib", ...(extraServers ? [EXTRA_SERVERS] : [])].map((folder) =>
    join(hadoopHome(release), "share/hadoop", folder, "*"),
  );
}

export function streamingJar(): string {
  const folder = join(hadoopHome(), "share/hadoop/tools/lib");
  return join(folder, fs.readdirSync(folder)[0]);
}

/** The directory of our compiled classes, rebuilt when a source has changed. */
export function classes(): string {
  const root = join(project, "src/main/java");
  const sources = fs
    .readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".java"))
    .sort()
    .map((name) => join(root, name));
  return cached("classes", [join(project, "pom.xml"), ...sources], (directory) => {
    const flags = [...LIGHT_JVM.map((flag) => `-J${flag}`), "-proc:none", "-encoding", "UTF-8"];
    tool("javac", [
      ...flags,
      "-cp",
      hadoopJars({ extraServers: true }).join(delimiter),
      "-d",
      directory,
      ...sources,
    ]);
  });
}

/** Packs those of our classes whose names start with `prefix`, such as "splitwright/WordCount". */
export function packJar(file: string, prefix: string, manifest: string = ""): string {
  const directory = classes();
  const entries = fs
    .readdirSync(directory, { recursive: true, encoding: "utf8" })
    .filter((name) => name.startsWith(prefix) && name.endsWith(".class"));
  fs.writeFileSync(`${file}.mf`, manifest);
  tool("jar", ["-cfm", file, `${file}.mf`, ...entries.flatMap((name) => ["-C", directory, name])]);
  fs.rmSync(`${file}.mf`);
  return file;
}

export interface JavaOptions {
  /** Goes first on the class path, as HADOOP_CONF_DIR does. */
  confDir?: string;
  /** Replaces LIGHT_JVM. */
  jvmFlags?: string[];
  env?: Record<string, string>;
  cwd?: string;
  /** Another Hadoop release to run on, such as "2.7.7". Our classes stay compiled against the usual one. */
  release?: string;
  /** Adds the jars of the Router and the KMS. */
  extraServers?: boolean;
}

/** The arguments of `java` that run a main class of ours or of Hadoop's. */
export function javaArguments(mainClass: string, args: string[], options: JavaOptions = {}): string[] {
  const classPath = [
    options.confDir ?? [],
    classes(),
    join(project, "src/main/resources"),
    hadoopJars(options),
    hadoopHome(options.release),
  ];
  return [
    ...(options.jvmFlags ?? LIGHT_JVM),
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "-Djava.net.preferIPv4Stack=true",
    "-cp",
    classPath.flat().join(delimiter),
    mainClass,
    ...args,
  ];
}

export function spawnJava(
  mainClass: string,
  args: string[],
  options: JavaOptions = {},
): ChildProcessWithoutNullStreams {
  return spawn("java", javaArguments(mainClass, args, options), surroundings(options));
}

/**
 * A server writes its log itself. A pipe to this process would fill while a test waits for a command, and then every
 * thread that logs would stop, the NameNode's reader of requests among them.
 */
export function spawnServer(
  mainClass: string,
  args: string[],
  logFile: string,
  options: JavaOptions,
): ChildProcessByStdio<Writable, Readable, null> {
  const log = fs.openSync(logFile, "a");
  const child = spawn("java", javaArguments(mainClass, args, options), {
    ...surroundings(options),
    stdio: ["pipe", "pipe", log],
  });
  fs.closeSync(log);
  return child as ChildProcessByStdio<Writable, Readable, null>;
}

function surroundings({ cwd, env }: JavaOptions) {
  return { cwd, env: { ...process.env, LC_ALL: "C.UTF-8", ...env } };
}

/** Runs a main class to its end. Any exit status but 0 throws, unless `mayFail`. */
export async function runJava(
  mainClass: string,
  args: string[],
  options: JavaOptions & { input?: string | Uint8Array; mayFail?: boolean } = {},
): Promise<{ status: number; stdout: string; stderr: string }> {
  const child = spawnJava(mainClass, args, options);
  child.stdin.end(options.input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (status !== 0 && !options.mayFail) {
    throw new Error(`${mainClass} ${args.join(" ")} exited with ${status}:\n${stderr}`);
  }
  return { status, stdout, stderr };
}

export const FS_SHELL = "org.apache.hadoop.fs.FsShell";
export const FSCK = "org.apache.hadoop.hdfs.tools.DFSck";
export const DFS_ADMIN = "org.apache.hadoop.hdfs.tools.DFSAdmin";
export const OIV = "org.apache.hadoop.hdfs.tools.offlineImageViewer.OfflineImageViewerPB";
export const STREAMING = "org.apache.hadoop.streaming.HadoopStreaming";
