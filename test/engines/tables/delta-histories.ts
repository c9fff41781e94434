// Delta tables that real Spark writes, each by a seeded random history.
import { dice, type Dice } from "../listed-files.js";
import { randomFilter, type FilterColumn } from "./random-filters.js";
import type { Spark } from "./spark-tables.js";

const REGIONS = ["'eu'", "'us'", "'a b+c'", "'50%'", "'é:='"];
const WORDS = ["ant", "bee", 'bee\\\'s "x"', "cat_", "dog".repeat(14), "é", "ｚ", "😀"];
const day = (at: number) => `2026-01-${String(1 + (at >> 2)).padStart(2, "0")}`;
const time = (at: number) =>
  `${day(at)} ${String((at & 3) * 6).padStart(2, "0")}:30:00.${at % 3 ? "000400" : "0"}`;
/** A row's values rise with one number below this, so that the statistics of files differ. */
const SPAN = 40;

interface Column {
  type: string;
  value: (at: number) => string;
  /** Constants of other types, which make Spark cast. */
  others?: (at: number) => string[];
}

const COLUMNS: Record<string, Column> = {
  id: {
    type: "BIGINT",
    value: (at) => `${9007199254740980n + BigInt(at)}`,
    others: () => ["9.007199254741e15"],
  },
  n: {
    type: "INT",
    value: (at) => `${(at >> 2) - 3}`,
    others: (at) => [`${at >> 2}.5`, `'${at >> 2}'`, "3000000000"],
  },
  s: { type: "STRING", value: (at) => `'${WORDS[Math.floor((at * WORDS.length) / SPAN)]}${at % 2 || ""}'` },
  region: { type: "STRING", value: (at) => REGIONS[(at >> 1) % REGIONS.length] },
  day: {
    type: "DATE",
    value: (at) => `DATE '${day(at)}'`,
    others: (at) => [`'${day(at)}'`, `TIMESTAMP '${time(at)}'`],
  },
  ts: {
    type: "TIMESTAMP",
    value: (at) => `TIMESTAMP '${time(at)}'`,
    others: (at) => [`'${time(at)}'`, `DATE '${day(at)}'`],
  },
  ntz: {
    type: "TIMESTAMP_NTZ",
    value: (at) => `TIMESTAMP_NTZ '${time(at)}'`,
    others: (at) => [`'${day(at)}'`],
  },
  price: {
    type: "DECIMAL(7,2)",
    value: (at) => `${at}.25`,
    others: (at) => [`${at}`, `${at}.255`, `${at}e0`],
  },
  f: { type: "FLOAT", value: (at) => `${at}.1F`, others: (at) => [`${at}.1`, `${at}`] },
  d: { type: "DOUBLE", value: (at) => `${at - 9}.5D`, others: (at) => [`${at}`] },
  tiny: { type: "TINYINT", value: (at) => `${88 + at}Y`, others: (at) => [`${88 + at}`, "127", "200"] },
  ok: { type: "BOOLEAN", value: (at) => `${at > 20}` },
};

export interface Design {
  name: string;
  partitionedBy?: string[];
  properties: Record<string, string>;
  /** For the session that writes it. */
  settings?: Record<string, string>;
  /** What its history must have. They come in a random order, among random appends. */
  steps: Step[];
}

type Step = keyof ReturnType<DeltaTable["steps"]>;

/** On so few rows, compiling each query takes longer than running it. */
export const QUICK_QUERIES = {
  "spark.sql.codegen.factoryMode": "NO_CODEGEN",
  "spark.sql.adaptive.enabled": "false",
};

const QUICK_WRITES = {
  ...QUICK_QUERIES,
  "spark.databricks.delta.snapshotPartitions": "1",
  "spark.databricks.delta.writeChecksumFile.enabled": "false",
  "spark.sql.files.maxRecordsPerFile": "3",
};

