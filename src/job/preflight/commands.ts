import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { localPath } from "../../fs/qualify.js";
import { findProgram, splitCommand } from "../../task/streaming/command.js";
import { commandLine } from "../../task/streaming/settings.js";
import { appendToList, cacheUri, linkName, type CacheEntry } from "../cache.js";
import type { StreamingStage } from "../definition.js";
import { jobError, jobWarning } from "../findings.js";
import { JobKey } from "../keys.js";
import { runnerNameOf } from "../runners.js";

const ROLES: Record<StreamingStage, string> = { map: "mapper", combine: "combiner", reduce: "reducer" };
const QUOTED = /'[^']*'?|"[^"]*"?/g;
const SHELL_OPERATOR = / (\|\|?|&&|;|2?>>?|<) /;
const SCRIPT_NAME = /^[\w./-]+\.(?:py|sh|rb|pl|[cm]?js|php|awk|R)$/;

/** Checks that each streaming command can start in a task's working directory. */
export function checkCommands(conf: Configuration, cache: readonly CacheEntry[]): Finding[] {
  const links = new Map(cache.map((entry) => [linkName(entry), entry]));
  const findings = (Object.keys(ROLES) as StreamingStage[]).flatMap((stage) =>
    conf.get(`stream.${stage}.streamprocessor`) === undefined
      ? []
      : checkCommand(ROLES[stage], commandLine(conf, stage), links, conf),
  );
  if (
    conf
      .get(JobKey.environment, "")
      .split(" ")
      .some((word) => word !== "" && word.indexOf("=") < 1)
  ) {
    const message =
      "a -cmdenv setting has a space or lacks its =, and Hadoop Streaming ends each value at a space.";
    const cure = "Pass such a value as -D my.name=VALUE; commands see it as $my_name.";
    findings.push(jobWarning("ENVIRONMENT_CUT", message, cure));
  }
  return findings;
}

function checkCommand(
  role: string,
  line: string,
  links: Map<string, CacheEntry>,
  conf: Configuration,
): Finding[] {
  const [program, ...args] = splitCommand(line);
  if (program === undefined) {
    return [
      jobError("COMMAND_NOT_FOUND", `the ${role} is empty.`, "Look for a shell variable that is not set."),
    ];
  }
  const isLocal = runnerNameOf(conf) === "local";
  const findings: Finding[] = [];
  const operator = SHELL_OPERATOR.exec(line.replace(QUOTED, "_"))?.[1];
  if (operator !== undefined) {
    const message = `no shell runs the ${role}, so ${program} gets "${operator}" as an argument.`;
    findings.push(jobWarning("COMMAND_NEEDS_SHELL", message, `Wrap it, as in -${role} "sh -c 'a | b'".`));
  }

  const onPath = !program.includes("/") && findProgram(program, []) !== undefined;
  for (const word of onPath ? args : [program, ...args]) {
    const top = topOf(word);
    if (top === undefined || links.has(top)) continue;
    if (isFile(word)) {
      // Hadoop's local runner starts commands in the client's directory, so such lines work there.
      if (isLocal) {
        links.set(top, { folder: "files", path: localPath(top), uploads: true });
        appendToList(conf, JobKey.files, cacheUri(localPath(top)));
      }
      const message = `the ${role} uses ${word}, which is not shipped with the job, so only a local run finds it.`;
      const report = !isLocal && (word === program || SCRIPT_NAME.test(word)) ? jobError : jobWarning;
      findings.push(report("COMMAND_NOT_SHIPPED", message, `Add -files ${top}.`));
    } else if (word !== program && SCRIPT_NAME.test(word)) {
      const message = `the ${role} names ${word}, and no such file is shipped with the job.`;
      findings.push(jobWarning("COMMAND_NOT_SHIPPED", message, "If it is a script, ship it with -files."));
    }
  }

  const entry = links.get(topOf(program) ?? "");
  if (entry !== undefined) {
    if (entry.folder === "archives" || entry.path.scheme !== "file" || !existsSync(entry.path.pathname))
      return findings;
    const file = join(entry.path.pathname, ...normalize(program).split("/").slice(1));
    if (isFile(file)) return [...findings, ...checkInterpreter(role, file, isLocal)];
  } else if (onPath || (isAbsolute(program) && findProgram(program, []) !== undefined)) {
    return onPath ? findings : [...findings, ...checkInterpreter(role, program, isLocal)];
  } else if (!isAbsolute(program) && topOf(program) !== undefined && isFile(program)) {
    return findings;
  }
  return [...findings, notFound(role, program, links, isLocal)];
}

function notFound(role: string, program: string, links: Map<string, CacheEntry>, isLocal: boolean): Finding {
  const name = program.slice(program.lastIndexOf("/") + 1);
  if (links.has(name)) {
    const message = `the ${role} runs ${program}, but shipped files lie directly in the task's directory.`;
    return jobError("COMMAND_NOT_FOUND", message, `Write ${name} alone.`);
  }
  if (isAbsolute(program) && isFile(program)) {
    const report = isLocal ? jobError : jobWarning;
    return report(
      "COMMAND_NOT_FOUND",
      `the ${role} ${program} is not executable.`,
      "Give it mode +x with chmod.",
    );
  }
  const message = `the ${role} runs ${program}, which is not shipped with the job, and not a program on this machine.`;
  // Workers may well have a program that the client lacks, but not at a relative path.
  return isLocal || (program.includes("/") && !isAbsolute(program))
    ? jobError("COMMAND_NOT_FOUND", message, "Check its spelling and PATH, or ship it with -files.")
    : jobWarning("COMMAND_NOT_FOUND", message, "Make sure that every worker has it, or ship it with -files.");
}

/** The kernel's errors for a bad `#!` line blame the script itself, which makes them hard to see through. */
function checkInterpreter(role: string, file: string, isLocal: boolean): Finding[] {
  const [, mark, interpreter, argument, end] =
    /^(\ufeff?)#! *(\S+) *(\S*)[^\r\n]*(\r?)/.exec(headOf(file)) ?? [];
  if (interpreter === undefined) return [];
  if (mark || end) {
    const fault = mark ? "a byte order mark before its #!" : "Windows line ends, which spoil its #! line";
    const message = `the ${role} ${file} has ${fault}.`;
    return [
      jobError("COMMAND_NOT_RUNNABLE", message, "Save it as UTF-8 with no BOM, and with LF line ends."),
    ];
  }
  const needed = interpreter.endsWith("/env") && /^\w[\w.-]*$/.test(argument) ? argument : interpreter;
  if (!isLocal || findProgram(needed, []) !== undefined) return [];
  const message = `the ${role} ${file} starts with #! for ${needed}, which this machine does not have.`;
  return [jobError("COMMAND_NOT_RUNNABLE", message, "Install it, or change that line.")];
}

/** The name in the task's directory through which a relative path leads. */
function topOf(word: string): string | undefined {
  const [top] = normalize(word).split("/");
  return ["", ".", ".."].includes(top) ? undefined : top;
}

function isFile(file: string): boolean {
  return existsSync(file) && statSync(file).isFile();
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
