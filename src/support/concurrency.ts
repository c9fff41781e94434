/** Runs the work it is given, with at most a fixed number under way; the rest wait in order. */
export type Limiter = <T>(work: () => Promise<T>) => Promise<T>;

export function limiter(slots: number): Limiter {
  const waiting: (() => void)[] = [];
  let next = 0;
  return async (work) => {
    if (slots > 0) slots--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      if (next < waiting.length) waiting[next++]();
      else {
        slots++;
        waiting.length = next = 0;
      }
    }
  };
}
