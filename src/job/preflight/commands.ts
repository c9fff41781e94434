import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { basename, isAbsolute, join, normalize, resolve } from "node:path";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { localPath } from "../../fs/qualify.js";
import { cacheUri } from "../../runner/cache-list.js";
import { findProgram, splitCommand } from "../../task/streaming/command.js";
import { commandLine } from "../../task/streaming/settings.js";
import { appendToList, linkName, type CacheEntry } from "../cache.js";
import type { StreamingStage } from "../definition.js";
import { jobError, jobWarning } from "../findings.js";
import { JobKey } from "../keys.js";
import { runnerNameOf } from "../runners.js";
import { setCommandLine } from "../streaming.js";
import { isFile } from "./readable.js";

const ROLES: Record<StreamingStage, string> = { map: "mapper", combine: "combiner", reduce: "reducer" };
const QUOTED = /'[^']*'?|"[^"]*"?/g;
const SHELL_OPERATOR = / (\|\|?|&&|;|2?>>?|<) /;
const SCRIPT_NAME = /^[\w./-]+\.(?:py|sh|rb|pl|[cm]?js|php|awk|R)$/;

type Links = Map<string, CacheEntry>;

/** Checks that each streaming command can start in a task's working directory. */
export function checkCommands(conf: Configuration, cache: readonly CacheEntry[]): Finding[] {
  const links: Links = new Map(cache.map((entry) => [linkName(entry), entry]));
  const findings = (Object.keys(ROLES) as StreamingStage[]).flatMap((stage) => {
    const key = `stream.${stage}.streamprocessor`;
    if (conf.get(key) === undefined) return [];
    try {
      return checkCommand(stage, links, conf);
    } catch (error) {
      if (!(error instanceof URIError)) throw error;
      return [
        jobError("BAD_SETTING", `${conf.describe(key)} is not URL-encoded.`, `Use -${ROLES[stage]} instead.`),
      ];
    }
  });
  const assignments = conf.get(JobKey.environment, "").split(" ").filter(Boolean);
  if (assignments.some((word) => word.indexOf("=") < 1)) {
    const message =
      "a -cmdenv setting has a space or lacks its =, and Hadoop Streaming ends each value at a space.";
    const cure = "Pass such a value as -D my.name=VALUE; commands see it as $my_name.";
    findings.push(jobWarning("ENVIRONMENT_CUT", message, cure));
  }
  return findings;
}

function checkCommand(stage: StreamingStage, links: Links, conf: Configuration): Finding[] {
  const role = ROLES[stage];
  const line = commandLine(conf, stage);
  const words = splitCommand(line);
  if (words.length === 0) {
    return [
      jobError("COMMAND_NOT_FOUND", `the ${role} is empty.`, "Look for a shell variable that is not set."),
    ];
  }
  const isLocal = runnerNameOf(conf) === "local";
  const findings: Finding[] = [];
  const operator = SHELL_OPERATOR.exec(line.replace(QUOTED, "_"))?.[1];
  if (operator !== undefined) {
    const message = `no shell runs the ${role}, so ${words[0]} gets "${operator}" as an argument.`;
    findings.push(jobWarning("COMMAND_NEEDS_SHELL", message, `Wrap it, as in -${role} "sh -c 'a | b'".`));
  }

  for (const [index, word] of words.entries()) {
    const isProgram = index === 0;
    if (isAbsolute(word) || links.has(topOf(word)) || (isProgram && isOnPath(word))) continue;
    if (isFile(word) && !links.has(basename(word))) {
      const message = `the ${role} uses ${word}, which is not shipped with the job, so only a local run finds it.`;
      const report = !isLocal && (isProgram || SCRIPT_NAME.test(word)) ? jobError : jobWarning;
      const cure = `Add -files ${word}${topOf(word) === basename(word) ? "" : `, and call it ${basename(word)}`}.`;
      findings.push(report("COMMAND_NOT_SHIPPED", message, cure));
      if (isLocal) words[index] = bringWithinReach(word, links, conf);
      else if (isProgram) return findings;
    } else if (isFile(word) && isLocal) {
      words[index] = resolve(word);
    } else if (!isProgram && SCRIPT_NAME.test(word)) {
      const message = `the ${role} names ${word}, which will not be in the task's directory.`;
      findings.push(
        jobWarning("COMMAND_NOT_SHIPPED", message, "Ship it with -files, and use its name alone."),
      );
    }
  }
  if (words.join() !== splitCommand(line).join()) {
    setCommandLine(
      conf,
      stage,
      words.map((word) => (word.includes('"') ? `'${word}'` : `"${word}"`)).join(" "),
    );
  }
  return [...findings, ...checkProgram(role, words[0], links, conf)];
}

