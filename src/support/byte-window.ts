/** A stretch of a byte stream that slides forward, addressed by offsets in the file. */
export class ByteWindow {
  private readonly chunks: AsyncIterator<Uint8Array>;
  private bytes = Buffer.alloc(0);
  private keptFrom: number;

  constructor(
    chunks: AsyncIterable<Uint8Array>,
    private start: number,
  ) {
    this.chunks = chunks[Symbol.asyncIterator]();
    this.keptFrom = start;
  }

  /** Shorter than asked for only at the end of the file. */
  async slice(from: number, to: number): Promise<Buffer> {
    if (to > this.start + this.bytes.length) {
      const parts: Uint8Array[] = [this.bytes.subarray(this.keptFrom - this.start)];
      for (let end = this.start + this.bytes.length; end < to;) {
        const { done, value } = await this.chunks.next();
        if (done) break;
        parts.push(value);
        end += value.length;
      }
      this.bytes = Buffer.concat(parts);
      this.start = this.keptFrom;
    }
    return this.bytes.subarray(from - this.start, to - this.start);
  }

  /** Bytes before this offset, which has been read, are not needed again. */
  release(offset: number): void {
    this.keptFrom = offset;
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }
}
