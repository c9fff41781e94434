import { execFile } from "node:child_process";
import { chmod, stat, utimes } from "node:fs/promises";
import { promisify } from "node:util";
import { groupName, userName } from "../../support/account.js";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { isWindows } from "../../core/support/platform.js";
import type { Attributes } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { nameOf } from "./system-calls.js";

/** The owner comes last, since it is what most often cannot be set. */
export async function setLocalAttributes(path: Path, attributes: Attributes): Promise<void> {
  const name = nameOf(path);
  const { modificationTime, accessTime, permission, owner, group } = attributes;
  const now = await stat(name);
  if (modificationTime !== undefined || accessTime !== undefined)
    await utimes(name, new Date(accessTime ?? now.atimeMs), new Date(modificationTime ?? now.mtimeMs));
  // Hadoop's permissions have no set-user-id bit, which would make a copy run as whoever made it.
  if (permission !== undefined) await chmod(name, permission & 0o1777);
  const parties =
    (owner && owner !== userName(now.uid) ? owner : "") +
    (group && group !== groupName(now.gid) ? `:${group}` : "");
  if (parties === "" || isWindows()) return;
  // Node takes only numbers, and cannot ask a directory service for them.
  await promisify(execFile)("chown", ["--", parties, name]).catch((error: { stderr?: string }) => {
    const said = error.stderr?.trim() || messageOf(error);
    throw new SplitwrightError("PERMISSION_DENIED", `cannot set the owner of ${path}: ${said}.`);
  });
}
