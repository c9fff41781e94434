/** The configuration keys that steer tasks. Those of Hadoop Streaming are in streaming/settings.ts. */
export const TaskKey = {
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
  partition: "mapreduce.task.partition",
  attemptId: "mapreduce.task.attempt.id",
  inputFile: "mapreduce.map.input.file",
} as const;
