import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import type { FileSystem } from "../../fs/file-system.js";
import type { Path } from "../../core/fs/path.js";
import type { WriteOptions } from "../../plan/split-files.js";
import { META_FILE, metaHeader, SPLIT_FILE, SPLIT_HEADER } from "../../core/plan/split-format.js";
import { CUSTOM_SPLIT_CLASS } from "../../runner/runner.js";
import { formatCount, plural } from "../../core/support/format.js";
import { WireWriter } from "../../support/data-streams.js";
import type { InputSplit } from "../../task/job-module.js";
import { jobError } from "../job-findings.js";

/** The splits that a module's own input format made, as split files. */
export class CustomSplits {
  readonly count: number;
  private readonly split: Buffer;
  private readonly meta: Buffer;

  constructor(splits: readonly InputSplit[], conf: Configuration) {
    const maxHosts = conf.getInt(Key.maxLocations, 15);
    const split = new WireWriter().bytes(SPLIT_HEADER);
    const meta = new WireWriter().bytes(metaHeader(splits.length));
    for (const each of splits.toSorted((a, b) => b.length - a.length)) {
      const hosts = each.hosts?.slice(0, maxHosts) ?? [];
      meta.vlong(hosts.length);
      for (const host of hosts) meta.text(host);
      meta.vlong(split.length).vlong(each.length);
      split.text(CUSTOM_SPLIT_CLASS).text(JSON.stringify(each));
    }
    this.count = splits.length;
    this.split = split.finish();
    this.meta = meta.finish();
  }

  /** The two limits that hold for a planner's splits hold for these too. */
  limitFindings(conf: Configuration): Finding[] {
    const findings: Finding[] = [];
    const cure = "Have getSplits return fewer splits, or lift the limit.";
    const maxMaps = conf.getInt(Key.maxMaps, -1);
    if (maxMaps >= 0 && this.count > maxMaps) {
      const message = `getSplits gave ${plural(this.count, "split")}, and ${Key.maxMaps} allows ${formatCount(maxMaps)}.`;
      findings.push(jobError("TOO_MANY_MAPS", message, cure, { [Key.maxMaps]: "-1" }));
    }
    const maxBytes = conf.getSize(Key.maxMetaInfoSize, 10_000_000);
    if (maxBytes > 0 && this.meta.length > maxBytes) {
      const message = `${META_FILE} would have ${plural(this.meta.length, "byte")}, and ${Key.maxMetaInfoSize} allows ${formatCount(maxBytes)}.`;
      findings.push(jobError("METAINFO_TOO_LARGE", message, cure, { [Key.maxMetaInfoSize]: "-1" }));
    }
    return findings;
  }

  async write(fileSystem: FileSystem, directory: Path, options: WriteOptions): Promise<void> {
    await fileSystem.create(directory.child(SPLIT_FILE), this.split, options);
    await fileSystem.create(directory.child(META_FILE), this.meta, options);
  }
}
