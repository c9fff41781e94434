import type { Column } from "../../core/kernel/arena.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import type { Observer } from "../../core/support/observer.js";
import { Pace } from "../../core/support/pace.js";
import { MalformedProto, ProtoMessage, ProtoReader } from "../../support/protobuf.js";
import type { PlainFile, Source } from "../source.js";

// The container of a NameNode image: a signature, sections, a summary that locates them, and the summary's length.

/** The only sections that are ever read. SECRET_MANAGER, which holds the keys of delegation tokens, is not one. */
export type SectionName = "INODE" | "INODE_DIR" | "INODE_REFERENCE" | "STRING_TABLE";

interface Extent {
  readonly name: string;
  readonly start: number;
  readonly end: number;
}

const STOP = -1;
const SIGNATURE_BYTES = 8;
const CHUNK_BYTES = 2 ** 21;
const MAX_SUMMARY_BYTES = 2 ** 20;
/** The most that Hadoop's limits on blocks in a file and entries in a directory allow is about 40 MB. */
const MAX_MESSAGE_BYTES = 2 ** 26;

// Field numbers of fsimage.proto.
const Summary = { version: 1, codec: 3, sections: 4 } as const;
const Section = { name: 1, length: 2, offset: 3 } as const;

function damagedImage(file: string, evidence: string): SplitwrightError {
  return new SplitwrightError(
    "DAMAGED_IMAGE",
    `${file} is a NameNode image that is damaged or cut short: ${evidence}.`,
    {
      cure: "Check it against its .md5 file with md5sum -c, and fetch it again with hdfs dfsadmin -fetchImage.",
    },
  );
}

/** Reads the sections of an image as streams of length-prefixed messages. */
export class ImageFile {
  readonly pace: Pace;

  private constructor(
    readonly name: string,
    private readonly file: PlainFile,
    private readonly extents: readonly Extent[],
    /** A Java class, or empty. */
    private readonly codec: string,
    private readonly observer: Observer,
  ) {
    this.pace = new Pace(observer.signal);
  }

  static async open(source: Source, observer: Observer): Promise<ImageFile> {
    const { name } = source;
    const file = source.plainFile("a NameNode image");
    const { summary, start } = await readSummary(name, file);
    const extents = summary.messages(Summary.sections).map((section) => {
      const offset = section.number(Section.offset);
      return {
        name: section.text(Section.name),
        start: offset,
        end: offset + section.number(Section.length),
      };
    });
    // Sections follow each other without gaps, so none can lead into another one.
    let next = SIGNATURE_BYTES;
    for (const extent of extents.filter((extent) => !extent.name.endsWith("_SUB"))) {
      if (extent.start !== next || extent.end > start) {
        throw damagedImage(name, `the section ${printable(extent.name)} is not where the summary says`);
      }
      next = extent.end;
    }
    return new ImageFile(name, file, extents, summary.text(Summary.codec), observer);
  }

  damaged(evidence: string): SplitwrightError {
    return damagedImage(this.name, evidence);
  }

  malformed(section: SectionName): SplitwrightError {
    return this.damaged(`its ${section} section is malformed`);
  }

  /** As stored, so perhaps compressed. */
  sizeOf(section: SectionName): number {
    const { start, end } = this.extentOf(section);
    return end - start;
  }

  /**
   * Streams a section through `text`. `take` returns how many of the bytes there it has used, whole messages
   * only, or STOP. What it leaves is offered again, with more once it takes nothing. Until the section ends, it is
   * offered no less than `leastBytes`.
   */
  async scan(
    section: SectionName,
    text: Column<Uint8Array>,
    take: () => number,
    leastBytes: number = 1,
  ): Promise<void> {
    /** False once `take` has stopped the scan. */
    const offer = (least: number): boolean => {
      for (let used; text.length >= least && (used = take()) !== 0;) {
        if (used === STOP) return false;
        text.array.copyWithin(0, used, text.length);
        text.length -= used;
      }
      return true;
    };
    text.length = 0;
    try {
      for await (const chunk of this.contents(section)) {
        text.append(chunk);
        if (!offer(leastBytes)) return;
        if (text.length > Math.max(MAX_MESSAGE_BYTES, leastBytes)) throw new MalformedProto();
        if (this.pace.due()) await this.pace.turn();
      }
      if (offer(1) && text.length > 0) throw new MalformedProto();
    } catch (error) {
      if (error instanceof MalformedProto) throw this.malformed(section);
      if (codeOf(error) !== "DAMAGED_INPUT") throw error;
      throw this.damaged(`its ${section} section cannot be decompressed`);
    }
  }

