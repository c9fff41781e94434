// The reply to a listing. The SDK would read it too, but builds a tree first and takes four times as long.
import { SaxesParser } from "saxes";
import { precedes } from "../../core/support/utf8.js";
import type { PageQuery } from "./bucket.js";
import { badS3Reply } from "./failures.js";

export interface S3Object {
  readonly key: string;
  readonly length: number;
  readonly modificationTime: number;
  /** Its ETag, without quotes. A listing gives it only on request. */
  readonly version?: string;
}

export interface ObjectPage {
  readonly objects: readonly S3Object[];
  /** Each ends in a slash. */
  readonly prefixes: readonly string[];
  /** Where the next page starts; absent on the last. */
  readonly next?: string;
}

/** Checks all that can be checked, since a page that is misread would make a smaller plan. */
export function readPage(
  xml: string,
  { prefix, withVersions }: PageQuery,
  version: 1 | 2,
  server: string,
): ObjectPage {
  const reply = elementsOf(withVersions ? xml : withoutUnused(xml));
  const cutShort = (): Error => badS3Reply(server, "a reply that is cut short, or is no listing");
  if (reply === undefined) throw cutShort();
  const { fields } = reply;
  const isEncoded = fields.get("EncodingType") === "url";
  const decode = (text: string): string => {
    const key = isEncoded ? decodeKey(text) : text;
    if (!key?.startsWith(prefix)) throw badS3Reply(server, "a key that was not asked for");
    return key;
  };
  const { objects } = reply;
  for (const object of objects) {
    object.key = decode(object.key);
    withValidSize(object, server);
  }
  const prefixes = reply.prefixes.map((text) => decode(text));
  const truncated = fields.get("IsTruncated")?.trim().toLowerCase();
  if (Number(fields.get("KeyCount")) > objects.length + prefixes.length) throw cutShort();
  if (truncated === "false") return { objects, prefixes };
  if (truncated !== "true") throw cutShort();

  const marker = fields.get("NextMarker");
  // Version 1 need not name a marker, and then goes on from the page's last entry.
  const ends = [objects.at(-1)?.key ?? "", prefixes.at(-1) ?? ""];
  const next =
    version === 2
      ? fields.get("NextContinuationToken")
      : marker
        ? decode(marker)
        : ends[precedes(ends[0], ends[1]) ? 1 : 0];
  if (next) return { objects, prefixes, next };
  throw badS3Reply(server, `part of a listing with no way to go on; try fs.s3a.list.version=${3 - version}`);
}

export function withValidSize(object: S3Object, server: string): S3Object {
  if (Number.isSafeInteger(object.length) && object.length >= 0) return object;
  throw badS3Reply(server, "an object without a valid size");
}

/** Servers differ in whether they quote an ETag. */
export function bareTag(etag: string): string {
  return etag.replaceAll('"', "");
}

/** Whether the entries ascend, and all come after the key `after`. */
export function isInOrder(after: string, entries: readonly (S3Object | string)[]): boolean {
  for (const entry of entries) {
    const key = typeof entry === "string" ? entry : entry.key;
    if (!precedes(after, key)) return false;
    after = key;
  }
  return true;
}

interface Elements {
  /** The text of each element directly under the root. */
  readonly fields: Map<string, string>;
  /** Their keys may still be encoded, since the field that says so may come last. */
  readonly objects: { key: string; length: number; modificationTime: number; version?: string }[];
  readonly prefixes: string[];
}

/** Undefined unless the XML is whole. */
function elementsOf(xml: string): Elements | undefined {
  const found: Elements = { fields: new Map(), objects: [], prefixes: [] };
  let [depth, text, isInPrefixes] = [0, "", false];
  let object: Elements["objects"][number] | undefined;
  const parser = new SaxesParser({ position: false });
  parser.on("opentag", ({ name }) => {
    text = "";
    if (++depth !== 2) return;
    object = name === "Contents" ? { key: "", length: NaN, modificationTime: 0 } : undefined;
    isInPrefixes = name === "CommonPrefixes";
  });
  for (const event of ["text", "cdata"] as const) parser.on(event, (part) => (text += part));
  parser.on("closetag", ({ name }) => {
    if (depth === 3 && object) {
      if (name === "Key") object.key = text;
      else if (name === "Size") object.length = text.trim() ? Number(text) : NaN;
      else if (name === "LastModified") object.modificationTime = Date.parse(text) || 0;
      else if (name === "ETag") object.version = bareTag(text) || undefined;
    } else if (depth === 3 && isInPrefixes && name === "Prefix") found.prefixes.push(text);
    else if (depth === 2 && object) found.objects.push(object);
    else if (depth === 2) found.fields.set(name, text);
    depth--;
  });
  try {
    parser.write(xml).close();
    return found;
  } catch {
    return undefined;
  }
}

/** These elements are half of a page, and parsing is most of our work. Only in CDATA could a key look like one. */
function withoutUnused(xml: string): string {
  return xml.includes("<![CDATA[") ? xml : xml.replace(/<(ETag|StorageClass|Checksum\w+)>[^<]*<\/\1>/g, "");
}

function decodeKey(text: string): string | undefined {
  if (!/[%+]/.test(text)) return text;
  try {
    return decodeURIComponent(text.replaceAll("+", " "));
  } catch {
    return undefined;
  }
}
