// The options by which Spark's reader passes over single files.
import { optionKey, readerOption } from "../../../config/reader-options.js";
import type { Settings } from "../../../config/settings.js";
import { parseGlob } from "../../../fs/glob-pattern.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { parseTimestamp, timeZoneNamed, wallClockAt } from "../../../tables/filter/times.js";
import { badSetting } from "../../planner.js";
import { SessionKey, SparkOption } from "./spark-keys.js";

/** No zone is more than 18 hours from UTC, and Spark applies the offset twice. */
const ZONE_REACH_MS = 2 * 18 * 3_600_000;

export class FileFilters {
  /** A file that another time zone than this machine's might have decided otherwise. */
  doubtful?: number;
  private readonly tests: ((file: number) => boolean)[];

  constructor(
    private readonly conf: Settings,
    private readonly inventory: Inventory,
  ) {
    const { modifiedBefore, modifiedAfter } = SparkOption;
    this.tests = [this.byName(), this.byTime(modifiedBefore, -1), this.byTime(modifiedAfter, 1)].flatMap(
      (test) => test ?? [],
    );
  }

  accepts(file: number): boolean {
    for (const test of this.tests) if (!test(file)) return false;
    return true;
  }

  private byName(): ((file: number) => boolean) | undefined {
    const { conf, inventory } = this;
    const glob = readerOption(conf, SparkOption.nameFilter);
    if (!glob) return undefined;
    const patterns = parseGlob(`/${glob}`, conf.describe(optionKey(conf, SparkOption.nameFilter)));
    const tests = patterns.flatMap((names) => (names.length === 1 ? names : []));
    return (file) => {
      const name = inventory.name(file);
      return tests.some((test) => (typeof test === "string" ? test === name : test(name)));
    };
  }

  /** `side` is 1 to keep the files after the option's time, and -1 for those before it. */
  private byTime(option: string, side: number): ((file: number) => boolean) | undefined {
    const { conf, inventory } = this;
    const key = optionKey(conf, option);
    const text = conf.getTrimmed(key);
    if (text === undefined) return undefined;
    const zoneKey = [optionKey(conf, SparkOption.timeZone), SessionKey.timeZone].find(
      (key) => conf.get(key) !== undefined,
    );
    const zone = timeZoneNamed(zoneKey && conf.getTrimmed(zoneKey));
    if (zone === undefined)
      throw badSetting(
        conf,
        zoneKey as string,
        "is no time zone.",
        "Write one like UTC, Europe/Paris or +05:30.",
      );
    const threshold = parseTimestamp(text, zone);
    if (threshold === undefined)
      throw badSetting(conf, key, "is no time.", "Write one like 2026-06-01T13:00:00.");
    const thresholdMs = Number(threshold / 1000n);
    return (file) => {
      const modified = inventory.modificationTime(file);
      if (modified === undefined) {
        const problem = `needs the time of ${inventory.path(file)}, which the listing does not give.`;
        throw badSetting(conf, key, problem, "Plan from the store, or from a listing that has times.");
      }
      if (Math.abs(modified - thresholdMs) > ZONE_REACH_MS) return (modified - thresholdMs) * side > 0;
      if (zoneKey === undefined) this.doubtful ??= file;
      // Spark compares the threshold's instant with what the zone's clocks showed, as if that were UTC.
      return Number(wallClockAt(BigInt(Math.round(modified)) * 1000n, zone) - threshold) * side > 0;
    };
  }
}
