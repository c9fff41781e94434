// Plans and runs word count on a file system in memory, as a test of your own job might.

import {
  Configuration,
  FileInputFormat,
  FileOutputFormat,
  Job,
  MemoryFileSystem,
  planSplits,
} from "splitwright";

const store = new MemoryFileSystem("mem://test", { blockSize: 8, hosts: ["h1", "h2", "h3"], replication: 2 });
store.addFile("/in/hamlet.txt", "to be or\nnot to be\n");
const conf = new Configuration({ confDir: "" }).set("fs.defaultFS", "mem://test");

for (const split of await planSplits({ conf, paths: "/in", fileSystems: [store] })) {
  console.log(`${split.length} bytes on ${split.hosts.join(" and ")}`);
}

const job = Job.getInstance(conf, { name: "word count", fileSystems: [store] });
job.setModule(new URL("wordcount.ts", import.meta.url));
FileInputFormat.addInputPath(job, "/in");
FileOutputFormat.setOutputPath(job, "/out");

if (await job.waitForCompletion(true)) console.log(store.readText("/out/part-r-00000"));
else process.exitCode = 1;
