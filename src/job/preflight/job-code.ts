// Reads what a job's tasks will run, for the mistakes that show in its text.
import { isAbsolute } from "node:path";
import type { Finding } from "../../advice/finding.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { collectBytes } from "../../fs/contents.js";
import type { Path } from "../../core/fs/path.js";
import { localPath } from "../../fs/qualify.js";
import type { RunnerContext } from "../../runner/runner.js";
import { findProgram } from "../../task/streaming/command.js";
import { stockName } from "../java/stock-classes.js";
import { curable, jobWarning } from "../job-findings.js";
import { linksOf, topOf } from "../resolve/command-lines.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { filesUnder, isFile, linkName } from "../shipped-files.js";

const MAX_CODE_BYTES = 16 * 2 ** 20;
const MAX_CODE_FILES = 256;
const STOCK_PACKAGE = "org.apache.hadoop.mapred.lib.";
const ZIP_OR_GZIP = ["PK\x03\x04", "\x1f\x8b"];

/** The keys that name a map's file and range, as keys and as variables, and a module's way to the first. */
const INPUT_KEYS = /(?:mapreduce[._])?map[._]input[._](?:file|start|length)\b/;
const MODULE_INPUT = /\binputFile\b/;

/** The usual ways to drop or read a header: with tail, sed and awk, and in Python. */
const HEADER_IDIOMS =
  /\btail +(?:-n *)?\+2\b|\bsed +(?:-e +)?['"]?1d\b|\bNR *(?:>|!=) *1\b|\b(?:next|DictReader|read_csv)\(sys\.stdin\)/;
/** These may as well be about a table that the mapper looks things up in. */
const HEADER_HINTS = /\bF?NR *(?:>=?|==|!=) *[12]\b|\bDictReader\b|\bread[._]csv\b|\bnext\(reader\b/;

/** Programs whose output depends on where their input begins and ends. A reducer can add up that of the second kind. */
const PICKS_LINES = /^(?:head|tail|nl|shuf -n)\b/;
const SUMS_UP = /^(?:wc|uniq|sort(?= .*-\w*u)|grep -\w*c|g?awk(?= .*\bEND\b))\b/;

/** Where in the job's code something was found, and by which word. */
export interface Mention {
  readonly place: string;
  readonly word: string;
}

/** The signs that a mapper counts on reading one file. */
export interface FileHabits {
  readonly asksForFile?: Mention;
  readonly skipsHeader?: Mention;
  /** A weaker sign of the same, anywhere in the shipped files. */
  readonly maySkipHeader?: Mention;
  /** A step of the mapper's command whose result is that of its task, and not of each line. */
  readonly worksByTask?: Mention;
  /** Whether all of the job's code could be read, so that finding nothing means something. */
  readonly isCertain: boolean;
}

export async function fileHabits(job: ResolvedJob, context: RunnerContext): Promise<FileHabits> {
  const { texts, isCertain } = await mapperCode(job, context);
  const find = (pattern: RegExp, among = texts): Mention | undefined => {
    for (const [place, text] of among) {
      const word = pattern.exec(text)?.[0];
      if (word !== undefined) return { place, word };
    }
    return undefined;
  };
  const scripts = texts.filter(([, text]) => !text.includes("\0"));
  const line = job.commands.find(({ stage }) => stage === "map")?.line ?? "";
  const calledByMapper = scripts.filter(([place, text]) => text === line || line.includes(place));
  return {
    asksForFile: (job.kind === "module" ? find(MODULE_INPUT) : undefined) ?? find(INPUT_KEYS),
    skipsHeader: find(HEADER_IDIOMS, calledByMapper),
    maySkipHeader: find(HEADER_IDIOMS, scripts) ?? find(HEADER_HINTS, scripts),
    worksByTask: wholeTaskStep(job),
    isCertain,
  };
}

function wholeTaskStep({ commands, conf }: ResolvedJob): Mention | undefined {
  const [program = "", ...rest] = commands.find(({ stage }) => stage === "map")?.words ?? [];
  const steps = /(?:^|\/)(?:ba|da)?sh$/.test(program)
    ? (rest.at(-1) ?? "").split("|")
    : [[program, ...rest].join(" ")];
  const reducer =
    commands.find(({ stage }) => stage === "reduce")?.line ?? stockName(conf, ClassKey.mapred.reducer);
  const isAddedUp = conf.getInt(Key.reduces, 1) > 0 && !/^$|(?:^|\/)cat$|\.IdentityReducer$/.test(reducer);
  for (const step of steps.map((text) => text.trim().replace(/^\S*\//, ""))) {
    const word = (PICKS_LINES.exec(step) ?? (isAddedUp ? null : SUMS_UP.exec(step)))?.[0];
    if (word !== undefined) return { place: "the mapper", word };
  }
  return undefined;
}

/** All that a map may run, each part with its name: the module, or the command and the files within its reach. */
async function mapperCode(
  { kind, conf, module, commands, shipped }: ResolvedJob,
  context: RunnerContext,
): Promise<{ texts: [place: string, text: string][]; isCertain: boolean }> {
  if (module?.code !== undefined)
    return { texts: [["the module", Buffer.from(module.code).toString()]], isCertain: true };
  const mapper = commands.find(({ stage }) => stage === "map");
  // Java code gets at its file by casting its split, and Hadoop's own mappers never ask.
  if (mapper === undefined) {
    const mapperClass = conf.getTrimmed(ClassKey.mapred.mapper, STOCK_PACKAGE);
    return { texts: [], isCertain: kind === "streaming" && mapperClass.startsWith(STOCK_PACKAGE) };
  }
  const links = linksOf(shipped.entries);
  const unshipped = mapper.words
    .filter((word) => isAbsolute(word) || !links.has(topOf(word)))
    .map((word) => (word === mapper.words[0] && !isFile(word) ? (findProgram(word, []) ?? word) : word));
  const roots = [
    ...unshipped.filter(isFile).map((file) => localPath(file)),
    ...shipped.usable.map(({ path }) => path),
  ];
  const texts: [string, string][] = [["the mapper", mapper.line]];
  // A program that only the workers have cannot be read.
  const isProgramAtHand = links.has(topOf(mapper.program)) || isFile(unshipped[0] ?? "");
  let isCertain = isProgramAtHand && shipped.usable.every(({ folder }) => folder !== "archives");
  let bytes = 0;
  for (const root of roots) {
    for await (const { path, length } of filesUnder(root, context)) {
      if (texts.length > MAX_CODE_FILES) return { texts, isCertain: false };
      const text = bytes + length > MAX_CODE_BYTES ? undefined : await textOf(path, context);
      if (text === undefined || ZIP_OR_GZIP.some((magic) => text.startsWith(magic))) isCertain = false;
      bytes += text?.length ?? 0;
      texts.push([path.name, text ?? ""]);
    }
  }
  return { texts, isCertain };
}

/** Python follows a script's link before it looks for modules beside it, and each shipped file lies alone. */
export async function checkImports(job: ResolvedJob, context: RunnerContext): Promise<Finding[]> {
  const links = linksOf(job.shipped.usable);
  if (/(?:^| )PYTHONPATH=/.test(job.conf.get(Key.streamEnvironment, ""))) return [];
  const commands = job.commands.filter(({ line }) => !line.includes("PYTHONPATH"));
  const scripts = commands.flatMap(({ words }) =>
    // Only the first two words are surely run by Python itself: a wrapper may set the path.
    words.slice(0, 2).flatMap((word) => (word.endsWith(".py") && links.get(word.replace(/^\.\//, ""))) || []),
  );
  for (const script of new Set(scripts)) {
    const text = (await textOf(script.path, context)) ?? "";
    if (text.includes("sys.path")) continue;
    for (const [, name] of text.matchAll(/^[ \t]*(?:import|from)[ \t]+(\w+)/gm)) {
      const imported = links.get(`${name}.py`) ?? links.get(name);
      if (imported === undefined || imported === script) continue;
      const message = `${linkName(script)} imports ${name}, which Python will not find: shipped files are links, and do not lie side by side.`;
      return [jobWarning("IMPORT_NOT_FOUND", message, "Add -cmdenv PYTHONPATH=. to the job's options.")];
    }
  }
  return [];
}

/** A character for each byte, so that the strings of a compiled program show too. Undefined if unreadable. */
async function textOf(path: Path, { stores, observer }: RunnerContext): Promise<string | undefined> {
  try {
    const chunks = (await stores.of(path)).read(path, { signal: observer.signal });
    return (await collectBytes(chunks)).toString("latin1");
  } catch (error) {
    curable(error);
    return undefined;
  }
}
