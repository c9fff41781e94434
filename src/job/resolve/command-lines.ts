import { existsSync, realpathSync } from "node:fs";
import { basename, isAbsolute, normalize, resolve } from "node:path";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { localPath } from "../../fs/qualify.js";
import { cacheUri } from "../../runner/cache-list.js";
import type { RunnerTraits } from "../../runner/runner.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { findProgram, splitCommand } from "../../task/streaming/command.js";
import { commandLine } from "../../task/streaming/streaming-settings.js";
import type { JobDefinition, StreamingStage } from "../definition.js";
import { appendToList, isFile, linkName, type CacheEntry } from "../shipped-files.js";
import { setCommandLine } from "./streaming-keys.js";

const ROLES: Record<StreamingStage, string> = { map: "mapper", combine: "combiner", reduce: "reducer" };

/** One of a streaming job's commands. */
export interface StreamingCommand {
  readonly stage: StreamingStage;
  /** The option that gives it, without the dash. */
  readonly role: string;
  /** As a cluster would get it, whole and in words. */
  readonly line: string;
  readonly words: readonly string[];
  /** What a task of this runner starts. */
  readonly program: string;
  /** Files of the current directory that were not shipped, and that a local run links for the command. */
  readonly borrowed: readonly CacheEntry[];
}

/** Shipped files, by their names in a task's directory. */
export type Links = ReadonlyMap<string, CacheEntry>;

export function linksOf(entries: readonly CacheEntry[]): Links {
  return new Map(entries.map((entry) => [linkName(entry), entry]));
}

/** As in Hadoop, a program that -file ships is called by its name alone, whatever path the command gives. */
export function withPackagedNames({
  commands,
  packagedFiles = [],
}: JobDefinition): JobDefinition["commands"] {
  const packaged = new Set(packagedFiles.filter(isFile).map((file) => realpathSync(file)));
  const shorten = (program: string): string =>
    existsSync(program) && packaged.has(realpathSync(program)) ? basename(program) : program;
  return Object.fromEntries(
    Object.entries(commands).map(([stage, line]) => [stage, line.replace(/^[^ ]+/, shorten)]),
  );
}

/** Reads the commands back from their keys. For a local run, it makes them find what they would on Hadoop's. */
export function resolveCommands(conf: Configuration, links: Links, traits: RunnerTraits): StreamingCommand[] {
  return (Object.keys(ROLES) as StreamingStage[]).flatMap((stage) => {
    const line = decodedLine(conf, stage);
    if (line === undefined) return [];
    const words = splitCommand(line);
    const reachable = [...words];
    const borrowed: CacheEntry[] = [];
    // Hadoop's local runner starts commands in the client's directory, where they find files never shipped.
    for (const { word, index } of traits.runsHere ? outsideWords(words, links) : []) {
      if (!isFile(word)) continue;
      // A plain name stays as it is, since it may be no file name at all to the command.
      if (topOf(word) !== basename(word)) reachable[index] = resolve(word);
      else borrowed.push({ folder: "files", path: localPath(basename(word)), uploads: true });
    }
    for (const { path } of borrowed) appendToList(conf, Key.shippedFiles, cacheUri(path));
    if (reachable.some((word, index) => word !== words[index])) {
      const quoted = reachable.map((word) => (word.includes('"') ? `'${word}'` : `"${word}"`));
      setCommandLine(conf, stage, quoted.join(" "));
    }
    return { stage, role: ROLES[stage], line, words, program: reachable[0] ?? "", borrowed };
  });
}

function decodedLine(conf: Configuration, stage: StreamingStage): string | undefined {
  const key = `stream.${stage}.streamprocessor`;
  try {
    return conf.get(key) === undefined ? undefined : commandLine(conf, stage);
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    throw new SplitwrightError("BAD_CONF_VALUE", `${conf.describe(key)} is not URL-encoded.`, {
      cure: `Use -${ROLES[stage]} instead.`,
    });
  }
}

/** The words that, taken as relative paths, lead to nothing in a task's directory or on PATH. */
export function outsideWords(words: readonly string[], links: Links): { word: string; index: number }[] {
  return words
    .map((word, index) => ({ word, index }))
    .filter(
      ({ word, index }) => !isAbsolute(word) && !links.has(topOf(word)) && !(index === 0 && isOnPath(word)),
    );
}

/** The name in the task's directory through which a relative path leads. */
export function topOf(word: string): string {
  return normalize(word).split("/")[0];
}

export function isOnPath(program: string): boolean {
  return !program.includes("/") && findProgram(program, []) !== undefined;
}