/**
 * Hadoop's local runner starts commands in the client's directory, so there they find files that were never
 * shipped. A plain name stays as it is, since it may be no file name at all to the command.
 */
function bringWithinReach(word: string, links: Links, conf: Configuration): string {
  const name = basename(word);
  if (topOf(word) !== name) return resolve(word);
  links.set(name, { folder: "files", path: localPath(name), uploads: true });
  appendToList(conf, JobKey.files, cacheUri(localPath(name)));
  return word;
}

function checkProgram(role: string, program: string, links: Links, conf: Configuration): Finding[] {
  const isLocal = runnerNameOf(conf) === "local";
  const entry = links.get(topOf(program));
  if (entry !== undefined) {
    const { folder, path } = entry;
    if (folder === "archives" || path.scheme !== "file" || !existsSync(path.pathname)) return [];
    const file = join(path.pathname, ...normalize(program).split("/").slice(1));
    if (isFile(file)) return checkInterpreter(role, file, conf);
  } else if (isOnPath(program)) {
    return [];
  } else if (isAbsolute(program) && isFile(program)) {
    if (!isLocal) return [];
    if (findProgram(program, []) !== undefined) return checkInterpreter(role, program, conf);
    return [
      jobError("COMMAND_NOT_RUNNABLE", `the ${role} ${program} is not executable.`, "Run chmod +x on it."),
    ];
  } else if (links.has(basename(program))) {
    const message = `the ${role} runs ${program}, but shipped files lie directly in the task's directory.`;
    return [jobError("COMMAND_NOT_FOUND", message, `Write ${basename(program)} alone.`)];
  }
  const message = `the ${role} runs ${program}, which is not shipped with the job, and not a program on this machine.`;
  // Workers may well have a program that the client lacks, but not at a relative path.
  return isLocal || (program.includes("/") && !isAbsolute(program))
    ? [jobError("COMMAND_NOT_FOUND", message, "Check its spelling and PATH, or ship it with -files.")]
    : [
        jobWarning(
          "COMMAND_NOT_FOUND",
          message,
          "Make sure that every worker has it, or ship it with -files.",
        ),
      ];
}

/** The kernel's errors for a bad `#!` line blame the script itself, which makes them hard to see through. */
function checkInterpreter(role: string, file: string, conf: Configuration): Finding[] {
  const head = headOf(file);
  const [, mark, interpreter, argument, end] =
    /^(\ufeff?)#![ \t]*(\S+)[ \t]*(\S*)[^\r\n]*(\r?)/.exec(head) ?? [];
  if (interpreter === undefined) {
    if (head === "" || !SCRIPT_NAME.test(basename(file)) || file.endsWith(".sh")) return [];
    const message = `the ${role} ${file} does not start with a #! line, so sh would run it.`;
    const cure = `Add that line, or name the interpreter in -${role}, before the script.`;
    return [jobError("COMMAND_NOT_RUNNABLE", message, cure)];
  }
  if (mark || end) {
    const fault = mark ? "a byte order mark before its #!" : "Windows line ends, which spoil its #! line";
    const message = `the ${role} ${file} has ${fault}.`;
    return [
      jobError("COMMAND_NOT_RUNNABLE", message, "Save it as UTF-8 with no BOM, and with LF line ends."),
    ];
  }
  // A relative interpreter, or a PATH of the job's own, leads into an archive that is not unpacked yet.
  if (runnerNameOf(conf) !== "local" || !isAbsolute(interpreter)) return [];
  const setsPath = /(?:^| )PATH=/.test(conf.get(JobKey.environment, ""));
  const searches = interpreter.endsWith("/env") && /^\w[\w.-]*$/.test(argument) && !setsPath;
  const needed = searches ? argument : interpreter;
  if (findProgram(needed, []) !== undefined) return [];
  const message = `the ${role} ${file} starts with #! for ${needed}, which this machine does not have.`;
  return [jobError("COMMAND_NOT_RUNNABLE", message, "Install it, or change that line.")];
}

/** The name in the task's directory through which a relative path leads. */
function topOf(word: string): string {
  return normalize(word).split("/")[0];
}

function isOnPath(program: string): boolean {
  return !program.includes("/") && findProgram(program, []) !== undefined;
}

/** Empty for a program that may be run but not read. */
function headOf(file: string): string {
  const head = Buffer.alloc(256);
  let descriptor: number;
  try {
    descriptor = openSync(file, "r");
  } catch {
    return "";
  }
  const length = readSync(descriptor, head);
  closeSync(descriptor);
  return head.toString("utf8", 0, length);
}
