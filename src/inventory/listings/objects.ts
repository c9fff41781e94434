import { familyOfScheme } from "../../config/store-traits.js";
import { FileFlag } from "../../core/inventory/inventory.js";
import { UNKNOWN_BLOCK_SIZE } from "./block-sizes.js";
import { quoted, type Listing } from "./listing.js";

export interface ListedObject {
  readonly key: string;
  readonly size: number;
  /** Milliseconds since 1970, or NaN. */
  readonly modified: number;
  readonly owner?: string;
}

/** Adds an object as Hadoop would show it. `root` is the bucket's URI, or empty if the listing does not name it. */
export function addObject(
  listing: Listing,
  root: string,
  { key, size, modified, owner }: ListedObject,
): void {
  if (key === "" || key === "/") return;
  if (key.endsWith("_$folder$") && (root ? root.startsWith("s3") : isOnS3(listing))) return;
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
  if (isMarker) listing.add(root + path, 0, 0, FileFlag.directory);
  else listing.add(root + path, size, UNKNOWN_BLOCK_SIZE);
  listing.inventory.describeLast(modified, owner);
}

/** Adds an object that an S3 Inventory report lists. */
export function addReportedObject(listing: Listing, bucket: string, object: ListedObject): void {
  if (!/^[\w.-]+$/.test(bucket))
    throw listing.bad(`${quoted(bucket)} is no bucket name`, "Download the report again.");
  addObject(listing, `${listing.stores.usual.scheme}://${bucket}`, object);
}

/** For a format whose rows do not say which store they are on. */
export function noteUnnamedStore(listing: Listing): void {
  const { scheme, authority } = listing.stores.usual;
  if (authority !== "") return;
  if (isOnS3(listing)) {
    listing.note(
      "NO_BUCKET",
      `${listing.name} does not name its bucket, so each key is planned as /KEY. Name it in the input path, or with --fs ${scheme}://BUCKET.`,
    );
  } else {
    listing.note(
      "NO_STORE",
      `${listing.name} does not name its store, so each file is planned as /PATH, as if on ${scheme}. Name the store in the input path, or with --fs.`,
    );
  }
}

function isOnS3({ stores }: Listing): boolean {
  return familyOfScheme(stores.usual.scheme) === "s3";
}

/** Tells a report's binary formats by their first bytes. A title may start with ORC too, but has no control bytes. */
export function tableFormatOf(head: Buffer): "Parquet" | "ORC" | undefined {
  if (head.toString("latin1", 0, 4) === "PAR1") return "Parquet";
  return head.toString("latin1", 0, 3) === "ORC" && head.some((byte) => byte <= 8) ? "ORC" : undefined;
}
