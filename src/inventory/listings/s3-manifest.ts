import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, SplitwrightError } from "../../support/errors.js";
import { formatBytes, printable } from "../../support/format.js";
import { Source } from "../source.js";
import { S3, settleBlocks } from "./block-sizes.js";
import { quoted, type Listing } from "./listing.js";
import { readPart } from "./s3-inventory.js";

interface Manifest {
  readonly fileFormat?: unknown;
  readonly fileSchema?: unknown;
  readonly files?: unknown;
}

const MAX_MANIFEST_BYTES = 16 * 2 ** 20;

/** Reads a whole S3 Inventory report from its manifest.json and the parts that lie near it. */
export async function read(source: Source, listing: Listing): Promise<void> {
  const { schema, keys } = await readManifest(source);
  // All are found first, so that a missing one is reported before the others are read.
  const parts = keys.map((key) => findPart(listing, key));
  for (const file of parts) {
    const part = await Source.open(file, listing.options);
    try {
      listing.name = file;
      listing.line = 0;
      await readPart(part, listing, schema);
    } finally {
      await part.close();
    }
  }
  listing.name = source.name;
  settleBlocks(listing, S3);
}

async function readManifest(source: Source): Promise<{ schema: string[]; keys: string[] }> {
  const refuse = (problem: string): Error =>
    new SplitwrightError("BAD_INVENTORY", `the S3 Inventory manifest ${source.name} ${problem}.`);
  const bytes = Buffer.allocUnsafe(MAX_MANIFEST_BYTES + 1);
  const size = await source.fill(bytes);
  if (size > MAX_MANIFEST_BYTES)
    throw refuse(`is past the limit of ${formatBytes(MAX_MANIFEST_BYTES)}. Give it as S3 wrote it`);
  let manifest: Manifest;
  try {
    manifest = JSON.parse(new TextDecoder().decode(bytes.subarray(0, size))) as Manifest;
  } catch (error) {
    throw refuse(`is damaged or cut short (${printable(messageOf(error))}). Download it again`);
  }
  const { fileFormat = "CSV", fileSchema, files } = manifest;
  if (typeof fileFormat === "string" && fileFormat.toUpperCase() !== "CSV") {
    throw refuse(
      `is for ${quoted(fileFormat)} files, and only CSV can be read. Set the inventory's output format to CSV`,
    );
  }
  const keys = Array.isArray(files)
    ? files.map((file) => (file as { key?: unknown } | null)?.key)
    : [undefined];
  if (typeof fileSchema !== "string" || !keys.every((key) => typeof key === "string")) {
    throw refuse('lacks "fileSchema", "files" or the "key" of a file. Download it again');
  }
  return { schema: fileSchema.split(","), keys };
}

/** S3 puts the parts in data/, beside the manifest's dated directory; people also gather them by hand. */
function findPart(listing: Listing, key: string): string {
  const home = dirname(listing.name);
  const name = basename(key);
  const places = [join(home, "..", "data", name), join(home, "data", name), join(home, name)];
  if (!key.split("/").includes("..")) places.push(join(home, key));
  const found = [...places, ...places.map((place) => place.replace(/\.gz$/, ""))].find((place) =>
    existsSync(place),
  );
  if (found !== undefined) return found;
  throw listing.incomplete(
    `its part ${quoted(name)} is not in ../data, in data or beside it`,
    `Download ${printable(key)} too.`,
  );
}
