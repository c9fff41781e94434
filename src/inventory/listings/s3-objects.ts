import { FileFlag } from "../inventory.js";
import { UNKNOWN_BLOCK_SIZE } from "./block-sizes.js";
import { quoted, type Listing } from "./listing.js";

/** Adds an object as S3A would show it. `root` is the bucket's URI, or empty if the listing does not name it. */
export function addObject(listing: Listing, root: string, key: string, size: number): void {
  if (key === "" || key === "/" || key.endsWith("_$folder$")) return;
  const isMarker = key.endsWith("/");
  const path = `/${isMarker ? key.slice(0, -1) : key}`;
  if (/\/\.{0,2}(?:\/|$)/.test(path)) {
    listing.note(
      "KEYS_OMITTED",
      `left out keys that no Hadoop path can name, first ${quoted(key)} on line ${listing.line} of ${listing.name}. ` +
        'Rename those with an empty, "." or ".." part.',
    );
  } else if (isMarker) listing.inventory.addFile(root + path, 0, 0, FileFlag.directory);
  else listing.inventory.addFile(root + path, size, UNKNOWN_BLOCK_SIZE);
}

/** Adds an object that an S3 Inventory report lists. */
export function addReportedObject(listing: Listing, bucket: string, key: string, size: number): void {
  if (!/^[\w.-]+$/.test(bucket))
    throw listing.bad(`${quoted(bucket)} is no bucket name`, "Download the report again.");
  addObject(listing, `s3a://${bucket}`, key, size);
}
