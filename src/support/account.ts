import { userInfo } from "node:os";

/** The name of the user that this process runs as. */
export function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no account.
    return process.env.USER || String(process.getuid?.());
  }
}
