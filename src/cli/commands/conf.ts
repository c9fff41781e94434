import type { Command } from "commander";
import { currentName } from "../../config/deprecated-keys.js";
import { maskText } from "../../config/secrets.js";
import { messageOf, SplitwrightError } from "../../support/errors.js";
import { printable } from "../../support/format.js";
import {
  addConfOptions,
  addExamples,
  choiceOption,
  inSession,
  type ConfFlags,
  type Session,
} from "../options.js";
import { jsonText, print } from "../terminal.js";

interface Flags extends ConfFlags {
  readonly format: "text" | "json";
  readonly showSecrets?: boolean;
}

interface Row {
  readonly key: string;
  readonly value: string;
  readonly sources: readonly string[];
  readonly final: boolean;
}

export function define(command: Command): void {
  addConfOptions(command)
    .argument("[key]", "print this key's value alone; without it, every key with its source")
    .addOption(choiceOption("--format <name>", "how to print", ["text", "json"]).default("text"))
    .option("--show-secrets", "print keys, passwords and tokens unmasked")
    .action((key: string | undefined, flags: Flags) =>
      inSession(flags, (session) =>
        print(key === undefined ? everyKey(session, flags) : oneKey(key, session, flags)),
      ),
    );
  addExamples(
    command,
    "splitwright conf fs.defaultFS",
    "splitwright conf --conf my-job.xml -D mapreduce.job.reduces=4",
  );
}

function oneKey(key: string, session: Session, flags: Flags): string {
  if (session.conf.get(key) === undefined) {
    throw new SplitwrightError("KEY_NOT_SET", `${maskText(key)} is not set.`, {
      cure: `Run "splitwright conf" to list the keys that are, and check HADOOP_CONF_DIR and --conf.`,
    });
  }
  const row = rowOf(key, session, flags);
  if (flags.format === "json") return `${jsonText(row, 2)}\n`;
  // A script needs the exact value, separators and all.
  return `${process.stdout.isTTY ? printable(row.value) : row.value}\n`;
}

function everyKey(session: Session, flags: Flags): string {
  const keys = Array.from(session.conf, ([key]) => key).filter((key) => key === currentName(key));
  const properties = keys.map((key) => rowOf(key, session, flags));
  if (flags.format === "json") return `${jsonText({ properties }, 2)}\n`;
  const lines = properties.map(({ key, value, sources, final }) => {
    const origin = [...sources, ...(final ? ["final"] : [])].join(", ");
    return `${printable(`${key}=${value}`)}\t# ${printable(origin)}\n`;
  });
  return lines.join("");
}

function rowOf(key: string, { conf, onWarning }: Session, { showSecrets }: Flags): Row {
  let value = conf.getRaw(key);
  try {
    value = conf.get(key);
  } catch (error) {
    // One broken key should not hide the rest, which may show why it is broken.
    onWarning?.({ code: "SUBSTITUTION_TOO_DEEP", message: messageOf(error) });
  }
  return {
    key: currentName(key),
    value: (showSecrets ? value : conf.getMasked(key)) ?? "",
    sources: conf.getPropertySources(key),
    final: conf.isFinal(key),
  };
}
