import type { SplitData } from "./split-data.js";

/**
 * Hadoop's reader goes wrong at the end of a split when a delimiter's first byte recurs in it: it doubles
 * records if the delimiter overlaps itself, as `++` does, and joins them if only a prefix does, as in `xxy`.
 */
export function confusesHadoop(delimiter: Buffer): boolean {
  return delimiter.includes(delimiter[0], 1);
}

/** Whether two occurrences can share bytes, as those of `++` do in `+++`. */
function overlapsItself(delimiter: Buffer): boolean {
  for (let shared = 1; shared < delimiter.length; shared++) {
    if (delimiter.subarray(0, shared).equals(delimiter.subarray(-shared))) return true;
  }
  return false;
}

/**
 * Which occurrences of a self-overlapping delimiter count depends on where the search began. This returns the
 * bytes before a split, back to a point that no occurrence spans: a search from there agrees with one pass.
 */
export async function leadIn(data: SplitData, delimiter: Buffer): Promise<Buffer> {
  let before = Buffer.alloc(0);
  if (data.offset === 0 || data.backward === undefined || !overlapsItself(delimiter)) return before;
  const reach = delimiter.length - 1;
  let leadLength = reach;
  for await (const chunk of data.backward()) {
    before = Buffer.concat([chunk, before]);
    for (let point; (point = before.length - leadLength) >= reach;) {
      const spanning = before.subarray(point - reach, point + reach).indexOf(delimiter);
      if (spanning < 0) return before.subarray(point);
      leadLength += reach - spanning;
    }
  }
  return before;
}
