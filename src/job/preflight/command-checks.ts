import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { basename, isAbsolute, join, normalize, resolve } from "node:path";
import type { Finding } from "../../advice/finding.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { shellWord } from "../../core/support/format.js";
import { findProgram } from "../../task/streaming/command.js";
import { jobError, jobWarning } from "../job-findings.js";
import { isOnPath, linksOf, outsideWords, topOf, type StreamingCommand } from "../resolve/command-lines.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { isFile, linkName } from "../shipped-files.js";

const LINE_FORMATS = ["TextInputFormat", "NLineInputFormat", "CombineTextInputFormat"];

/** Whether the runner can host the job's module as it is. */
export function checkModule(job: ResolvedJob): Finding[] {
  const { module, runner } = job;
  if (module === undefined) return [];
  if (!module.importsSplitwright || runner.traits.runsHere) return checkModuleClasses(job);
  const message = `${module.file} imports code from splitwright, which the cluster's workers may not have.`;
  const cure = 'Use "import type" alone in a job\'s module.';
  return [jobWarning("MODULE_IMPORTS_SPLITWRIGHT", message, cure), ...checkModuleClasses(job)];
}

/** Refuses the Java classes that a module's tasks would ignore or misread. */
function checkModuleClasses({ conf, module, runner }: ResolvedJob): Finding[] {
  const isLocal = !runner.traits.runsJava;
  const { inputFormat, outputFormat, partitioner } = ClassKey.mapred;
  const refuseUnless = (key: string, suits: (className: string) => boolean, cure: string): Finding[] => {
    const className = conf.getTrimmed(key);
    if (!className || suits(className.replace(/^org\.apache\.hadoop\.mapred\.(?:lib\.)?/, ""))) return [];
    const message = `a module cannot use ${className}${isLocal ? " on the local runner" : ""}.`;
    return [jobError("UNSUPPORTED_CLASS", message, cure)];
  };
  return [
    ...refuseUnless(
      inputFormat,
      (name) => (isLocal ? LINE_FORMATS.includes(name) : name !== "KeyValueTextInputFormat"),
      "Its map takes an offset and a line. Cut the line there, or export an inputFormat.",
    ),
    ...refuseUnless(
      outputFormat,
      (name) => !isLocal || name === "TextOutputFormat" || module?.shape?.discardsOutput === true,
      'Leave out -outputformat and -lazyOutput, and export an outputFormat, which may be "null".',
    ),
    ...refuseUnless(partitioner, (name) => name === "HashPartitioner", "Export a partition function."),
    ...[Key.sortComparatorClass, Key.groupingComparatorClass].flatMap((key) =>
      refuseUnless(
        key,
        () => false,
        "Keys sort and group by their bytes. Export a keyCodec that orders them.",
      ),
    ),
  ];
}

const QUOTED = /'[^']*'?|"[^"]*"?/g;
const SHELL_OPERATOR = / (\|\|?|&&|;|2?>>?|<) /;
const SCRIPT_NAME = /^[\w./-]+\.(?:py|sh|rb|pl|[cm]?js|php|awk|R)$/;

/** Checks that each streaming command can start in a task's working directory. */
export function checkCommands(job: ResolvedJob): Finding[] {
  const findings = job.commands.flatMap((command) => checkCommand(command, job));
  const assignments = job.conf.get(Key.streamEnvironment, "").split(" ").filter(Boolean);
  if (job.kind === "streaming" && assignments.some((word) => word.indexOf("=") < 1)) {
    const message =
      "a -cmdenv setting has a space or lacks its =, and Hadoop Streaming ends each value at a space.";
    const cure = "Pass such a value as -D my.name=VALUE; commands see it as $my_name.";
    findings.push(jobWarning("ENVIRONMENT_CUT", message, cure));
  }
  return findings;
}

