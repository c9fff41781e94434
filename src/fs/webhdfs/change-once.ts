import type { Address } from "../../remote/address.js";
import { badReply, unlessAbsent } from "../../remote/remote-errors.js";
import { codeOf } from "../../core/support/errors.js";
import type { FileStatus } from "../file-system.js";
import { booleanIn, statusIn } from "./replies.js";
import type { Operation, WebHdfsClient } from "./webhdfs-client.js";

/**
 * `done` is an empty reply; `accepted` and `refused` are a reply of true or false. `gone` means that a reply was
 * lost, and that the entry has left its name since.
 */
export type ChangeOutcome = "done" | "accepted" | "refused" | "gone";

type Identity = Pick<FileStatus, "version" | "modificationTime" | "isDirectory">;

/** Old gateways give no numbers of inodes. */
export function isSameEntry(a: Identity, b: Identity): boolean {
  if (a.isDirectory !== b.isDirectory) return false;
  return a.version && b.version ? a.version === b.version : a.modificationTime === b.modificationTime;
}

/**
 * Renames or deletes `entry`. WebHDFS cannot tell a repeated request from a new one, so after a lost reply it is
 * repeated only while the entry is still there. It would otherwise strike whatever has taken the name.
 */
export function changeOnce(
  client: WebHdfsClient,
  action: string,
  operation: Operation,
  entry: FileStatus,
  signal?: AbortSignal,
): Promise<ChangeOutcome> {
  async function isStillThere(server: Address, signal: AbortSignal): Promise<boolean> {
    const reply = await unlessAbsent(client.send(server, { path: entry.path, op: "GETFILESTATUS" }, signal));
    if (reply === undefined) return false;
    const now = statusIn(await reply.json());
    if (now === undefined) throw badReply(server.name, "an unexpected reply to GETFILESTATUS");
    return isSameEntry(now, entry);
  }

  let wasSent = false;
  async function ask(server: Address, signal: AbortSignal): Promise<ChangeOutcome> {
    if (wasSent && !(await isStillThere(server, signal))) return "gone";
    wasSent = true;
    const reply = await client.send(server, operation, signal).catch((error: unknown) => {
      if (codeOf(error) !== "NOT_FOUND" && codeOf(error) !== "NOT_A_DIRECTORY") throw error;
    });
    if (!reply) return "refused";
    const isEmpty = reply.status === 200 && reply.headers["content-length"] === "0";
    const answer = isEmpty ? await reply.text() : booleanIn(await reply.json());
    if (answer === undefined) throw badReply(server.name, `an unexpected reply to ${operation.op}`);
    return isEmpty ? "done" : answer ? "accepted" : "refused";
  }
  return client.service.inTurn(() => client.service.call(action, signal, ask));
}
