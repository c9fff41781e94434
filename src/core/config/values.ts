// Hadoop's spellings of numbers. Each parser takes trimmed text and gives undefined for what Hadoop rejects.

/** Java's trim: control characters go too, a no-break space does not. */
export function javaTrim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 0x20) start++;
  while (end > start && text.charCodeAt(end - 1) <= 0x20) end--;
  return text.slice(start, end);
}

function within(bits: number, value: bigint): bigint | undefined {
  return BigInt.asIntN(bits, value) === value ? value : undefined;
}

function parseDecimal(text: string, bits: number = 64): bigint | undefined {
  return /^[+-]?\d{1,64}$/.test(text) ? within(bits, BigInt(text)) : undefined;
}

export function parseInteger(text: string, bits: 32 | 64): bigint | undefined {
  const hex = /^(-?)(0x[\da-f]{1,64})$/i.exec(text);
  return hex ? within(bits, BigInt(hex[2]) * (hex[1] ? -1n : 1n)) : parseDecimal(text, bits);
}

export function parseBytes(text: string): bigint | undefined {
  const power = "kmgtpe".indexOf(text.slice(-1).toLowerCase()) + 1;
  const count = parseDecimal(power > 0 ? text.slice(0, -1) : text);
  return count === undefined ? undefined : within(64, count << BigInt(10 * power));
}

export function parseReal(text: string): number | undefined {
  const match = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)[fd]?$/i.exec(text);
  return match ? Number(match[1]) : undefined;
}

const NANOSECONDS = { ns: 1, us: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9, d: 86400e9 };

export type TimeUnit = keyof typeof NANOSECONDS;

/** In whole `unit`s, which is also what a bare number counts. */
export function parseDuration(text: string, unit: TimeUnit): bigint | undefined {
  const suffix = /(?:[num]?s|[mhd])$/.exec(text.toLowerCase())?.[0] as TimeUnit | undefined;
  const count = parseDecimal(suffix ? text.slice(0, -suffix.length) : text);
  if (count === undefined) return undefined;
  return (count * BigInt(NANOSECONDS[suffix ?? unit])) / BigInt(NANOSECONDS[unit]);
}

/** Values past 2^53 only ever mean "no limit", so the nearest exact number serves. */
export function clampToSafe(value: bigint): number {
  return Math.max(-Number.MAX_SAFE_INTEGER, Math.min(Number(value), Number.MAX_SAFE_INTEGER));
}
