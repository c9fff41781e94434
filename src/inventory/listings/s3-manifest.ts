import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { formatBytes, plural, printable } from "../../core/support/format.js";
import { Source } from "../source.js";
import { settleBlocks } from "./block-sizes.js";
import { isJsonLine } from "./json-tools.js";
import { parseLines } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { readPart } from "./s3-inventory.js";

interface Manifest {
  readonly fileFormat?: unknown;
  readonly fileSchema?: unknown;
  readonly files?: unknown;
}

interface Part {
  readonly key: string;
  readonly size?: unknown;
  readonly MD5checksum?: unknown;
}

const MAX_MANIFEST_BYTES = 16 * 2 ** 20;
/** A gzip file of nothing has 20 bytes, and one of a single row over twice as many. */
const EMPTY_GZIP_BYTES = 30;

/** Reads a whole S3 Inventory report from its manifest.json and the parts that lie near it. */
export async function read(source: Source, listing: Listing): Promise<void> {
  const { schema, parts } = await readManifest(source, listing);
  // All are found first, so that a missing one is reported before the others are read.
  const files = parts.map((part) => findPart(listing, part));
  for (const [index, file] of files.entries()) {
    await checkDigest(listing, parts[index], file);
    const part = await Source.open(file, listing.options);
    try {
      listing.name = file;
      listing.line = 0;
      await readPart(part, listing, schema);
    } finally {
      listing.name = source.name;
      await part.close();
    }
  }
  if (listing.inventory.fileCount === 0) listing.note("LISTING_EMPTY", `${listing.name} lists no objects.`);
  settleBlocks(listing);
}

async function readManifest(source: Source, listing: Listing): Promise<{ schema: string[]; parts: Part[] }> {
  const refuse = (problem: string, cure: string = "Download it again."): Error =>
    new SplitwrightError("BAD_INVENTORY", `the S3 Inventory manifest ${source.name} ${problem}.`, { cure });
  let text = "";
  await parseLines(source, listing, {
    parse(line) {
      if (isJsonLine(line) || !listing.isAside(line)) text += `${line}\n`;
      listing.isPastHeader = text !== "";
      if (text.length <= MAX_MANIFEST_BYTES) return;
      throw refuse(`is past the limit of ${formatBytes(MAX_MANIFEST_BYTES)}`, "Give it as S3 wrote it.");
    },
  });
  listing.isPastHeader = false;
  let manifest: Manifest;
  try {
    manifest = JSON.parse(text) as Manifest;
  } catch (error) {
    throw refuse(`is damaged or cut short (${printable(messageOf(error))})`);
  }
  const { fileFormat = "CSV", fileSchema, files } = manifest;
  if (typeof fileFormat === "string" && !/^(?:CSV|Parquet|ORC)$/i.test(fileFormat)) {
    throw refuse(
      `is for ${quoted(fileFormat)} files, which cannot be read`,
      "Set the inventory's output format to CSV, ORC or Parquet.",
    );
  }
  const isPart = (file: unknown): file is Part => typeof (file as Partial<Part> | null)?.key === "string";
  if (typeof fileSchema !== "string" || !Array.isArray(files) || !files.every(isPart)) {
    throw refuse('lacks "fileSchema", "files" or the "key" of a file');
  }
  return { schema: fileSchema.split(","), parts: files };
}

/** S3 puts the parts in data/, beside the manifest's dated directory; people also gather and unpack them by hand. */
function findPart(listing: Listing, part: Part): string {
  const { key, size } = part;
  const home = dirname(listing.name);
  const name = basename(key);
  const places = [join(home, "..", "data", name), join(home, "data", name), join(home, name)];
  if (!key.split("/").includes("..")) places.push(join(home, key));
  const found = [...places, ...places.map((place) => place.replace(/\.gz$/, ""))].find((place) =>
    existsSync(place),
  );
  if (found === undefined) {
    throw listing.incomplete(
      `its part ${quoted(name)} is not in ../data, in data or beside it`,
      `Download ${printable(key)} too.`,
    );
  }
  const actual = statSync(found).size;
  const isWhole = isAsWritten(part, found)
    ? actual > 0 && (typeof size !== "number" || actual === size)
    : actual > 0 || (typeof size === "number" && size < EMPTY_GZIP_BYTES);
  if (isWhole) return found;
  const due = typeof size === "number" ? `, where S3 wrote ${plural(size, "byte")}` : "";
  throw listing.incomplete(
    `its part ${printable(found)} has ${plural(actual, "byte")}${due}`,
    `Download ${printable(key)} again.`,
  );
}

/** The manifest's size and digest do not hold for a part that has been unpacked. */
function isAsWritten(part: Part, file: string): boolean {
  return basename(file) === basename(part.key);
}

async function checkDigest(listing: Listing, part: Part, file: string): Promise<void> {
  if (typeof part.MD5checksum !== "string" || !isAsWritten(part, file) || !statSync(file).isFile()) return;
  const md5 = createHash("md5");
  await pipeline(createReadStream(file), md5, { signal: listing.options.signal });
  if (md5.digest("hex") === part.MD5checksum.toLowerCase()) return;
  throw listing.incomplete(
    `its part ${printable(file)} does not have the MD5 checksum that S3 recorded`,
    `Download ${printable(part.key)} again.`,
  );
}
