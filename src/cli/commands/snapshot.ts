import type { Command } from "commander";
import { Stores } from "../../fs/stores.js";
import { checkSnapshotTarget, writeSnapshotWith } from "../../inventory/snapshot-writer.js";
import { listInput } from "../../plan/plan-splits.js";
import { formatBytes, plural, printable } from "../../core/support/format.js";
import { TABLE_FORMATS } from "../../core/tables/formats.js";
import { tableOf } from "../../core/tables/scanned-table.js";
import { addExamples } from "../options.js";
import {
  addPlanOptions,
  inPlanSession,
  planOptions,
  refuseToOverwrite,
  rowsOption,
  whereOption,
  type PlanFlags,
} from "../plan-options.js";
import { print } from "../terminal.js";

interface Flags extends PlanFlags {
  readonly out: string;
}

export function define(command: Command): void {
  addPlanOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .requiredOption("--out <file>", "where to save the snapshot, on this machine")
    .addOption(whereOption())
    .addOption(rowsOption())
    .action(snapshot);
  addExamples(
    command,
    "splitwright snapshot hdfs://namenode:8020/logs --recursive --out logs.snapshot",
    "splitwright snapshot --inventory fsck.txt.gz --out logs.snapshot",
    "splitwright plan --inventory logs.snapshot '/logs/2026-01-*'",
  );
}

function snapshot(paths: string[], flags: Flags): Promise<void> {
  return inPlanSession(flags, async (session) => {
    // A mistaken --out should not cost a listing.
    await checkSnapshotTarget(flags.out);
    await refuseToOverwrite("--out", flags.out, flags);
    const stores = new Stores(session.conf, session);
    const listing = listInput(planOptions(paths, flags, session), stores);
    const { inventory, skipped, units } = await listing.finally(() => stores.close());
    for (const note of inventory.notes) session.onWarning?.(note);
    const directory = skipped.firstWith("subdirectory");
    if (directory) {
      const message = `sub-directories such as ${directory.path} were not listed, so no plan can include them.`;
      inventory.notes.push({ code: "LISTING_NOT_RECURSIVE", message });
    }
    const table = tableOf(inventory);
    const bytes = await writeSnapshotWith(inventory, flags.out, units?.toAttachments() ?? {}, session);
    const more = table
      ? ` of ${TABLE_FORMATS[table.format].kind} at ${table.version}`
      : `, ${plural(inventory.blockCount, "block")}`;
    const input = `${plural(inventory.fileCount, "file")}${printable(more)}, ${formatBytes(inventory.totalBytes)}`;
    const left = skipped.length > 0 ? `; ${plural(skipped.length, "entry", "entries")} skipped` : "";
    const layouts = units ? `; the layouts of ${plural(units.knownFiles, "file")} kept` : "";
    await print(`Saved ${printable(flags.out)} (${formatBytes(bytes)}): ${input}${layouts}${left}\n`);
  });
}
