import { Key } from "../core/config/keys.js";
import { Path } from "../core/fs/path.js";
import { qualify } from "../fs/qualify.js";
import {
  addInputPath,
  addInputPaths,
  getInputPaths,
  setInputPaths,
  type InputPath,
} from "../plan/input-paths.js";
import type { Job } from "./job.js";

/** Chooses a job's input, as Hadoop's class of this name does. Any path may be a glob. */
export const FileInputFormat = {
  /** Adds one path, even if it has a comma. */
  addInputPath: (job: Job, path: InputPath): void => addInputPath(job.definableConf(), path),
  /** Adds paths with commas between. */
  addInputPaths: (job: Job, paths: string): void => addInputPaths(job.definableConf(), paths),
  /** Replaces the input paths. */
  setInputPaths: (job: Job, ...paths: InputPath[]): void => setInputPaths(job.definableConf(), ...paths),
  /** The input paths, qualified, with globs unexpanded. */
  getInputPaths: (job: Job): Path[] => getInputPaths(job.getConfiguration()),
  /** Whether sub-directories are read too. */
  setInputDirRecursive: (job: Job, recursive: boolean): void =>
    void job.definableConf().set(Key.recursive, recursive),
  /** Sets `mapreduce.input.fileinputformat.split.minsize`. */
  setMinInputSplitSize: (job: Job, bytes: number): void => void job.definableConf().set(Key.minSize, bytes),
  /** Sets `mapreduce.input.fileinputformat.split.maxsize`. */
  setMaxInputSplitSize: (job: Job, bytes: number): void => void job.definableConf().set(Key.maxSize, bytes),
};

/** Chooses a job's output, as Hadoop's class of this name does. */
export const FileOutputFormat = {
  /** The directory must not exist yet. */
  setOutputPath(job: Job, path: string | Path): void {
    const conf = job.definableConf();
    conf.set(Key.outputDir, qualify(path, conf).toString());
  },
  /** Undefined until one is set. */
  getOutputPath(job: Job): Path | undefined {
    const text = job.getConfiguration().get(Key.outputDir);
    return text ? new Path(text) : undefined;
  },
  /** Whether part files are compressed; with deflate, unless a codec is named. */
  setCompressOutput: (job: Job, compress: boolean): void =>
    void job.definableConf().set(Key.compress, compress),
  /** Turns compression on, with a codec such as `org.apache.hadoop.io.compress.GzipCodec`. */
  setOutputCompressorClass(job: Job, className: string): void {
    job.definableConf().set(Key.compress, true).set(Key.compressCodec, className);
  },
};
