import { FileFlag } from "../inventory.js";
import { UNKNOWN_BLOCK_SIZE } from "./block-sizes.js";
import { quoted, type Listing } from "./listing.js";

export interface S3Object {
  readonly key: string;
  readonly size: number;
  /** Milliseconds since 1970, or NaN. */
  readonly modified: number;
  readonly owner?: string;
}

/** Adds an object as S3A would show it. `root` is the bucket's URI, or empty if the listing does not name it. */
export function addObject(listing: Listing, root: string, { key, size, modified, owner }: S3Object): void {
  if (key === "" || key === "/" || key.endsWith("_$folder$")) return;
  const isMarker = key.endsWith("/");
  const path = `/${isMarker ? key.slice(0, -1) : key}`;
  if (/\/\.{0,2}(?:\/|$)/.test(path)) {
    listing.note(
      "KEYS_OMITTED",
      `left out keys that no Hadoop path can name, first ${quoted(key)} on line ${listing.line} of ${listing.name}. ` +
        'Rename those with an empty, "." or ".." part.',
    );
    return;
  }
  if (isMarker) listing.inventory.addFile(root + path, 0, 0, FileFlag.directory);
  else listing.inventory.addFile(root + path, size, UNKNOWN_BLOCK_SIZE);
  listing.inventory.describeLast(modified, owner);
}

/** Adds an object that an S3 Inventory report lists. */
export function addReportedObject(listing: Listing, bucket: string, object: S3Object): void {
  if (!/^[\w.-]+$/.test(bucket))
    throw listing.bad(`${quoted(bucket)} is no bucket name`, "Download the report again.");
  addObject(listing, `s3a://${bucket}`, object);
}

/** Tells a report's binary formats by their first bytes. A title may start with ORC too, but has no control bytes. */
export function tableFormatOf(head: Buffer): "Parquet" | "ORC" | undefined {
  if (head.toString("latin1", 0, 4) === "PAR1") return "Parquet";
  return head.toString("latin1", 0, 3) === "ORC" && head.some((byte) => byte <= 8) ? "ORC" : undefined;
}
