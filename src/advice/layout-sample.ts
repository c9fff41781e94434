import type { Configuration } from "../config/configuration.js";
import { Stores } from "../fs/stores.js";
import type { PlanOptions } from "../plan/plan-splits.js";
import type { SplitPlan } from "../core/plan/split-plan.js";
import { SplitwrightError } from "../core/support/errors.js";
import { tableOf } from "../core/tables/scanned-table.js";
import { UnitTable } from "../core/units/unit-table.js";
import type { AdviceOptions } from "./analysis.js";
import { countsLines } from "./cures.js";
import { FileSet } from "./file-set.js";

const SAMPLE_FILES = 32;
/** Avro files and SequenceFiles have no footer, and must be walked from end to end. */
const WALK_BYTES = 64 * 2 ** 20;
const SAMPLE_SECONDS = 10;

/**
 * Reads the layouts of the largest files that the plan cuts, or that outweigh its tasks. An explanation does not
 * depend on them, so a store that is slow or refuses to be read is reported and is no failure. A table is explained
 * from its log alone.
 */
export async function sampleLayouts(
  plan: SplitPlan,
  options: PlanOptions & { readonly conf: Configuration },
): Promise<AdviceOptions> {
  const { inventory } = plan;
  if (plan.units !== undefined || countsLines(plan) || tableOf(inventory)) return {};
  const { sizeFor } = plan.descriptor.sizing(plan, options.conf);
  const heavy = (2 * inventory.totalBytes) / plan.count;
  const isWanted = (file: number): boolean =>
    inventory.length(file) > Math.min(heavy, sizeFor(inventory.blockSize(file)));
  const files = FileSet.where(inventory, isWanted, SAMPLE_FILES).largest;
  if (files.length === 0) return {};

  const { readUnits } = await import("../units/read-units.js");
  const sample = new UnitTable(inventory.fileCount, true);
  const asRead = (): UnitTable => plan.descriptor.unitsAsRead?.(sample) ?? sample;
  const deadline = AbortSignal.timeout(SAMPLE_SECONDS * 1000);
  const signal = options.signal ? AbortSignal.any([options.signal, deadline]) : deadline;
  const stores = new Stores(options.conf, { ...options, signal }, options.fileSystems);
  try {
    await readUnits(inventory, stores, { ...options, signal, files, into: sample, walkBytes: WALK_BYTES });
    return { sample: asRead() };
  } catch (error) {
    options.signal?.throwIfAborted();
    if (deadline.aborted)
      return { sample: asRead(), sampleFailure: `it took more than ${SAMPLE_SECONDS} seconds.` };
    if (error instanceof SplitwrightError) return { sample: asRead(), sampleFailure: error.problem };
    throw error;
  } finally {
    await stores.close();
  }
}
