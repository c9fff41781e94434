import type { Finding } from "../../advice/finding.js";
import { ignoresDelimiter } from "../../records/read-records.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

interface Unhonoured {
  readonly keys: RegExp;
  /** The values that ask for nothing. */
  readonly idle?: RegExp;
  /** What happens here instead. */
  readonly effect: string;
  readonly cure?: string;
  readonly applies: (job: ResolvedJob) => boolean;
}

const always = (): boolean => true;
const locally = ({ runner }: ResolvedJob): boolean => !runner.traits.runsJava;
const OFF = /^(?:0|-1|false)$/i;

/** The keys of Hadoop's that would change a job, and that have no effect here. */
const UNHONOURED: readonly Unhonoured[] = [
  {
    keys: /^(?:mapreduce\.(?:map|reduce)|mapred\.child)\.env(?:\.\w+)?$/,
    effect: "local tasks do not get these variables",
    cure: "Give them with -cmdenv, which every runner honours.",
    applies: locally,
  },
  {
    keys: /^mapreduce\.(?:map|reduce)\.failures\.maxpercent$/,
    idle: OFF,
    effect: "a local job fails with its first failed task",
    applies: locally,
  },
  {
    keys: /^mapreduce\.(?:map\.skip\.maxrecords|reduce\.skip\.maxgroups)$/,
    idle: OFF,
    effect: "local tasks skip no bad records",
    applies: locally,
  },
  {
    keys: /^mapreduce\.job\.combiner\.group\.comparator\.class$/,
    effect: "a local combiner gets the groups that the sort makes",
    applies: locally,
  },
  {
    keys: /^mapred\.map\.runner\.class$/,
    idle: /^org\.apache\.hadoop\.(?:mapred\.|streaming\.Pipe)MapRunner$/,
    effect: "a local map gives its records to the mapper in order",
    applies: locally,
  },
  {
    keys: /^mapreduce\.job\.map\.output\.collector\.class$/,
    idle: /^org\.apache\.hadoop\.mapred\.MapTask\$MapOutputBuffer$/,
    effect: "a local map sorts its output itself",
    applies: locally,
  },
  {
    keys: /^mapreduce\.job\.running\.(?:map|reduce)\.limit$/,
    idle: OFF,
    effect: "a local job runs a task on each core",
    cure: "Set mapreduce.local.map.tasks.maximum or mapreduce.local.reduce.tasks.maximum.",
    applies: locally,
  },
  {
    keys: /^mapreduce\.job\.committer\.setup\.cleanup\.needed$/,
    idle: /^true$/i,
    effect: "a local job always commits its output",
    applies: locally,
  },
  {
    keys: /^mapreduce\.(?:fileoutputcommitter\.cleanup\.skipped|task\.files\.preserve\.(?:failedtasks|filepattern))$/,
    idle: OFF,
    effect: "a local job always removes its temporary files",
    applies: locally,
  },
  {
    keys: /^mapreduce\.job\.end-notification\.url$/,
    effect: "a local job notifies nobody of its end",
    applies: locally,
  },
  {
    keys: /^mapreduce\.(?:job\.local-fs\.single-disk-limit\.bytes|task\.(?:local-fs\.write-limit\.bytes|spill\.files\.count\.limit))$/,
    idle: OFF,
    effect: "local tasks may write any amount to disk",
    applies: locally,
  },
  {
    keys: /^mapreduce\.output\.basename$/,
    idle: /^part$/,
    effect: "a module's files are always named part-",
    cure: "Export an outputFormat that names them.",
    applies: ({ kind }) => kind === "module",
  },
  {
    keys: /^stream\.io\.identifier\.resolver\.class$/,
    idle: /^org\.apache\.hadoop\.streaming\.io\.IdentifierResolver$/,
    effect: "-io knows Hadoop's own protocols alone",
    cure: "Use one of those.",
    applies: always,
  },
  {
    keys: /^textinputformat\.record\.delimiter$/,
    effect: "this input format does not read it, here or on Hadoop",
    cure: "Use TextInputFormat or CombineTextInputFormat.",
    applies: ({ conf }) => ignoresDelimiter(conf),
  },
  {
    keys: /^mapreduce\.job\.sharedcache\.mode$/,
    idle: /^disabled$/i,
    effect: "every shipped file is uploaded",
    cure: "Put large files on HDFS once, and ship them from there.",
    applies: (job) => !locally(job),
  },
  {
    keys: /^mapreduce\.job\.credentials\.json$/,
    effect: "local tasks do not get these secrets",
    applies: locally,
  },
];

/** Names each key that Hadoop would act on for this job, and that we do not. */
export function checkUnhonouredKeys(job: ResolvedJob): Finding[] {
  const { conf } = job;
  const rules = UNHONOURED.filter(({ applies }) => applies(job));
  return [...conf].flatMap(([key, raw]) => {
    const rule = rules.find(({ keys }) => keys.test(key));
    if (rule === undefined || !conf.isSetByUser(key) || !raw.trim() || rule.idle?.test(raw.trim())) return [];
    // A site file speaks of the cluster, and would otherwise draw a warning on every local run.
    const isOfSite = conf.getPropertySources(key).some((source) => source.endsWith("-site.xml"));
    return {
      code: "SETTING_NOT_HONOURED",
      severity: isOfSite && locally(job) ? "info" : "warning",
      message: `${conf.describe(key)} has no effect: ${rule.effect}.`,
      cure: rule.cure ?? "If that matters, use --runner yarn.",
    };
  });
}
