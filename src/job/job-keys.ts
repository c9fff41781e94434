/** The configuration keys that define and submit a job. */
export const JobKey = {
  framework: "mapreduce.framework.name",
  frameworkArchive: "mapreduce.application.framework.path",
  name: "mapreduce.job.name",
  jar: "mapreduce.job.jar",
  directory: "mapreduce.job.dir",
  workingDirectory: "mapreduce.job.working.dir",
  user: "mapreduce.job.user.name",
  queue: "mapreduce.job.queuename",
  replication: "mapreduce.client.submit.file.replication",
  newMapApi: "mapred.mapper.new-api",
  newReduceApi: "mapred.reducer.new-api",
  classpathFiles: "mapreduce.job.classpath.files",
  cacheFiles: "mapreduce.job.cache.files",
  cacheArchives: "mapreduce.job.cache.archives",
  /** What -files, -archives and -libjars fill. */
  files: "tmpfiles",
  archives: "tmparchives",
  libJars: "tmpjars",
  environment: "stream.addenvironment",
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

/** The keys of the classes that both APIs name alike. */
export const SharedClassKey = {
  outputKey: "mapreduce.job.output.key.class",
  outputValue: "mapreduce.job.output.value.class",
  mapOutputKey: "mapreduce.map.output.key.class",
  mapOutputValue: "mapreduce.map.output.value.class",
  sortComparator: "mapreduce.job.output.key.comparator.class",
  groupingComparator: "mapreduce.job.output.group.comparator.class",
} as const;
