// Hadoop matches a codec's suffix in any letter case only from 3.4 on. Spark 3 and Hive 3 run on earlier releases.
import { suffixIndex } from "../../inventory/name-scans.js";
import { configuredCodecs } from "../../records/codec-suffixes.js";
import type { KnownInput } from "../planner.js";
import { chosenRelease, type Releases } from "./engine-settings.js";

/** By file: 1 if it has a codec's suffix, but not in lower case. Undefined if no file has. */
export function miscasedFiles({ inventory, conf }: KnownInput): Uint8Array | undefined {
  const suffixes = configuredCodecs(conf).map(({ suffix }) => suffix);
  const marks = suffixIndex(inventory, suffixes);
  if (marks.every((mark) => mark === 0)) return undefined;
  const exact = suffixIndex(inventory, suffixes, true);
  for (let file = 0; file < marks.length; file++)
    marks[file] = Number(marks[file] !== 0 && marks[file] !== exact[file]);
  return marks.includes(1) ? marks : undefined;
}

/** Unless release 4 was chosen, which decodes such files. */
export function warnOfMiscased(input: KnownInput, releases: Releases): void {
  const { conf, inventory, observer } = input;
  if (observer.onWarning === undefined) return;
  if (conf.get(releases.key) !== undefined && chosenRelease(conf, releases) >= 4) return;
  const file = miscasedFiles(input)?.indexOf(1);
  if (file === undefined) return;
  const message = `${inventory.path(file)} has a codec's suffix that is not in lower case. ${releases.engine} 3 sees no codec there, and takes the compressed bytes for text. Rename such files.`;
  observer.onWarning?.({ code: "SUFFIX_NOT_LOWER_CASE", message });
}
