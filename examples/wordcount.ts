// splitwright run --job examples/wordcount.ts -input examples/data -output counts

import type { Context } from "splitwright";

export const valueCodec = "int";

export function map(_offset: number, line: string, context: Context<string, number>): void {
  for (const word of line.split(/[ \t]+/)) {
    if (word !== "") context.write(word, 1);
  }
}

export function reduce(word: string, counts: Iterable<number>, context: Context<string, number>): void {
  let total = 0;
  for (const count of counts) total += count;
  context.write(word, total);
}

export const combine = reduce;
