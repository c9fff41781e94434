const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const cleanUps = new Set<() => Promise<void>>();

/**
 * Runs `cleanUp` before a signal ends the process, until the returned function is called. A program that listens
 * for the signal itself is not about to end, and decides for itself.
 */
export function beforeInterrupt(cleanUp: () => Promise<void>): () => void {
  if (cleanUps.size === 0) for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  cleanUps.add(cleanUp);
  return () => {
    cleanUps.delete(cleanUp);
    if (cleanUps.size === 0) stopListening();
  };
}

function stopListening(): void {
  for (const signal of SIGNALS) process.off(signal, onSignal);
}

function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1) return;
  stopListening();
  void Promise.all(Array.from(cleanUps, (cleanUp) => cleanUp())).then(() =>
    process.kill(process.pid, signal),
  );
}
