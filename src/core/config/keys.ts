/** The configuration keys that are shared. One that belongs to a single file is spelled where it is read. */
export const Key = {
  // Input and planning
  inputDir: "mapreduce.input.fileinputformat.inputdir",
  recursive: "mapreduce.input.fileinputformat.input.dir.recursive",
  ignoreSubdirs: "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
  minSize: "mapreduce.input.fileinputformat.split.minsize",
  maxSize: "mapreduce.input.fileinputformat.split.maxsize",
  minSizePerNode: "mapreduce.input.fileinputformat.split.minsize.per.node",
  minSizePerRack: "mapreduce.input.fileinputformat.split.minsize.per.rack",
  linesPerMap: "mapreduce.input.lineinputformat.linespermap",
  maps: "mapreduce.job.maps",
  maxMaps: "mapreduce.job.max.map",
  maxLocations: "mapreduce.job.max.split.locations",
  maxMetaInfoSize: "mapreduce.job.split.metainfo.maxsize",

  // Defining and submitting a job
  framework: "mapreduce.framework.name",
  frameworkArchive: "mapreduce.application.framework.path",
  jobName: "mapreduce.job.name",
  jar: "mapreduce.job.jar",
  jobDirectory: "mapreduce.job.dir",
  workingDirectory: "mapreduce.job.working.dir",
  user: "mapreduce.job.user.name",
  queue: "mapreduce.job.queuename",
  stagingReplication: "mapreduce.client.submit.file.replication",
  newMapApi: "mapred.mapper.new-api",
  newReduceApi: "mapred.reducer.new-api",
  classpathFiles: "mapreduce.job.classpath.files",
  cacheFiles: "mapreduce.job.cache.files",
  cacheArchives: "mapreduce.job.cache.archives",
  /** What -files, -archives and -libjars fill. */
  shippedFiles: "tmpfiles",
  shippedArchives: "tmparchives",
  shippedJars: "tmpjars",
  streamEnvironment: "stream.addenvironment",

  // Classes that both APIs name alike
  outputKeyClass: "mapreduce.job.output.key.class",
  outputValueClass: "mapreduce.job.output.value.class",
  mapOutputKeyClass: "mapreduce.map.output.key.class",
  mapOutputValueClass: "mapreduce.map.output.value.class",
  sortComparatorClass: "mapreduce.job.output.key.comparator.class",
  groupingComparatorClass: "mapreduce.job.output.group.comparator.class",

  // Tasks and their output
  reduces: "mapreduce.job.reduces",
  outputDir: "mapreduce.output.fileoutputformat.outputdir",
  outputSeparator: "mapreduce.output.textoutputformat.separator",
  compress: "mapreduce.output.fileoutputformat.compress",
  compressCodec: "mapreduce.output.fileoutputformat.compress.codec",
  committerVersion: "mapreduce.fileoutputcommitter.algorithm.version",
  markSuccess: "mapreduce.fileoutputcommitter.marksuccessfuljobs",
  sortMegabytes: "mapreduce.task.io.sort.mb",
  sortFactor: "mapreduce.task.io.sort.factor",
  taskTimeout: "mapreduce.task.timeout",
  taskPartition: "mapreduce.task.partition",
  attemptId: "mapreduce.task.attempt.id",
  inputFile: "mapreduce.map.input.file",

  // What the client tells a runner, through job.xml
  /** A JobKind. */
  jobKind: "splitwright.job.kind",
  /** The PlannerName that cut the input; unset for a module's own splits. */
  jobPlanner: "splitwright.job.planner",
  /** The module's source file on the submitting machine. */
  module: "splitwright.job.module",
  /** Whether the module has a combiner, and whether it has a reducer. */
  moduleCombines: "splitwright.job.module.combines",
  moduleReduces: "splitwright.job.module.reduces",
  /** Which of inputFormat, partitioner, outputFormat and committer the module supplies, with commas between. */
  moduleParts: "splitwright.job.module.parts",

  // Stores and codecs
  hdfsBlockSize: "dfs.blocksize",
  defaultFileSystem: "fs.defaultFS",
  localBlockSize: "fs.local.block.size",
  s3BlockSize: "fs.s3a.block.size",
  compressionCodecs: "io.compression.codecs",
  sequenceFileCompressBlockSize: "io.seqfile.compress.blocksize",

  // Hadoop Streaming
  mapRunnerClass: "mapred.map.runner.class",
  streamingJar: "splitwright.streaming.jar",
  streamJobConfTruncateLimit: "stream.jobconf.truncate.limit",
  streamMapInputIgnoreKey: "stream.map.input.ignoreKey",
  streamMapInputWriterClass: "stream.map.input.writer.class",
  streamMapOutputReaderClass: "stream.map.output.reader.class",
  streamMapCommand: "stream.map.streamprocessor",
  streamRecordReaderClass: "stream.recordreader.class",
  streamReduceInputWriterClass: "stream.reduce.input.writer.class",
  streamReduceOutputReaderClass: "stream.reduce.output.reader.class",

  // YARN and security
  libJarsWildcard: "mapreduce.client.libjars.wildcard",
  credentialsBinary: "mapreduce.job.credentials.binary",
  /** Its value is written to no file, and shown to no task's command. */
  hdfsDelegationToken: "splitwright.hdfs.delegation.token",
  masterCommandOpts: "yarn.app.mapreduce.am.command-opts",
  masterResourceMb: "yarn.app.mapreduce.am.resource.mb",
  resourceManagerPrincipal: "yarn.resourcemanager.principal",

  // Output formats and the shuffle
  countersMax: "mapreduce.job.counters.max",
  compressType: "mapreduce.output.fileoutputformat.compress.type",
  lazyOutputFormat: "mapreduce.output.lazyoutputformat.outputformat",
  binaryPartitionerLeftOffset: "mapreduce.partition.binarypartitioner.left.offset",
  binaryPartitionerRightOffset: "mapreduce.partition.binarypartitioner.right.offset",
} as const;

/** The keys of the classes that Hadoop's two APIs name differently. */
export const ClassKey = {
  mapreduce: {
    mapper: "mapreduce.job.map.class",
    combiner: "mapreduce.job.combine.class",
    reducer: "mapreduce.job.reduce.class",
    partitioner: "mapreduce.job.partitioner.class",
    inputFormat: "mapreduce.job.inputformat.class",
    outputFormat: "mapreduce.job.outputformat.class",
  },
  mapred: {
    mapper: "mapred.mapper.class",
    combiner: "mapred.combiner.class",
    reducer: "mapred.reducer.class",
    partitioner: "mapred.partitioner.class",
    inputFormat: "mapred.input.format.class",
    outputFormat: "mapred.output.format.class",
  },
} as const;

export type ClassRole = keyof typeof ClassKey.mapred;

/** The variable in which Hadoop Streaming passes a setting. */
export function environmentName(key: string): string {
  return key.replace(/[^A-Za-z0-9]/g, "_");
}

/** The source of `Key.recursive` when the `recursive` option set it. Spark heeds the option, and never the key. */
export const RECURSIVE_OPTION = "from the recursive option";