function checkCommand(command: StreamingCommand, job: ResolvedJob): Finding[] {
  const { role, line, words } = command;
  if (words.length === 0) {
    return [
      jobError("COMMAND_NOT_FOUND", `the ${role} is empty.`, "Look for a shell variable that is not set."),
    ];
  }
  const findings = [...calledByClientPath(command, job)];
  const operator = SHELL_OPERATOR.exec(line.replace(QUOTED, "_"))?.[1];
  if (operator !== undefined) {
    const message = `no shell runs the ${role}, so ${words[0]} gets "${operator}" as an argument.`;
    findings.push(jobWarning("COMMAND_NEEDS_SHELL", message, `Wrap it, as in -${role} "sh -c 'a | b'".`));
  }

  const { runsHere } = job.runner.traits;
  const links = linksOf(job.shipped.entries);
  for (const { word, index } of outsideWords(words, links)) {
    const isProgram = index === 0;
    const name = basename(word);
    if (isFile(word) && !links.has(name)) {
      const message = `the ${role} uses ${word}, which is not shipped with the job, so only a local run finds it.`;
      const report = !runsHere && (isProgram || SCRIPT_NAME.test(word)) ? jobError : jobWarning;
      const cure = `Add -files ${shellWord(listItem(word))}${topOf(word) === name ? "" : `, and call it ${shellWord(name)}`}.`;
      findings.push(report("COMMAND_NOT_SHIPPED", message, cure));
      if (isProgram && !runsHere) return findings;
    } else if (isFile(word) && (runsHere || !isProgram)) {
      const message = `the ${role} uses ${word}, but on a cluster shipped files lie directly in the task's directory.`;
      findings.push(jobWarning("COMMAND_NOT_SHIPPED", message, `Write ${shellWord(name)} alone.`));
    } else if (!isProgram && SCRIPT_NAME.test(word)) {
      const message = `the ${role} names ${word}, which will not be in the task's directory.`;
      findings.push(
        jobWarning("COMMAND_NOT_SHIPPED", message, "Ship it with -files, and use its name alone."),
      );
    }
  }
  return [...findings, ...checkProgram(command, job)];
}

/** A file name as one item of -files. */
function listItem(file: string): string {
  return file.replace(/[%,#]/g, encodeURIComponent);
}

/** A cluster of one machine hides this mistake: the file is shipped, and the command asks for the original. */
function* calledByClientPath({ role, words }: StreamingCommand, job: ResolvedJob): Generator<Finding> {
  if (job.runner.traits.runsHere) return;
  for (const word of words.filter((word) => isAbsolute(word))) {
    const entry = job.shipped.entries.find(
      ({ path }) => path.scheme === "file" && path.pathname === resolve(word),
    );
    if (entry === undefined) continue;
    const message = `the ${role} uses ${word}, a path of this machine. Workers get the shipped copy in the task's directory.`;
    yield jobWarning("COMMAND_NOT_SHIPPED", message, `Write ${shellWord(linkName(entry))} alone.`);
  }
}

function checkProgram({ role, program }: StreamingCommand, job: ResolvedJob): Finding[] {
  const isLocal = job.runner.traits.runsHere;
  const links = linksOf([...job.shipped.entries, ...job.commands.flatMap(({ borrowed }) => borrowed)]);
  const entry = links.get(topOf(program));
  if (entry !== undefined) {
    const { folder, path } = entry;
    if (folder === "archives" || path.scheme !== "file" || !existsSync(path.pathname)) return [];
    const file = join(path.pathname, ...normalize(program).split("/").slice(1));
    if (isFile(file)) return checkInterpreter(role, file, job);
  } else if (isOnPath(program)) {
    return [];
  } else if (isAbsolute(program) && isFile(program)) {
    if (!isLocal) return [];
    if (findProgram(program, []) !== undefined) return checkInterpreter(role, program, job);
    return [
      jobError("COMMAND_NOT_RUNNABLE", `the ${role} ${program} is not executable.`, "Run chmod +x on it."),
    ];
  } else if (links.has(basename(program))) {
    const message = `the ${role} runs ${program}, but shipped files lie directly in the task's directory.`;
    return [jobError("COMMAND_NOT_FOUND", message, `Write ${shellWord(basename(program))} alone.`)];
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
function checkInterpreter(role: string, file: string, { conf, runner }: ResolvedJob): Finding[] {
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
  if (!runner.traits.runsHere || !isAbsolute(interpreter)) return [];
  const setsPath = /(?:^| )PATH=/.test(conf.get(Key.streamEnvironment, ""));
  const searches = interpreter.endsWith("/env") && /^\w[\w.-]*$/.test(argument) && !setsPath;
  const needed = searches ? argument : interpreter;
  if (findProgram(needed, []) !== undefined) return [];
  const message = `the ${role} ${file} starts with #! for ${needed}, which this machine does not have.`;
  return [jobError("COMMAND_NOT_RUNNABLE", message, "Install it, or change that line.")];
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
