// The splits of HiveInputFormat: those of the table's own format, under Hive's least size and number.
import { Key } from "../../../config/keys.js";
import type { Settings } from "../../../config/settings.js";
import { suffixIndex } from "../../../inventory/name-scans.js";
import { configuredCodecs } from "../../../records/codec-suffixes.js";
import { SplitwrightError } from "../../../support/errors.js";
import { formatCount } from "../../../support/format.js";
import { timesFloat } from "../../packing/tez-grouper.js";
import type { KnownInput, PlanRequest } from "../../planner.js";
import { blockCutSizing, countAtBlocks } from "../block-cut.js";
import { miscasedFiles, warnOfMiscased } from "../codec-case.js";
import { blockSplits, type FormatCut } from "../format-splits.js";
import { blockSizes, MIB, sizeText } from "../planner-parts.js";
import { TezKey, tezSettings } from "../tez/tez-settings.js";
import { HIVE_RELEASES, HiveKey, hiveSize, isHive3, packing, skippedLinesKey } from "./hive-keys.js";
import { chooseStrategies, cutOrc } from "./orc-splits.js";
import { firstWithBytes, tableFormat } from "./table-format.js";
import { partitionCount, readLayout, type TableLayout } from "./table-layout.js";

export async function cutAsHive(request: PlanRequest): Promise<FormatCut> {
  const { conf, observer } = request;
  const format = tableFormat(request);
  if (format === undefined) {
    const message = `a saved listing does not show a table's format, and this one is taken not to be ORC. If it is, add -D ${HiveKey.strategy}=HYBRID, which is Hive's default.`;
    observer.onWarning?.({ code: "HIVE_ESTIMATED", message });
  }
  if ((format ?? "text") === "text") warnOfMiscased(request, HIVE_RELEASES);
  const layout = await readLayout(request);
  const asked = splitsAsked(conf, layout);
  const least = leastSize(request);
  const cut =
    format === "orc"
      ? cutOrc(request, chooseStrategies(request, layout, asked), least)
      : await cutOtherFormats(request, asked, least);
  if (asked < Infinity || cut.splitsNeeded === undefined) return cut;
  const { waves } = tezSettings(conf);
  return { ...cut, slotsNeeded: Math.ceil(cut.splitsNeeded / (isHive3(conf) ? waves : Math.trunc(waves))) };
}

/** First the file that tells the format, and then those that ORC's reader cuts at their stripes. */
export async function filesToOpen(input: KnownInput): Promise<number[]> {
  const { conf, inventory, footers } = input;
  const first = firstWithBytes(inventory);
  if (first < 0) return [];
  if (!footers?.isOpened(first)) return [first];
  if (tableFormat(input) !== "orc") return [];
  const layout = await readLayout(input);
  const { isEtl } = chooseStrategies(input, layout, splitsAsked(conf, layout));
  const files: number[] = [];
  for (let file = -1; (file = isEtl.indexOf(1, file + 1)) >= 0;) files.push(file);
  return files;
}

/** The readers of table formats cut a file whatever its name is. */
export function splittable(input: KnownInput): Uint8Array | undefined {
  if ((tableFormat(input) ?? "text") !== "text") return new Uint8Array(input.inventory.fileCount).fill(1);
  return isHive3(input.conf) ? miscasedFiles(input) : undefined;
}

/** How many splits Hive asks the format for, rounded down to an equal share for each partition. */
function splitsAsked(conf: Settings, layout: TableLayout): number {
  const partitions = partitionCount(layout) || 1;
  const inShares = (count: number): number => partitions * Math.floor(count / partitions);
  if (packing(conf) === "none") return inShares(conf.getInt(Key.maps, 2));
  const { slots, waves } = tezSettings(conf);
  // Hive 4 drops the fraction of the waves before it multiplies.
  const counted = isHive3(conf) ? waves : Math.trunc(waves);
  if (slots === undefined) return counted > 0 ? Infinity : 0;
  return inShares(isHive3(conf) ? timesFloat(slots, waves) : slots * counted);
}

function leastSize(request: PlanRequest): number {
  const { conf } = request;
  if (keepsFilesWhole(request)) return Number.MAX_SAFE_INTEGER;
  const given = hiveSize(conf, Key.minSize);
  // On Tez, Hive takes 0 or 1 for a mistake, and puts its own in place.
  if (given > 1 || packing(conf) === "none") return given;
  return Math.min(Math.floor(conf.getLongBytes(Key.hdfsBlockSize, 128 * MIB) / 2), tezSettings(conf).minSize);
}

/** A table with header or footer lines is not cut, except by Hive 4 if it is all plain text. */
function keepsFilesWhole(request: PlanRequest): boolean {
  const { conf, inventory } = request;
  const key = skippedLinesKey(conf);
  if (key === undefined) return false;
  const suffixes = configuredCodecs(conf).map(({ suffix }) => suffix);
  const isPlain =
    (tableFormat(request) ?? "text") === "text" && !suffixIndex(inventory, suffixes).some(Boolean);
  if (isHive3(conf) || !isPlain) return true;
  throw new SplitwrightError(
    "UNSUPPORTED_OPTION",
    `${conf.describe(key)} has Hive 4 read each file and take those lines off its splits, which is not modelled.`,
    { cure: "Leave it unset. The splits then differ only by the bytes of those lines." },
  );
}

async function cutOtherFormats(request: PlanRequest, asked: number, least: number): Promise<FormatCut> {
  const { inventory } = request;
  const total = inventory.totalBytes;
  const bounds = { least: Math.max(1, least), most: Math.floor(total / (asked || 1)), mostKey: Key.maps };
  const goal =
    asked === Infinity
      ? `goal = total / slots = 0, since ${TezKey.slots} is not set and the queue is taken to be ample`
      : `goal = total / splits that Hive asks for = ${sizeText(total)} / ${formatCount(asked || 1)} = ${sizeText(bounds.most)}`;
  const { formula, sizeFor } = blockCutSizing(inventory, bounds, [goal]);
  const cut = { splits: await blockSplits(request, bounds, true), formula, sizeFor };
  if (asked < Infinity) return cut;
  const fewestSplits = countAtBlocks(request, { ...bounds, most: total });
  const isFiner = fewestSplits < cut.splits.count && bounds.least < blockSizes(inventory).largest;
  return { ...cut, fewestSplits, splitsNeeded: isFiner ? total / bounds.least : undefined };
}
