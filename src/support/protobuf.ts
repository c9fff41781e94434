import { SplitwrightError } from "../core/support/errors.js";

// Reads Protocol Buffers by field number, where loading generated code would cost more than it saves.

export const VARINT = 0;
export const DELIMITED = 2;
const FIXED_BYTES: Record<number, number> = { 1: 8, 5: 4 };

export class MalformedProto extends SplitwrightError {
  constructor() {
    super("DAMAGED_DATA", "a Protocol Buffers message is malformed.");
  }
}

/** Walks over fields, checking every read against `end`. */
export class ProtoReader {
  constructor(
    readonly data: Uint8Array,
    public position: number = 0,
    public end: number = data.length,
  ) {}

  /** Inexact past 2^53, where only identifiers lie. */
  varint(): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 63 && this.position < this.end; scale *= 128) {
      const byte = this.data[this.position++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new MalformedProto();
  }

  /** The field's number times eight, plus its wire type. */
  tag(): number {
    const tag = this.varint();
    if (tag < 8 || tag >= 2 ** 31) throw new MalformedProto();
    return tag;
  }

  /** Reads a length, and returns where that many bytes end. */
  span(): number {
    return this.endOf(this.varint());
  }

  bytes(): Uint8Array {
    const end = this.span();
    return this.data.subarray(this.position, (this.position = end));
  }

  skip(tag: number): void {
    if ((tag & 7) === VARINT) this.varint();
    else this.position = (tag & 7) === DELIMITED ? this.span() : this.endOf(FIXED_BYTES[tag & 7] ?? Infinity);
  }

  private endOf(length: number): number {
    if (length > this.end - this.position) throw new MalformedProto();
    return this.position + length;
  }
}

/** A small message, read whole. Absent fields are zero or empty. */
export class ProtoMessage {
  private readonly numbers = new Map<number, number>();
  private readonly spans: { field: number; bytes: Uint8Array }[] = [];

  constructor(data: Uint8Array) {
    for (const reader = new ProtoReader(data); reader.position < reader.end;) {
      const tag = reader.tag();
      if ((tag & 7) === VARINT) this.numbers.set(tag >> 3, reader.varint());
      else if ((tag & 7) === DELIMITED) this.spans.push({ field: tag >> 3, bytes: reader.bytes() });
      else reader.skip(tag);
    }
  }

  /** For a field of bytes, text or a message. */
  has(field: number): boolean {
    return this.spans.some((span) => span.field === field);
  }

  number(field: number, absent: number = 0): number {
    return this.numbers.get(field) ?? absent;
  }

  bytes(field: number): Buffer {
    return this.repeated(field).at(-1) ?? Buffer.alloc(0);
  }

  text(field: number): string {
    return this.bytes(field).toString();
  }

  message(field: number): ProtoMessage {
    return new ProtoMessage(this.bytes(field));
  }

  messages(field: number): ProtoMessage[] {
    return this.repeated(field).map((bytes) => new ProtoMessage(bytes));
  }

  repeated(field: number): Buffer[] {
    return this.spans
      .filter((span) => span.field === field)
      .map(({ bytes }) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  }
}
