const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
/** A browser decodes no view of a shared memory, so text passes through here. */
let scratch = new Uint8Array(1024);

export function utf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** The text of a range of bytes. */
export function textOf(bytes: Uint8Array, start: number, end: number): string {
  return joinedText(bytes, start, end, bytes, 0, 0);
}

/** The text of one range of bytes followed by another. */
export function joinedText(
  head: Uint8Array,
  headStart: number,
  headEnd: number,
  tail: Uint8Array,
  tailStart: number,
  tailEnd: number,
): string {
  const size = headEnd - headStart + tailEnd - tailStart;
  if (size > scratch.length) scratch = new Uint8Array(2 * size);
  const out = scratch;
  let at = 0;
  while (headStart < headEnd) out[at++] = head[headStart++];
  while (tailStart < tailEnd) out[at++] = tail[tailStart++];
  return decoder.decode(out.subarray(0, at));
}

const HIGH = /[\ud800-\uffff]/;

/** In the order of UTF-8, as S3 sorts. JavaScript would put an emoji before the characters from U+E000 on. */
export function precedes(a: string, b: string): boolean {
  if (!HIGH.test(a) || !HIGH.test(b)) return a < b;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) < (b.codePointAt(at) ?? -1);
}
