/** The configuration keys that steer tasks. Those of Hadoop Streaming are in streaming/. */
export const TaskKey = {
  /** The qualified path of a module job's staged bundle: one ES module. Unset for streaming jobs. */
  module: "splitwright.job.module",
  reduces: "mapreduce.job.reduces",
  outputDir: "mapreduce.output.fileoutputformat.outputdir",
  separator: "mapreduce.output.textoutputformat.separator",
  compress: "mapreduce.output.fileoutputformat.compress",
  compressCodec: "mapreduce.output.fileoutputformat.compress.codec",
  committerVersion: "mapreduce.fileoutputcommitter.algorithm.version",
  markSuccess: "mapreduce.fileoutputcommitter.marksuccessfuljobs",
  sortMegabytes: "mapreduce.task.io.sort.mb",
  sortFactor: "mapreduce.task.io.sort.factor",
  timeout: "mapreduce.task.timeout",
} as const;

/** In job.split, the class of a split from a module's `getSplits`. Its body is one Text: the split as JSON. */
export const MODULE_SPLIT_CLASS = "splitwright.ModuleSplit";