  /** Calls `visit` with a reader of each message of a section. */
  eachMessage(
    section: SectionName,
    text: Column<Uint8Array>,
    visit: (message: ProtoReader) => void,
  ): Promise<void> {
    return this.scan(section, text, () => {
      const reader = new ProtoReader(text.view());
      let used = 0;
      for (; nextMessage(reader); used = reader.position = reader.end) visit(reader);
      return used;
    });
  }

  /** The header of a section. */
  async firstMessage(section: SectionName, text: Column<Uint8Array>): Promise<ProtoMessage> {
    let message: ProtoMessage | undefined;
    await this.scan(section, text, () => {
      const reader = new ProtoReader(text.view());
      if (!nextMessage(reader)) return 0;
      message = new ProtoMessage(reader.data.slice(reader.position, reader.end));
      return STOP;
    });
    if (message === undefined) throw this.malformed(section);
    return message;
  }

  private extentOf(section: SectionName): Extent {
    const extent = this.extents.find(({ name }) => name === section);
    if (extent === undefined) throw this.damaged(`it has no ${section} section`);
    return extent;
  }

  private async *contents(section: SectionName): AsyncGenerator<Uint8Array> {
    const whole = this.extentOf(section);
    if (this.codec === "") return yield* this.chunks(whole, whole.start, whole.end);
    const { codecNameOf, loadCodec } = await import("../../compression/codecs.js");
    if (codecNameOf(this.codec) === undefined) {
      throw new SplitwrightError(
        "UNSUPPORTED_CODEC",
        `${this.name} is compressed with ${printable(this.codec.slice(0, 100))}, which cannot be read here.`,
        { cure: "Turn it into text with hdfs oiv -p Delimited, and give that." },
      );
    }
    const codec = await loadCodec(this.codec, this.name);
    // Sub-sections lie inside their section. Where an image has both, each is a compressed stream of its own.
    const ends = this.extents
      .filter(({ name, end }) => name === `${section}_SUB` && end < whole.end)
      .map(({ end }) => end);
    let start = whole.start;
    for (const end of [...ends, whole.end]) {
      if (end < start) throw new MalformedProto();
      if (end > start) yield* codec.decompress(this.chunks(whole, start, end), { name: this.name });
      start = end;
    }
  }

  /** Reads one chunk ahead. A plain image's chunks take turns in two buffers; a decompressor may keep its own. */
  private async *chunks(section: Extent, start: number, end: number): AsyncGenerator<Uint8Array> {
    const buffers: Uint8Array[] = [];
    const read = async (at: number): Promise<Uint8Array> => {
      const size = Math.min(CHUNK_BYTES, end - at);
      const turn = ((at - start) / CHUNK_BYTES) % 2;
      const buffer = this.codec === "" ? (buffers[turn] ??= new Uint8Array(size)) : new Uint8Array(size);
      await this.file.readInto(buffer.subarray(0, size), at);
      return buffer.subarray(0, size);
    };
    const step = `reading the image's ${section.name} section`;
    for (let at = start, ahead = read(at); at < end;) {
      const chunk = await ahead;
      at += chunk.length;
      if (at < end) (ahead = read(at)).catch(() => {});
      this.observer.signal?.throwIfAborted();
      this.observer.onProgress?.({
        step,
        done: at - section.start,
        total: section.end - section.start,
        unit: "bytes",
      });
      yield chunk;
    }
  }
}

/** Narrows the reader to the message at its position. False if that has not arrived whole. */
export function nextMessage(reader: ProtoReader): boolean {
  const { data } = reader;
  reader.end = data.length;
  let last = reader.position;
  while (last < data.length && data[last] >= 128) last++;
  if (last === data.length) return false;
  const length = reader.varint();
  reader.end = reader.position + length;
  return reader.end <= data.length;
}

async function readSummary(name: string, file: PlainFile): Promise<{ summary: ProtoMessage; start: number }> {
  const end = file.size - 4;
  const length = Buffer.from(await file.bytes(end, file.size)).readUInt32BE();
  const start = end - length;
  const missing = damagedImage(name, "it does not end in the summary of its sections");
  if (length > MAX_SUMMARY_BYTES || start < SIGNATURE_BYTES) throw missing;
  let summary: ProtoMessage;
  try {
    const reader = new ProtoReader(await file.bytes(start, end));
    summary = new ProtoMessage(reader.bytes());
    if (reader.position < reader.end || summary.messages(Summary.sections).length === 0) throw missing;
  } catch (error) {
    throw error instanceof MalformedProto ? missing : error;
  }
  const version = summary.number(Summary.version);
  if (version === 1) return { summary, start };
  throw new SplitwrightError(
    "BAD_INVENTORY",
    `${name} is a NameNode image of on-disk version ${version}, and only version 1 is known.`,
    { cure: "Turn it into text with hdfs oiv -p Delimited, and give that." },
  );
}
