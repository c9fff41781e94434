const utf8 = new TextEncoder();

/** Writes Hadoop's Writable primitives, for the places that handle a few values at a time. */
export class WireBytes {
  private readonly parts: Uint8Array[] = [];
  length = 0;

  bytes(bytes: Uint8Array): this {
    this.parts.push(bytes);
    this.length += bytes.length;
    return this;
  }

  int32(value: number): this {
    return this.bytes(Uint8Array.of(value >> 24, value >> 16, value >> 8, value));
  }

  int64(value: number): this {
    return this.int32(Math.floor(value / 2 ** 32)).int32(value);
  }

  vlong(value: number): this {
    if (value >= -112 && value <= 127) return this.bytes(Uint8Array.of(value));
    const digits: number[] = [];
    for (let rest = value < 0 ? -value - 1 : value; rest > 0; rest = Math.floor(rest / 256)) {
      digits.unshift(rest % 256);
    }
    return this.bytes(Uint8Array.of((value < 0 ? 0x88 : 0x90) - digits.length, ...digits));
  }

  text(value: string): this {
    const bytes = utf8.encode(value);
    return this.vlong(bytes.length).bytes(bytes);
  }

  finish(): Uint8Array {
    const whole = new Uint8Array(this.length);
    let at = 0;
    for (const part of this.parts) {
      whole.set(part, at);
      at += part.length;
    }
    return whole;
  }
}
