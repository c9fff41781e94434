import { SplitwrightError } from "../core/support/errors.js";
import { WireReader } from "../support/data-streams.js";

/** What a SequenceFile says of itself before its first record. */
export interface SequenceHeader {
  readonly keyClass: string;
  readonly valueClass: string;
  /** What is compressed: nothing, each record's value, or blocks of records. */
  readonly layout: "plain" | "record" | "block";
  /** Absent in the plain layout. */
  readonly codecClass?: string;
  readonly metadata: ReadonlyMap<string, string>;
  /** The 16 bytes that follow the -1 of every sync point. */
  readonly sync: Buffer;
  /** The header's own length, and so the offset of the first record. */
  readonly length: number;
}

export const SYNC_MARKER_BYTES = 16;

/** Every Hadoop release since 2007 writes this version. */
export const SEQUENCE_VERSION = 6;

/** Tells a header that goes on past the bytes at hand from one that is damaged. */
class MoreNeeded extends Error {}

/** Undefined if `bytes` end inside the header. `name` is what an error blames. */
export function parseSequenceHeader(
  bytes: Uint8Array,
  name: string = "the file",
): SequenceHeader | undefined {
  const reader = new WireReader(bytes, name);
  const take = (count: number): Buffer => {
    if (count > reader.remaining) throw new MoreNeeded();
    return reader.bytes(count);
  };
  const text = (): string => {
    // The marker and the rest of the header follow, so a whole header has room for the longest length.
    if (reader.remaining < SYNC_MARKER_BYTES) throw new MoreNeeded();
    return take(reader.vlong()).toString();
  };
  try {
    const magic = take(4);
    if (magic.toString("latin1", 0, 3) !== "SEQ") throw reader.damaged("it does not begin with SEQ");
    if (magic[3] !== SEQUENCE_VERSION) {
      throw new SplitwrightError(
        "DAMAGED_DATA",
        `${name} is a SequenceFile of version ${magic[3]}, and only version ${SEQUENCE_VERSION} is read here.`,
        { cure: "Write it again with a current Hadoop." },
      );
    }
    const [keyClass, valueClass] = [text(), text()];
    const [compressed, inBlocks] = take(2);
    const codecClass = compressed ? text() : undefined;
    const entries = take(4).readInt32BE();
    if (entries < 0) throw reader.damaged(`its header counts ${entries} metadata entries`);
    const metadata = new Map<string, string>();
    for (let entry = 0; entry < entries; entry++) metadata.set(text(), text());
    const sync = Buffer.from(take(SYNC_MARKER_BYTES));
    const layout = inBlocks ? "block" : compressed ? "record" : "plain";
    return { keyClass, valueClass, layout, codecClass, metadata, sync, length: reader.position };
  } catch (error) {
    if (error instanceof MoreNeeded) return undefined;
    throw error;
  }
}