export class DeltaTable {
  readonly thrown: Dice;
  /** By version: the present name of each column, by its first. */
  readonly names: Record<string, string>[] = [];
  private current = Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, name]));

  constructor(
    private readonly spark: Spark,
    public path: string,
    readonly design: Design,
    seed: number,
  ) {
    this.thrown = dice(seed);
  }

  get latest() {
    return this.names.length - 1;
  }

  async write(versionsAt: (path: string) => number) {
    const { partitionedBy, properties, steps } = this.design;
    const { random } = this.thrown;
    const columns = Object.entries(COLUMNS).map(([name, { type }]) => `${name} ${type}`);
    const listed = Object.entries(properties).map(([key, value]) => `'delta.${key}' = '${value}'`);
    await this.run(
      `CREATE TABLE $T (${columns}, addr STRUCT<city: STRING, zip: INT>) USING delta ` +
        `${partitionedBy ? `PARTITIONED BY (${partitionedBy})` : ""} TBLPROPERTIES (${listed})`,
    );
    const shuffled = [...steps, "append" as const]
      .map((step) => [random(), step] as const)
      .sort(([a], [b]) => a - b);
    for (const step of [
      undefined,
      "append" as const,
      ...shuffled.map(([, step]) => step),
      "append" as const,
    ]) {
      if (step) await this.steps()[step]();
      // A statement that changes nothing makes no version, and a clone begins again.
      this.names.length = Math.min(this.names.length, step === "clone" ? 0 : Infinity);
      while (this.names.length < versionsAt(this.path)) this.names.push(this.current);
    }
  }

  private run(sql: string, settings = {}) {
    const text = sql.replace("$T", `delta.\`${this.path}\``);
    return this.spark.sql(text, { ...QUICK_WRITES, ...this.design.settings, ...settings });
  }

  private rows() {
    const { random, below, pick } = this.thrown;
    const alwaysNull = pick(Object.keys(COLUMNS));
    const rows = [0, 1, 2].flatMap(() => {
      const start = below(SPAN - 3);
      return [0, 1, 1, 2].map((step) => {
        const at = start + step;
        const values = Object.keys(this.current).map((name) => {
          const { type, value } = COLUMNS[name] ?? COLUMNS.n;
          return name === alwaysNull || random() < 0.06 ? `CAST(NULL AS ${type})` : value(at);
        });
        return `(${values}, named_struct('city', ${COLUMNS.s.value(at)}, 'zip', ${at}))`;
      });
    });
    const names = [...Object.values(this.current), "addr"];
    return `(${names}) SELECT /*+ COALESCE(1) */ * FROM VALUES ${rows}`;
  }

  steps() {
    const some = () => `addr.zip % 3 = ${this.thrown.below(3)}`;
    return {
      append: () => this.run(`INSERT INTO $T ${this.rows()}`),
      appendWithoutStatistics: () =>
        this.run(`INSERT INTO $T ${this.rows()}`, { "spark.databricks.delta.stats.collect": "false" }),
      overwrite: () =>
        this.run(`INSERT OVERWRITE $T ${this.rows()}`, {
          "spark.sql.sources.partitionOverwriteMode": "dynamic",
        }),
      delete: () => this.run(`DELETE FROM $T WHERE ${some()}`),
      update: () => this.run(`UPDATE $T SET d = d + 1 WHERE ${some()}`),
      optimize: () => this.run("OPTIMIZE $T", { "spark.sql.files.maxRecordsPerFile": "7" }),
      widen: () => this.run("ALTER TABLE $T ALTER COLUMN tiny TYPE INT"),
      addColumn: async () => {
        await this.run("ALTER TABLE $T ADD COLUMN extra INT");
        this.current = { ...this.current, extra: "extra" };
      },
      rename: async () => {
        await this.run("ALTER TABLE $T RENAME COLUMN region TO `the area`");
        this.current = { ...this.current, region: "`the area`" };
      },
      clone: async () => {
        await this.run(`CREATE TABLE delta.\`${this.path}-clone\` SHALLOW CLONE $T`);
        this.path += "-clone";
      },
    };
  }

  filterAt(version: number): string {
    const { random, below, pick } = this.thrown;
    const word = () =>
      pick(WORDS)
        .slice(0, pick([2, 3, 40]))
        .replace(/\\$/, "");
    const columnOf = ([first, name]: string[]): FilterColumn => {
      const { type, value, others } = COLUMNS[first] ?? COLUMNS.n;
      return {
        name,
        constant: () => (others && random() < 0.4 ? pick(others(below(SPAN))) : value(below(SPAN))),
        pattern:
          type === "STRING"
            ? () => `'${pick(["", "", "", "%"])}${word()}${pick(["%", "%", "%1", "_"])}'`
            : undefined,
      };
    };
    const named = Object.entries(this.names[version]);
    const partitions = named.filter(([first]) => this.design.partitionedBy?.includes(first));
    const columns = [...named, ...partitions, ...partitions, ["s", "addr.city"]].map(columnOf);
    return randomFilter(this.thrown, [
      ...columns,
      { name: "addr.zip", constant: () => `${below(SPAN)}` },
      { name: "CAST(ts AS DATE)", constant: () => `'${day(below(SPAN))}'` },
    ]);
  }
}

export const DESIGNS: Design[] = [
  {
    name: "parts",
    partitionedBy: ["region", "day"],
    properties: { checkpointInterval: "3" },
    settings: { "spark.databricks.delta.checkpoint.partSize": "25" },
    steps: ["overwrite", "delete", "appendWithoutStatistics", "addColumn"],
  },
  {
    name: "vectors",
    partitionedBy: ["region"],
    properties: { checkpointInterval: "4", enableDeletionVectors: "true", "columnMapping.mode": "name" },
    steps: ["delete", "update", "rename", "delete"],
  },
  {
    name: "sidecars",
    partitionedBy: ["n", "ok"],
    properties: { checkpointInterval: "3", checkpointPolicy: "v2", enableInCommitTimestamps: "true" },
    settings: { "spark.databricks.delta.checkpointV2.topLevelFileFormat": "json" },
    steps: ["optimize", "overwrite"],
  },
  {
    name: "structs",
    properties: {
      checkpointInterval: "2",
      checkpointPolicy: "v2",
      enableTypeWidening: "true",
      "checkpoint.writeStatsAsJson": "false",
      "checkpoint.writeStatsAsStruct": "true",
    },
    settings: { "spark.databricks.delta.checkpointV2.topLevelFileFormat": "parquet" },
    steps: ["widen", "append"],
  },
  {
    name: "clone",
    partitionedBy: ["ts"],
    properties: { checkpointInterval: "2", dataSkippingNumIndexedCols: "6" },
    steps: ["clone", "delete"],
  },
];
