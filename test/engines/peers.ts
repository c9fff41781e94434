// A peer is a folder beside this file: a pom.xml that names real libraries, and Java programs that call them.
// Each has a class path of its own, because Spark, Hive and Parquet bring clashing versions of what they use.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { cached, LIGHT_JVM, resolveJars, tool } from "../hadoop/support/java.js";

const here = fileURLToPath(new URL(".", import.meta.url));

const OPENED_PACKAGES = ["java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch"];

/**
 * The peer's folder, classes and jars. They are fetched and compiled when the pom or a source has changed.
 * A name such as "spark@3.5" chooses the pom's profile for another release.
 */
export function peerClassPath(peer: string): string {
  const [name, profile] = peer.split("@");
  const folder = join(here, name);
  const pom = join(folder, "pom.xml");
  const resolved = cached(`${peer}-jars`, [pom], (directory) =>
    resolveJars(pom, directory, profile ? [`-P${profile}`] : []),
  );
  const jars = fs.readFileSync(join(resolved, "classpath.txt"), "utf8");
  const sources = fs
    .readdirSync(folder)
    .filter((name) => name.endsWith(".java"))
    .sort()
    .map((name) => join(folder, name))
    .concat(join(here, "ListedFiles.java"));
  // Only a peer that names LocalSpark can compile it, so javac is left to find it.
  const classes = cached(`${peer}-classes`, [pom, ...sources, join(here, "LocalSpark.java")], (directory) => {
    const flags = [...LIGHT_JVM.map((flag) => `-J${flag}`), "-proc:none", "-encoding", "UTF-8"];
    tool("javac", [...flags, "-cp", jars, "-sourcepath", here, "-d", directory, ...sources]);
  });
  return [folder, classes, jars].join(delimiter);
}

export interface PeerOptions {
  /** Standard input. */
  input?: string;
  /** Replaces LIGHT_JVM, for a benchmark. */
  jvmFlags?: string[];
  cwd?: string;
}

/** Runs one of a peer's programs to its end, and gives its standard output. Any exit status but 0 throws. */
export async function runPeer(
  peer: string,
  mainClass: string,
  args: string[] = [],
  options: PeerOptions = {},
): Promise<string> {
  const flags = [
    ...(options.jvmFlags ?? LIGHT_JVM),
    ...OPENED_PACKAGES.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
    "-Djava.net.preferIPv4Stack=true",
  ];
  const child = spawn("java", [...flags, "-cp", peerClassPath(peer), mainClass, ...args], {
    cwd: options.cwd,
    env: {
      ...process.env,
      LC_ALL: "C.UTF-8",
      SPARK_LOCAL_IP: "127.0.0.1",
      AWS_EC2_METADATA_DISABLED: "true",
    },
  });
  // A program that dies early closes the pipe, and its exit status says why.
  child.stdin.on("error", () => {}).end(options.input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (status !== 0) throw new Error(`${mainClass} exited with ${status}:\n${stderr.slice(-8000)}`);
  return stdout;
}

/** For a program that answers each line of JSON with one: the answers to `questions`, in their order. */
export async function askPeer(
  peer: string,
  mainClass: string,
  questions: unknown[],
  options: PeerOptions = {},
) {
  const input = questions.map((question) => `${JSON.stringify(question)}\n`).join("");
  const lines = (await runPeer(peer, mainClass, [], { ...options, input })).trimEnd().split("\n");
  if (lines.length !== questions.length) {
    throw new Error(`${mainClass} gave ${lines.length} answers to ${questions.length} questions`);
  }
  return lines.map((line) => JSON.parse(line));
}
