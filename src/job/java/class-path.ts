import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { Entry, ZipFile } from "yauzl";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { formatBytes, printable } from "../../core/support/format.js";
import { readClassFile, type ClassFile } from "./class-file.js";

/** For a jar, and for all the jars inside it together. */
export const MAX_JAR_BYTES = 2 ** 30;
const MAX_CLASS_BYTES = 16 * 2 ** 20;
const MAX_SUPERTYPES = 1000;

export type Api = "mapreduce" | "mapred";

/** The classes that a task can load from a job's jars. */
export class ClassPath {
  private readonly loaders = new Map<string, () => Promise<ClassFile>>();

  get names(): string[] {
    return [...this.loaders.keys()];
  }

  /** Hadoop also searches the job jar's classes/ and the jars in its lib/, but not those of other jars. */
  async add(bytes: Buffer, name: string, isJobJar: boolean): Promise<void> {
    const { fromBufferPromise } = await import("yauzl");
    const inner: Entry[] = [];
    const zip = await unzipping(name, async () => {
      const zip = await fromBufferPromise(bytes);
      for await (const entry of zip.eachEntry()) {
        const path = isJobJar ? entry.fileName.replace(/^classes\//, "") : entry.fileName;
        if (isJobJar && /^lib\/[^/]+\.jar$/.test(entry.fileName)) inner.push(entry);
        const className = /^(.+)\.class$/.exec(path)?.[1].replaceAll("/", ".");
        if (className === undefined || this.loaders.has(className)) continue;
        const source = printable(`${entry.fileName} in ${name}`);
        this.loaders.set(className, async () =>
          readClassFile(await extract(zip, entry, source, MAX_CLASS_BYTES), source),
        );
      }
      return zip;
    });
    let room = MAX_JAR_BYTES;
    for (const entry of inner) {
      const source = printable(`${entry.fileName} in ${name}`);
      await this.add(await extract(zip, entry, source, room), source, false);
      room -= entry.uncompressedSize;
    }
  }

  async find(className: string): Promise<ClassFile | undefined> {
    return this.loaders.get(className)?.();
  }

  /** The types outside these jars that a class derives from, directly or through classes inside them. */
  async foreignAncestors(className: string): Promise<string[]> {
    const types = new Set([className]);
    const foreign: string[] = [];
    for (const type of types) {
      if (types.size > MAX_SUPERTYPES) return [className];
      // A fat jar may hold Hadoop's own classes too.
      const found = apiByPackage(type) === undefined ? await this.find(type) : undefined;
      if (found === undefined) foreign.push(type);
      else for (const parent of found.supertypes) types.add(parent);
    }
    return foreign;
  }

  /** Which of Hadoop's two APIs a class is written for, judging by the types of Hadoop's that it derives from. */
  async apiOf(className: string): Promise<Api | undefined> {
    const apis = new Set(
      (await this.foreignAncestors(className)).flatMap((type) => apiByPackage(type) ?? []),
    );
    return apis.size === 1 ? [...apis][0] : undefined;
  }
}

export function apiByPackage(className: string): Api | undefined {
  return /^org\.apache\.hadoop\.(mapreduce|mapred)\./.exec(className)?.[1] as Api | undefined;
}

/** Undefined where the jar cannot tell; the preflight reports a jar that is missing or damaged. */
export async function apiOfClass(jarFile: string, className: string): Promise<Api | undefined> {
  try {
    const classPath = new ClassPath();
    await classPath.add(await readFile(jarFile), jarFile, true);
    return await classPath.apiOf(className);
  } catch {
    return undefined;
  }
}

function extract(zip: ZipFile, entry: Entry, source: string, limit: number): Promise<Buffer> {
  return unzipping(source, async () => {
    // yauzl stops a stream that passes the size it declared.
    if (entry.uncompressedSize > limit) throw new Error(`it unpacks to over ${formatBytes(limit)}`);
    return buffer(await zip.openReadStreamPromise(entry));
  });
}

async function unzipping<T>(source: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const cause = printable(messageOf(error)).replace(/\.$/, "");
    throw new SplitwrightError("DAMAGED_DATA", `cannot unpack ${source}: ${cause}.`, {
      cure: "Build or copy it again.",
    });
  }
}
