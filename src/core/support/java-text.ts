// Numbers as Java prints them, which is how they reach a job's output, and text as Java hashes it.

/** `Double.toString`: plain from 0.001 up to ten million, and with an exponent otherwise. */
export function javaDouble(value: number): string {
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  const plain = size >= 1e-3 && size < 1e7;
  const [digits, exponent] = (plain ? String(value) : value.toExponential()).split(/e\+?/);
  return `${digits}${/^-?\d+$/.test(digits) ? ".0" : ""}${exponent === undefined ? "" : `E${exponent}`}`;
}

/** `Float.toString`: the fewest digits that give the same 32-bit number back. */
export function javaFloat(value: number): string {
  for (let digits = 2; digits <= 9 && value !== 0; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return javaDouble(shorter);
  }
  return javaDouble(value);
}

/** `String.hashCode`. */
export function javaStringHash(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}
