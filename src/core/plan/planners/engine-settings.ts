// Each engine that a planner predicts has one table of the settings that bear on its plan, and a list of releases.
import type { Settings } from "../../config/settings.js";
import { optionKey } from "../../config/reader-options.js";
import { SplitwrightError } from "../../support/errors.js";
import { badSetting, type EngineModel, type KnownInput, type Planner } from "../planner.js";

/** A row with neither `refusal` nor `idle` is modelled. */
export interface EngineSetting {
  readonly key: string;
  /** An option of Spark's reader, which matches in any letter case. */
  readonly isOption?: boolean;
  /** Its name is so common that, under another planner, it is likelier to be the job's own key. */
  readonly isPlainWord?: boolean;
  /** The first release that has it. Earlier ones pass over it. */
  readonly since?: number;
  /** For a value that would change the plan in a way that is not modelled: what follows the key in the error. */
  refusal?(value: string, conf: Settings): Refusal | undefined;
  /** Why it does nothing here, although it looks as if it would. */
  idle?(input: KnownInput): string | undefined;
  /** Why the value that a site file gives it does not count. */
  overruled?(conf: Settings): string | undefined;
}

export type Refusal = readonly [problem: string, cure: string];

/** A row of every engine's table. */
export const JAVA_PATH_FILTER: EngineSetting = {
  key: "mapreduce.input.pathFilter.class",
  refusal: (value) =>
    value
      ? ["is Java code, which cannot be applied here.", "Leave it unset, and choose the files with a glob."]
      : undefined,
};

/** A setting that was given, and has no effect. `reason` is a clause. */
export interface IdleSetting {
  readonly key: string;
  readonly reason: string;
  readonly cure: string;
}

export interface Releases {
  readonly engine: string;
  /** The key that chooses one. */
  readonly key: string;
  /** Those that are modelled, oldest first. The last is the default, and stands for its later minor releases. */
  readonly numbers: readonly number[];
}

/** The release to follow, as major.minor. A major number alone means the last of its line. */
export function chosenRelease(conf: Settings, { engine, key, numbers }: Releases): number {
  const newest = numbers[numbers.length - 1];
  const text = conf.getTrimmed(key);
  if (text === undefined) return newest;
  const [, major, minor] = /^(\d+)(?:\.(?:x|(\d))(?:\.[\w.-]+)?)?$/.exec(text) ?? [];
  const line = numbers.filter((number) => Math.trunc(number) === Number(major));
  const release = minor === undefined ? line.at(-1) : Number(`${major}.${minor}`);
  if (release !== undefined && (line.includes(release) || line.includes(newest))) return release;
  throw badSetting(
    conf,
    key,
    `is no release of ${engine} that is modelled.`,
    `Choose one of ${numbers.join(", ")}.`,
  );
}

/** A site file speaks for every job on the cluster; anything else was meant for this one. */
export function isSetForThisJob(conf: Settings, key: string): boolean {
  return (
    conf.isSetByUser(key) &&
    !conf.getPropertySources(key).some((source) => /(-site\.xml|spark-defaults\.conf)$/.test(source))
  );
}

/** The rows that are set, each with its key as the user spelled it. */
export function givenSettings(conf: Settings, table: readonly EngineSetting[]): EngineSetting[] {
  return table
    .filter(({ key }) => conf.spellingsOf(key).length > 0)
    .map((setting) => (setting.isOption ? { ...setting, key: optionKey(conf, setting.key) } : setting))
    .filter(({ key }) => conf.isSetByUser(key));
}

export function refuseUnmodelled(conf: Settings, { settings, releases }: EngineModel): void {
  const release = chosenRelease(conf, releases);
  for (const { key, since = 0, refusal } of givenSettings(conf, settings)) {
    const [problem, cure] = (since <= release && refusal?.(conf.getTrimmed(key, ""), conf)) || [];
    if (problem !== undefined)
      throw new SplitwrightError("UNSUPPORTED_OPTION", `${conf.describe(key)} ${problem}`, { cure });
  }
}

export function idleSettings(input: KnownInput, { settings, releases }: EngineModel): IdleSetting[] {
  const { conf } = input;
  const release = chosenRelease(conf, releases);
  return givenSettings(conf, settings).flatMap(({ key, since = 0, idle, overruled }) => {
    const reason = since > release ? `it came with ${releases.engine} ${since}` : idle?.(input);
    if (reason !== undefined)
      return isSetForThisJob(conf, key) ? { key, reason, cure: "Remove the setting." } : [];
    const overruling = overruled?.(conf);
    return overruling === undefined ? [] : { key, reason: overruling, cure: "Set it for the query." };
  });
}

export const ENGINE_DEFAULT = "the engine's default";

/** The engine's own value of a key, if that is the one in force. */
export function engineDefault({ defaults, model }: Planner, conf: Settings, key: string): string | undefined {
  if (defaults === undefined || !Object.hasOwn(defaults, key)) return undefined;
  const row = model?.settings.find((setting) => setting.key === key);
  const isInForce =
    !conf.isSetByUser(row?.isOption ? optionKey(conf, key) : key) || row?.overruled?.(conf) !== undefined;
  return isInForce ? defaults[key] : undefined;
}
