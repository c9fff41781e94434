import type { FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import { homeDirectory } from "../fs/qualify.js";
import { shortUserName } from "../security/credentials.js";
import { codeOf, SplitwrightError } from "../core/support/errors.js";
import { moveChecksums } from "./checksums.js";
import type { Invocation } from "./invocation.js";
import type { Found } from "./operands.js";
import { isWithin, placeOf, realEntryOf, realPathOf, type Place } from "./places.js";

const POLICY_KEY = "fs.trash.classname";
const INSIDE_MOUNT_KEY = "fs.viewfs.trash.force-inside-mount-point";
/** The trash's emptier may rename `Current` at any moment, and another user may take the chosen name. */
const ATTEMPTS = 3;

/** False where there is no trash, and for what lies in it already. */
export async function moveToTrash(call: Invocation, entry: Found): Promise<boolean> {
  // Behind a mount table, the trash is that of the store which holds the file.
  const place = await placeOf(call, entry, "change");
  const { store, path } = place;
  try {
    if (!(await hasTrash(call, store))) return false;
    let root = (await store.trashRoot?.(path, call.signal)) ?? homeDirectory(path, call.conf).child(".Trash");
    const point = call.conf.getBoolean(INSIDE_MOUNT_KEY, false) && entry.store.mountPointOf?.(entry.path);
    if (point) root = rootInsideMount(call, point, entry.path, path, root);

    const [real, realRoot] = await Promise.all([realEntryOf(place), realPathOf({ store, path: root })]);
    if (isWithin(real, realRoot)) return false;
    if (isWithin(realRoot, real) || isWithin(root, path)) {
      throw new SplitwrightError("BAD_PATH", `Cannot move "${path}" to the trash, as it contains the trash.`);
    }
    const target = await moveUnder(call, place, root.child("Current"), point ? entry.path : path);
    call.note(`Moved: '${path}' to trash at: ${target}`);
    await moveChecksums(place, target);
    return true;
  } catch (error) {
    if (!(error instanceof SplitwrightError)) throw error;
    throw new SplitwrightError(error.code, error.message, { cure: "Consider using -skipTrash option" });
  }
}

/** Throws where that cannot be learned, since a wrong "no" removes for good. */
async function hasTrash({ conf, signal }: Invocation, store: FileSystem): Promise<boolean> {
  if (!/^$|\.TrashPolicyDefault$/.test(conf.getTrimmed(POLICY_KEY) ?? "")) {
    throw new SplitwrightError(
      "UNSUPPORTED_CLASS",
      `only Java can tell what ${conf.describe(POLICY_KEY)} keeps, and where.`,
      {
        cure: `To use the usual trash, give -D ${POLICY_KEY}=org.apache.hadoop.fs.TrashPolicyDefault and set fs.trash.interval above 0.`,
      },
    );
  }
  if (conf.getFloat("fs.trash.interval", 0) > 0) return true;
  const minutes = await store.trashMinutes?.(signal).catch((error: unknown) => {
    if (codeOf(error) !== "UNSUPPORTED") throw error;
    throw new SplitwrightError(
      "UNSUPPORTED",
      `Failed to get server trash configuration: ${store.root} does not tell whether it has a trash.`,
      { cure: "To use the trash, set fs.trash.interval above 0." },
    );
  });
  return Boolean(minutes);
}

/** The store's own trash if it lies under the mount point, and otherwise .Trash/USER there. */
function rootInsideMount({ conf }: Invocation, point: Path, viewed: Path, real: Path, usual: Path): Path {
  let mounted = real;
  for (let above = viewed; above.pathname !== point.pathname; above = above.parent) mounted = mounted.parent;
  const isHomeOfWholeStore =
    mounted.name === "" && point.name !== "" && isWithin(usual, homeDirectory(real, conf));
  if (isWithin(usual, mounted) && !isHomeOfWholeStore) return usual;
  return mounted.child(".Trash").child(shortUserName(conf));
}

/** Gives the new name, which repeats `original` below `current`. A name that is taken gets the time added. */
async function moveUnder(
  call: Invocation,
  { store, path }: Place,
  current: Path,
  original: Path,
): Promise<Path> {
  const { signal } = call;
  for (let attempt = 1; ; attempt++) {
    let directory = current;
    for (const name of original.parent.pathname.split("/").filter(Boolean)) {
      const status = await call.operands.statusAsIs(store, directory.child(name));
      // A link that was removed earlier would lead out of the trash.
      const isInTheWay = status !== undefined && (!status.isDirectory || status.isLink);
      directory = directory.child(isInTheWay ? name + Date.now() : name);
    }
    await store.mkdirs(directory, 0o700, { signal });
    let target = directory.child(path.name);
    while (await call.operands.statusAsIs(store, target)) target = directory.child(path.name + Date.now());
    try {
      await store.rename(path, target, { toTrash: true, signal });
      return target;
    } catch (error) {
      if (attempt === ATTEMPTS || !["NOT_FOUND", "ALREADY_EXISTS"].includes(codeOf(error) ?? "")) throw error;
    }
  }
}
