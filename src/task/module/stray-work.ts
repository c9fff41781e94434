import { setImmediate, setTimeout } from "node:timers/promises";

const UNDER_WAY = /Timeout|Req|Connect|Process|TCP/;
/** The pauses double up to this, and add up to about half a second. */
const LONGEST_PAUSE_MS = 256;

/** Whether a timer, a request, a connection or a child process may still call back. */
function hasStrayWork(): boolean {
  return process.getActiveResourcesInfo().some((name) => UNDER_WAY.test(name));
}

/** Gives work that a module did not await a moment to show itself. It may never end, as an interval does not. */
export async function waitForStrayWork(): Promise<void> {
  await setImmediate();
  for (let pause = 1; pause <= LONGEST_PAUSE_MS && hasStrayWork(); pause *= 2) {
    await setTimeout(pause);
    // Until the next turn, our own timer counts as active.
    await setImmediate();
  }
}
