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
