// The mappers and reducers that come with Hadoop, which a Streaming job may name in place of a command.

import type { Configuration } from "../../config/configuration.js";
import { ClassKey } from "../../core/config/keys.js";
import { javaString, LONG, NULL, TEXT, type PairTypes, type Writable } from "../../records/writables.js";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { copyGroups, type KeyGroups, type RecordSink } from "../sort/record-groups.js";
import { aggregate } from "./aggregate.js";
import { classMeaning } from "./streaming-settings.js";
import { converting, stringWriter, type SinkFor } from "./typed-sinks.js";

// Java's regular expressions, as far as JavaScript's mean the same. Anything else is refused, not guessed at.

const SPACE = " \\t\\n\\x0b\\f\\r";
const OUTSIDE_A_CLASS = new Map([
  ["\\s", `[${SPACE}]`],
  ["\\S", `[^${SPACE}]`],
  [".", "[^\\n\\r\\x85\\u2028\\u2029]"],
  ["]", "\\]"],
  ["}", "\\}"],
]);

/** A pattern that finds every match. `setting` is what a refusal blames. */
function javaPattern(source: string, setting: string): RegExp {
  let inClass = false;
  const translate = (token: string): string => {
    const differs = inClass ? ["[", "[^", "&&", "\\S", "\\v"] : ["\\v"];
    if (differs.includes(token) || /^\[\^?\]$/.test(token))
      throw new SyntaxError(`${token} means something else here`);
    // Java lets any punctuation be escaped.
    if (/^\\[ -~]$/.test(token) && !/[a-z\d]/i.test(token)) return `\\x${token.charCodeAt(1).toString(16)}`;
    const wasInClass = inClass;
    inClass = wasInClass ? token !== "]" : token.startsWith("[");
    return wasInClass ? (token === "\\s" ? SPACE : token) : (OUTSIDE_A_CLASS.get(token) ?? token);
  };
  try {
    return new RegExp(source.replace(/\\p\{\w+\}|\{\d+,?\d*\}|\[\^?\]?|\\.|&&|[.\]}]/gis, translate), "gu");
  } catch (error) {
    const cause = messageOf(error).split(": ").at(-1);
    throw new SplitwrightError(
      "UNSUPPORTED_OPTION",
      `the local runner cannot take ${setting} as a regular expression: ${cause}.`,
      {
        cure: "Mend it, write it without syntax that only Java has, or use --runner yarn.",
      },
    );
  }
}

/** Java's `String.split`, which drops empty fields at the end. */
function javaSplit(text: string, pattern: RegExp): string[] {
  const fields: string[] = [];
  let start = 0;
  for (const { index, 0: match } of text.matchAll(pattern)) {
    if (index === 0 && match === "") continue;
    fields.push(text.slice(start, index));
    start = index + match.length;
  }
  if (start === 0) return [text];
  for (fields.push(text.slice(start)); fields.at(-1) === "";) fields.pop();
  return fields;
}

export type Mapper = (output: SinkFor) => SinkFor;
export type Reducer = (groups: KeyGroups, types: PairTypes, output: SinkFor) => void;

const TEXT_TYPES = { key: TEXT, value: TEXT };

/** Undefined for a command. */
export function stockMapper(conf: Configuration): Mapper | undefined {
  switch (classMeaning(conf, ClassKey.mapred.mapper)) {
    case "pipe":
      return undefined;
    case "identity":
      return (output) => output;
    case "inverse":
      return inverseMapper;
    case "tokens":
      return countingMapper("TokenCountMapper", /[^ \t\n\r\f]+/g, 0);
    case "regex":
      return regexMapper(conf);
    case "fields":
      return fieldMapper(conf);
  }
}

/** Undefined for a command, and for a job without a combiner. */
export function stockReducer(conf: Configuration, role: "combiner" | "reducer"): Reducer | undefined {
  switch (classMeaning(conf, `mapred.${role}.class`)) {
    case "pipe":
    case "none":
      return undefined;
    case "identity":
      return (groups, types, output) => copyGroups(groups, output(types));
    case "aggregate":
      return aggregating("reduce");
    case "aggregatePartly":
      return aggregating("combine");
    case "sum":
      return longSumReducer;
    case "fields":
      return fieldReducer(conf);
  }
}

function requireType(step: string, field: "key" | "value", types: PairTypes, wanted: Writable): void {
  if (types[field] === wanted) return;
  throw new SplitwrightError(
    "CLASS_MISMATCH",
    `${step} takes a ${field} of ${wanted.className}, and is given ${types[field].className}.`,
    { cure: "Use another class or a command, or change what comes before it." },
  );
}

const inverseMapper: Mapper = (output) => (types) => {
  const sink = output({ key: types.value, value: types.key });
  return {
    write: (key, keyStart, keyEnd, value, valueStart, valueEnd) =>
      sink.write(value, valueStart, valueEnd, key, keyStart, keyEnd),
  };
};

/** Writes a 1 for each match in each value. */
function countingMapper(name: string, pattern: RegExp, group: number): Mapper {
  return (output) => (types) => {
    requireType(name, "value", types, TEXT);
    const write = stringWriter(output({ key: TEXT, value: LONG }));
    return {
      write(_key, _keyStart, _keyEnd, value, start, end) {
        for (const match of value.toString("utf8", start, end).matchAll(pattern)) {
          if (match[group] === undefined) {
            throw new SplitwrightError(
              "BAD_RECORD",
              `${name} matched "${match[0].slice(0, 80)}" without its group ${group}.`,
              {
                cure: "Choose a group that takes part in every match.",
              },
            );
          }
          write(match[group], "1");
        }
      },
    };
  };
}

