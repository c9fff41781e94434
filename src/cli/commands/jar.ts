import { basename } from "node:path";
import { Option, type Command } from "commander";
import { Key } from "../../core/config/keys.js";
import { Path } from "../../core/fs/path.js";
import { countersText } from "../../job/monitor.js";
import { isFile } from "../../job/shipped-files.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable, shellWord } from "../../core/support/format.js";
import { log, withTitles } from "../hadoop-log.js";
import { addJobOptions, jobOfFlags, type JobFlags } from "../job-options.js";
import { runJob, type RunVoice } from "../job-run.js";
import { addExamples } from "../options.js";
import { inPlanSession } from "../plan-options.js";

const STREAMING_JAR = /^hadoop.*streaming.*\.jar$/i;
/** What may stand between the jar and its options, and changes nothing. */
const MAIN_NAMES = /^(?:streamjob|org\.apache\.hadoop\.streaming\.(?:HadoopStreaming|StreamJob))$/i;

const HADOOP_VOICE: RunVoice = {
  submitted(id) {
    if (!id.startsWith("job_local"))
      log("INFO", "impl.YarnClientImpl", `Submitted application ${id.replace(/^job/, "application")}`);
  },
  print(text) {
    const attempt = /^Job \S+ failed with state FAILED.*?\b(attempt_\w+)/s.exec(text)?.[1];
    // Tools take the cause of a failure from the lines below this one.
    if (attempt === undefined) log("INFO", "mapreduce.Job", text);
    else {
      log(
        "INFO",
        "mapreduce.Job",
        `Task Id : ${attempt}, Status : FAILED\n${text.replace(/^.*? due to: /, "  ")}`,
      );
      log("INFO", "mapreduce.Job", text.replace(/ due to: .*/s, ""));
    }
  },
  countersText: (counters) => countersText(withTitles(counters)),
  note: (text) => log("INFO", "streaming.StreamJob", text),
  refusal: (text) => log("ERROR", "streaming.StreamJob", `Error Launching job :\n${text}`),
};

export function define(command: Command): void {
  command.argument("<jar>", "Hadoop Streaming's jar, which need not exist");
  addJobOptions(command)
    .usage("hadoop-streaming.jar [options]")
    .addOption(new Option("--background").hideHelp())
    // The options of another jar's main are not ours to judge: the jar itself is refused.
    .allowUnknownOption()
    .action((jar: string, words: string[], flags: JobFlags) => {
      refuseOtherMain(jar, words);
      return inPlanSession(flags, async (session) => {
        if (isFile(jar) || new Path(jar).scheme !== "") session.conf.setIfUnset(Key.streamingJar, jar);
        const onWarning: typeof session.onWarning = ({ message }) =>
          log("WARN", "splitwright", printable(message));
        // A progress bar would come between the lines that a tool reads from a terminal.
        const job = jobOfFlags([], flags, { ...session, ...HADOOP_VOICE, onWarning, onProgress: undefined });
        await runJob(job, flags, HADOOP_VOICE);
      });
    });
  addExamples(
    command,
    "splitwright jar hadoop-streaming.jar -input examples/data -output lines -mapper cat -reducer 'wc -l'",
  );
}

function refuseOtherMain(jar: string, words: readonly string[]): void {
  if (!STREAMING_JAR.test(basename(jar))) {
    throw new SplitwrightError(
      "UNSUPPORTED_OPTION",
      `cannot run the main method of ${printable(jar)}: that takes a JVM. Of all jars, only hadoop-streaming*.jar is known here.`,
      {
        cure: `Give what main would set as options: splitwright run --runner yarn --jar ${shellWord(printable(jar))} --mapper-class CLASS --reducer-class CLASS -input IN -output OUT. If main does more than that, use Hadoop's own client.`,
      },
    );
  }
  const [stray] = MAIN_NAMES.test(words[0] ?? "") ? words.slice(1) : words;
  if (stray === undefined) return;
  if (/^(?:dumptb|loadtb)$/i.test(stray)) {
    throw new SplitwrightError("UNSUPPORTED_OPTION", `Streaming's ${stray} is not supported.`, {
      cure: "Run a job with -io typedbytes instead.",
    });
  }
  throw new SplitwrightError("BAD_OPTION", `"${printable(stray)}" is not an option of Hadoop Streaming.`, {
    cure: "Put quotes around a command that has arguments. `splitwright help jar` lists the options.",
  });
}
