import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, SplitwrightError } from "../core/support/errors.js";
import { chunksOf } from "./contents.js";
import type { ByteSource, CreateOptions, FileSystem } from "./file-system.js";
import type { Path } from "../core/fs/path.js";

const CLEAN_UP_MS = 5000;
const LATE_DRAFT_PAUSES_MS = [100, 300, 600];
/** Leaves room for the rest of a draft's name within 255 bytes. */
const KEPT_CHARACTERS = 50;

/** A name that no other writer uses. The dot hides it from jobs, and the suffix is that of Hadoop's own drafts. */
export function draftBeside(path: Path): Path {
  const kept = Array.from(path.name).slice(0, KEPT_CHARACTERS).join("");
  const { randomBytes } = process.getBuiltinModule("node:crypto");
  return path.parent.child(`.${kept}.${randomBytes(8).toString("hex")}._COPYING_`);
}

/**
 * Writes a file under another name, and renames it once the store has confirmed its length. A failure leaves
 * whatever had the name as it was. `prepare` may change the finished draft.
 */
export async function writeThroughDraft(
  store: FileSystem,
  path: Path,
  data: ByteSource,
  options: CreateOptions,
  prepare?: (draft: Path) => Promise<void>,
): Promise<void> {
  const { overwrite, signal } = options;
  const draft = draftBeside(path);
  let mayHaveRemovedOld = false;
  try {
    await writeConfirmed(store, draft, data, { ...options, overwrite: false, isDraft: true });
    await prepare?.(draft);
    signal?.throwIfAborted();
    mayHaveRemovedOld = overwrite === true;
    await store.rename(draft, path, { overwrite, signal });
  } catch (error) {
    const soon = AbortSignal.timeout(CLEAN_UP_MS);
    // A gateway replaces a file in two steps.
    if (mayHaveRemovedOld && error instanceof SplitwrightError) {
      if (!(await store.status(path, soon).catch(() => undefined))) {
        const cure = `If ${path} is missing, the whole file is at ${draft}: rename it.`;
        throw new SplitwrightError(error.code, error.problem, { cure });
      }
    }
    await discard(store, draft, codeOf(error) === "CONNECTION_LOST", soon).catch(() => {});
    if (!(error instanceof SplitwrightError)) throw error;
    const problem = error.problem
      .replace(`rename ${draft} to`, "write")
      .replaceAll(draft.name, () => path.name);
    throw new SplitwrightError(error.code, problem, { cure: error.cure, cause: error });
  }
}

/** A server may get round to making the draft only after the connection has broken. */
async function discard(
  store: FileSystem,
  draft: Path,
  mayBeLate: boolean,
  signal: AbortSignal,
): Promise<void> {
  for (const pauseMs of mayBeLate ? LATE_DRAFT_PAUSES_MS : []) {
    if (await store.delete(draft, { signal })) return;
    await sleep(pauseMs);
  }
  await store.delete(draft, { signal });
}

async function writeConfirmed(
  store: FileSystem,
  draft: Path,
  data: ByteSource,
  options: CreateOptions,
): Promise<void> {
  /** Unknown until the store has taken all of the data. */
  let length = data instanceof Uint8Array ? data.length : undefined;
  async function* counted(): AsyncGenerator<Uint8Array> {
    let sent = 0;
    for await (const chunk of chunksOf(data)) {
      sent += chunk.length;
      yield chunk;
    }
    length = sent;
  }
  // Plain bytes can be sent again after a broken connection.
  await store.create(draft, data instanceof Uint8Array ? data : counted(), options);
  const written = await store.status(draft, options.signal);
  if (written && written.length === length) return;
  const problem = `cannot write ${draft}: the store kept ${written?.length ?? 0} bytes of ${length ?? "more"}.`;
  throw new SplitwrightError("IO_ERROR", problem, { cure: "Write it again." });
}
