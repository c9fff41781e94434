import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { LIGHT_JVM } from "../../hadoop/support/java.js";
import { peerClassPath } from "../peers.js";

const OPENED = "lang lang.invoke net nio util".split(" ").map((name) => `java.${name}`);

export interface Part {
  path: string;
  start: number;
  length: number;
}

export interface Scan {
  format: string;
  paths: string[];
  where?: string;
  /** Keys that begin with "spark." are the session's; the others are the reader's options. */
  settings?: Record<string, string>;
}

/** Starts Tables.java. Iceberg's table `ice.db.t` lies at `<warehouse>/db/t`. Its default parallelism is 1. */
export function startSpark(warehouse: string, peer = "tables", mainClass = "Tables") {
  const opens = [...OPENED, "sun.nio.ch", "sun.util.calendar"].map(
    (name) => `--add-opens=java.base/${name}=ALL-UNNAMED`,
  );
  const flags = [
    ...LIGHT_JVM,
    "-Xmx1500m",
    "-Djava.net.preferIPv4Stack=true",
    "-Duser.timezone=UTC",
    ...opens,
  ];
  const child = spawn("java", [...flags, "-cp", peerClassPath(peer), mainClass, warehouse], {
    cwd: warehouse,
    env: {
      ...process.env,
      LC_ALL: "C.UTF-8",
      SPARK_LOCAL_IP: "127.0.0.1",
      AWS_EC2_METADATA_DISABLED: "true",
    },
  });
  const closed = once(child, "close");
  let log = "";
  child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-8000)));
  // A program that dies early closes the pipe, and its log says why.
  child.stdin.on("error", () => {});
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function ask(request: object) {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { value, done } = await lines.next();
    if (done) throw new Error(`Spark has ended:\n${log}`);
    return JSON.parse(value);
  }

  return {
    /** The rows of a statement, as text. A refusal throws. */
    async sql(sql: string, settings: Record<string, string> = {}): Promise<(string | null)[][]> {
      const { rows, refusal } = await ask({
        sql,
        settings: { "spark.sql.shuffle.partitions": "1", ...settings },
      });
      if (refusal !== undefined) throw new Error(`${sql}\n${refusal}`);
      return rows;
    },
    /** See MadeUpFiles.java. A refusal throws. */
    async makeUp(makeUp: object, settings: Record<string, string> = {}): Promise<void> {
      const { refusal } = await ask({ makeUp, settings });
      if (refusal !== undefined) throw new Error(refusal);
    },
    /** Copies Parquet files by a stream, in one batch for each. */
    async stream(from: string, to: string, partitionBy: string[], settings: Record<string, string>) {
      const { refusal } = await ask({ streamFrom: from, paths: [to], partitionBy, settings });
      if (refusal !== undefined) throw new Error(refusal);
    },
    /** The parts of each partition, or else why Spark refuses. */
    scan: (scan: Scan): Promise<{ partitions?: Part[][]; refusal?: string }> => ask(scan),
    async stop() {
      child.stdin.end();
      await closed;
    },
  };
}

export type Spark = ReturnType<typeof startSpark>;