function regexMapper(conf: Configuration): Mapper {
  const key = "mapreduce.mapper.regex";
  if (conf.get(key) === undefined) {
    throw new SplitwrightError("BAD_CONF_VALUE", `RegexMapper needs ${key}.`, {
      cure: "Set it to the pattern to count.",
    });
  }
  // The two dots are Hadoop's.
  const group = conf.getInt("mapreduce.mapper.regexmapper..group", 0);
  return countingMapper("RegexMapper", javaPattern(conf.get(key, ""), conf.describe(key)), group);
}

function aggregating(stage: "combine" | "reduce"): Reducer {
  return (groups, types, output) => {
    for (const field of ["key", "value"] as const) requireType("aggregate", field, types, TEXT);
    aggregate(groups, output(TEXT_TYPES), stage);
  };
}

const longSumReducer: Reducer = (groups, types, output) => {
  requireType("LongSumReducer", "value", types, LONG);
  const sink = output(types);
  while (groups.nextKey()) {
    let sum = 0n;
    while (groups.nextValue())
      sum += BigInt(groups.value.toString("latin1", groups.valueStart, groups.valueEnd));
    const value = Buffer.from(String(BigInt.asIntN(64, sum)));
    sink.write(groups.key, groups.keyStart, groups.keyEnd, value, 0, value.length);
  }
};

/** FieldSelectionMapReduce's choice of fields for one stage. A side that selects nothing is absent. */
interface FieldSelection {
  readonly separator: string;
  readonly split: (line: string) => string[];
  readonly key?: (fields: readonly string[]) => string;
  readonly value?: (fields: readonly string[]) => string;
}

const MAX_SELECTED_FIELD = 1_000_000;

function fieldSelection(conf: Configuration, stage: "map" | "reduce"): FieldSelection {
  const separatorKey = "mapreduce.fieldsel.data.field.separator";
  const specKey = `mapreduce.fieldsel.${stage}.output.key.value.fields.spec`;
  const separator = conf.get(separatorKey, "\t");
  const pattern = javaPattern(separator, conf.describe(separatorKey));
  const side = (spec: string, takesRest: boolean): FieldSelection["key"] => {
    const chosen: number[] = [];
    let restFrom: number | undefined;
    for (const item of spec.split(",").filter(Boolean)) {
      const [, first, dash, last] = /^(\d*)(-?)(\d*)$/.exec(item) ?? [];
      if (first === undefined || Math.max(Number(first), Number(last)) > MAX_SELECTED_FIELD) {
        throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(specKey)}.`, {
          cure: "Write the key's fields, a colon and the value's, counted from 0, such as 2,0:3-5,7-.",
        });
      }
      if (dash && last === "") restFrom = takesRest ? Number(first) : undefined;
      else for (let field = Number(first); field <= Number(dash ? last : first); field++) chosen.push(field);
    }
    if (chosen.length === 0 && restFrom === undefined) return undefined;
    return (fields) => {
      const selected = [...chosen.map((field) => fields[field] ?? ""), ...fields.slice(restFrom ?? Infinity)];
      // Hadoop ends each field with the separator, and then drops one character however long that is.
      return selected
        .map((field) => field + separator)
        .join("")
        .slice(0, -1);
    };
  };
  const [keySpec, valueSpec = ""] = conf.get(specKey, "0-:").split(":");
  return {
    separator,
    split: (line) => javaSplit(line, pattern),
    key: side(keySpec, false),
    value: side(valueSpec, true),
  };
}

function fieldMapper(conf: Configuration): Mapper {
  const selection = fieldSelection(conf, "map");
  const [key, value] = selection.key ? [selection.key, selection.value] : [selection.value, undefined];
  const ignoresKey = classMeaning(conf, ClassKey.mapred.inputFormat) === "text";
  return (output) => (types) => {
    const write = stringWriter(output(TEXT_TYPES));
    // Hadoop puts nothing between the input's key and value, and `converting` leaves them side by side.
    const select: RecordSink = {
      write(record, keyStart, _keyEnd, _record, valueStart, valueEnd) {
        const fields = selection.split(record.toString("utf8", ignoresKey ? valueStart : keyStart, valueEnd));
        write(key?.(fields) ?? "", value?.(fields) ?? "");
      },
    };
    return converting(javaString(types.key), javaString(types.value), select);
  };
}

function fieldReducer(conf: Configuration): Reducer {
  const { separator, split, key, value } = fieldSelection(conf, "reduce");
  return (groups, types, output) => {
    for (const field of ["key", "value"] as const) requireType("FieldSelectionMapReduce", field, types, TEXT);
    const write = stringWriter(output({ key: key ? TEXT : NULL, value: value ? TEXT : NULL }));
    while (groups.nextKey()) {
      const head = groups.key.toString("utf8", groups.keyStart, groups.keyEnd) + separator;
      while (groups.nextValue()) {
        const fields = split(head + groups.value.toString("utf8", groups.valueStart, groups.valueEnd));
        write(key?.(fields) ?? "", value?.(fields) ?? "");
      }
    }
  };
}
