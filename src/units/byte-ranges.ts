/** The bytes of one file. */
export interface ByteRanges {
  readonly length: number;
  read(start: number, end: number): AsyncGenerator<Uint8Array>;
  bytes(start: number, end: number): Promise<Buffer>;
}
