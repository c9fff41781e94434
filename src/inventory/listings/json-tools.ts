// The JSON that common tools print. One reader, json-listing.ts, serves them all.

export interface JsonTool {
  readonly name: string;
  /** Matches the start of its output, and of no other tool's. */
  readonly telltale: RegExp;
  /** Stands for the kind of store that it lists, where it lists only one. */
  readonly scheme?: string;
  /** The names of an entry's fields. */
  readonly path: string;
  readonly size: string;
  readonly time: string;
  readonly owner?: string;
  readonly isDirectory?: string;
  /** The member that holds the entries, where they come inside an object. */
  readonly entries?: string;
  /** The members which say, by a true value, that more is to come; and the cure for that. */
  readonly more?: { readonly marks: readonly string[]; readonly cure: string };
  /** The member that lists directories in place of what they hold. */
  readonly prefixes?: string;
  /** It stops at this many entries, and by default says so only on standard error. */
  readonly pageSize?: number;
}

export const JSON_TOOLS: readonly JsonTool[] = [
  {
    name: "aws s3api list-objects-v2",
    telltale: /"(?:Contents|CommonPrefixes|RequestCharged|KeyCount|Key)"\s*:/,
    scheme: "s3a",
    path: "Key",
    size: "Size",
    time: "LastModified",
    entries: "Contents",
    more: {
      marks: ["IsTruncated", "NextToken", "NextContinuationToken"],
      cure: "List again without --max-items, --max-keys and --no-paginate.",
    },
    prefixes: "CommonPrefixes",
  },
  {
    name: "az storage fs file list",
    telltale: /"contentLength"\s*:/,
    scheme: "abfss",
    path: "name",
    size: "contentLength",
    time: "lastModified",
    owner: "owner",
    isDirectory: "isDirectory",
    more: {
      marks: ["nextMarker"],
      cure: "List with --show-next-marker, and append each further page, which --marker gives, to the file.",
    },
    pageSize: 5000,
  },
  {
    name: "rclone lsjson -R",
    telltale: /"IsDir"\s*:/,
    path: "Path",
    size: "Size",
    time: "ModTime",
    isDirectory: "IsDir",
  },
];

/** Whether a line, without its indent, is part of a JSON text. A prompt or a log line may start with a bracket too. */
export function isJsonLine(line: string): boolean {
  return /^(?:["{}\],:]|\[\s*(?:["{\]]|$))/.test(line);
}
