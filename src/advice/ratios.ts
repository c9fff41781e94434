/** Rounded down, so that 100% means all. */
export function percent(share: number): string {
  return `${Math.floor(share * 100 + 1e-9)}%`;
}

export function times(ratio: number): string {
  return `${Number(ratio.toFixed(1))}x`;
}
