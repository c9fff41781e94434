const FIF = "mapreduce.input.fileinputformat.";

/** The configuration keys that steer input selection and planning. */
export const Key = {
  inputDir: `${FIF}inputdir`,
  recursive: `${FIF}input.dir.recursive`,
  ignoreSubdirs: `${FIF}input.dir.nonrecursive.ignore.subdirs`,
  minSize: `${FIF}split.minsize`,
  maxSize: `${FIF}split.maxsize`,
  minSizePerNode: `${FIF}split.minsize.per.node`,
  minSizePerRack: `${FIF}split.minsize.per.rack`,
  linesPerMap: "mapreduce.input.lineinputformat.linespermap",
  maps: "mapreduce.job.maps",
  maxMaps: "mapreduce.job.max.map",
  maxLocations: "mapreduce.job.max.split.locations",
  maxMetaInfoSize: "mapreduce.job.split.metainfo.maxsize",
} as const;
