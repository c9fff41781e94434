import type { Configuration } from "../../config/configuration.js";
import { isWrongPassword } from "../../remote/remote-errors.js";
import {
  acceptsPlainHttp,
  plainHttpRefused,
  SHOWS_LOGIN,
  transferProtectedBy,
} from "../../security/plain-http.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import type { FileSystem } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { nameNodeAddresses, nameServiceOf, webProtocolOf } from "./addresses.js";
import type { NameNodeClient } from "./namenode-client.js";
import { withBlankToken } from "./users-token.js";

const HTTPS_CURE = "If the cluster serves HTTPS, use its hdfs-site.xml, in which dfs.http.policy says so.";
const KEY_PROVIDER_KEYS = ["hadoop.security.key.provider.path", "dfs.encryption.key.provider.uri"];

/**
 * The WebHDFS side of an hdfs:// root. Nothing is sent there until it is known to protect as much as Hadoop's client
 * would, and nothing is read or changed until it is known to be the same cluster.
 */
export class WebRoute {
  private opened?: Promise<FileSystem>;
  private checked?: Promise<void>;
  private mayHaveZones = false;

  constructor(
    private readonly root: Path,
    private readonly rpc: NameNodeClient,
    private readonly conf: Configuration,
    private readonly observer: Observer,
  ) {}

  async open(): Promise<FileSystem> {
    await (this.checked ??= this.check().catch((error: unknown) => {
      this.checked = undefined;
      throw error;
    }));
    return this.connect();
  }

  /** Hadoop's client encrypts and decrypts the files of a zone itself. Over WebHDFS the DataNode does. */
  async openForContents(path: Path, signal?: AbortSignal): Promise<FileSystem> {
    const web = await this.open();
    if (!this.mayHaveZones || path.pathname.startsWith("/.reserved/raw/")) return web;
    let status = await this.rpc.status(path, signal);
    for (let above = path; status === undefined && above.pathname !== "/";)
      status = await this.rpc.status((above = above.parent), signal);
    if (!status?.isEncrypted) return web;
    throw plainHttpRefused(`the contents of ${path}`, "it lies in an encryption zone", HTTPS_CURE);
  }

  async close(): Promise<void> {
    await (await this.opened?.catch(() => undefined))?.close();
  }

  private connect(): Promise<FileSystem> {
    return (this.opened ??= this.createWeb(this.conf));
  }

  private async createWeb(conf: Configuration): Promise<FileSystem> {
    const { createWebHdfsFileSystem } = await import("../webhdfs/webhdfs-file-system.js");
    return createWebHdfsFileSystem(this.root, conf, this.observer);
  }

  private async check(): Promise<void> {
    const { root, conf } = this;
    if (webProtocolOf(root, conf) === "http" && !acceptsPlainHttp(conf)) {
      const reason = await this.reasonForTls();
      if (reason !== undefined) throw plainHttpRefused(`the files of ${root}`, reason, HTTPS_CURE);
    }
    // A name service pairs the two addresses of each NameNode. For a mere host, the web address is a guess.
    if (nameServiceOf(root, conf) !== undefined || (await this.isSameCluster())) return;
    const protocol = webProtocolOf(root, conf);
    const [{ name }] = nameNodeAddresses(root, protocol, conf);
    throw new SplitwrightError(
      "WRONG_CLUSTER",
      `cannot reach the contents of ${root}: ${name} serves another file system than ${root.authority} does.`,
      {
        cure: `Use that cluster's own site files, or name its web address with -D dfs.namenode.${protocol}-address=HOST:PORT.`,
      },
    );
  }

  private async reasonForTls(): Promise<string | undefined> {
    const { rpc, conf } = this;
    const setting = transferProtectedBy(conf);
    if (setting !== undefined) return `${setting} asks for protection`;
    // RPC proves that we have a token without showing it. WebHDFS takes it whole, in the URL.
    if (rpc.usersToken !== undefined) return "each request would show your delegation token";
    const defaults = await rpc.serverDefaults(this.observer.signal);
    if (rpc.isProtected) return "its RPC is signed or encrypted";
    if (defaults.encryptDataTransfer) return "the NameNode demands encrypted transfer";
    if (rpc.isAuthenticated) return SHOWS_LOGIN;
    this.mayHaveZones =
      defaults.keyProviderUri !== "" || KEY_PROVIDER_KEYS.some((key) => conf.getTrimmed(key));
    return undefined;
  }

  /** Two clusters differ in when their roots last changed. It may change while we ask, but only forwards. */
  private async isSameCluster(): Promise<boolean> {
    const changedOn = async (source: NameNodeClient | FileSystem): Promise<number> =>
      (await source.status(this.root, this.observer.signal))?.modificationTime ?? 0;
    const before = await changedOn(this.rpc).catch((error: unknown) => {
      if (codeOf(error) !== "RPC_PROTECTED") throw error;
    });
    const matches = async (seen: number): Promise<boolean> =>
      typeof before === "number" &&
      (seen === before || (seen > before && seen <= (await changedOn(this.rpc))));
    const { usersToken } = this.rpc;
    if (usersToken === undefined) return matches(await changedOn(await this.connect()));

    // The token's password is held back until the server has shown that it is the right one.
    const web = await this.createWeb(withBlankToken(this.root, this.conf, usersToken));
    try {
      return await matches(await changedOn(web));
    } catch (error) {
      if (isWrongPassword(error)) return true;
      throw error;
    } finally {
      await web.close();
    }
  }
}
