import type { Observer } from "../support/observer.js";

/** Runs one step of a submission unless the call was cancelled, and traces how long it took. */
export async function traced<T>(observer: Observer, name: string, work: () => Promise<T>): Promise<T> {
  observer.signal?.throwIfAborted();
  const start = performance.now();
  const result = await work();
  observer.onTrace?.(`${name}: ${Math.round(performance.now() - start)} ms`);
  return result;
}
