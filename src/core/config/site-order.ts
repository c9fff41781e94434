/** The site files, in the order that they are read. */
export const SITE_FILES = [
  "core-site.xml",
  "hadoop-site.xml",
  "hdfs-site.xml",
  "hdfs-rbf-site.xml",
  "mapred-site.xml",
  "yarn-site.xml",
];

/**
 * Hadoop reads each project's defaults just before that project's site file, so they replace what an earlier
 * site file said. These are the keys with a default in Hadoop 3.4.2 that matter to a client, by their own file.
 */
export const KEYS_WITH_DEFAULTS: Readonly<Record<string, string>> = {
  "hdfs-site.xml": `
    dfs.blocksize dfs.bytes-per-checksum dfs.client-write-packet-size dfs.client.failover.max.attempts
    dfs.client.failover.sleep.base.millis dfs.client.failover.sleep.max.millis
    dfs.client.https.keystore.resource dfs.client.https.need-auth dfs.client.retry.max.attempts
    dfs.client.socket-timeout dfs.http.policy dfs.replication dfs.user.home.dir.prefix
    dfs.webhdfs.rest-csrf.custom-header dfs.webhdfs.socket.read-timeout`,
  "mapred-site.xml": `
    map.sort.class mapreduce.am.max-attempts mapreduce.app-submission.cross-platform
    mapreduce.client.completion.pollinterval mapreduce.client.libjars.wildcard
    mapreduce.client.output.filter mapreduce.client.progressmonitor.pollinterval
    mapreduce.client.submit.file.replication mapreduce.cluster.acls.enabled mapreduce.cluster.local.dir
    mapreduce.fileoutputcommitter.algorithm.version mapreduce.fileoutputcommitter.task.cleanup.enabled
    mapreduce.framework.name mapreduce.ifile.readahead mapreduce.ifile.readahead.bytes
    mapreduce.input.fileinputformat.list-status.num-threads mapreduce.input.fileinputformat.split.minsize
    mapreduce.input.lineinputformat.linespermap mapreduce.job.acl-modify-job mapreduce.job.acl-view-job
    mapreduce.job.cache.limit.max-resources mapreduce.job.cache.limit.max-resources-mb
    mapreduce.job.cache.limit.max-single-resource-mb mapreduce.job.classloader
    mapreduce.job.committer.setup.cleanup.needed mapreduce.job.complete.cancel.delegation.tokens
    mapreduce.job.counters.max mapreduce.job.dfs.storage.capacity.kill-limit-exceed
    mapreduce.job.emit-timeline-data mapreduce.job.encrypted-intermediate-data
    mapreduce.job.encrypted-intermediate-data-key-size-bits
    mapreduce.job.encrypted-intermediate-data.buffer.kb
    mapreduce.job.end-notification.retry.attempts
    mapreduce.job.end-notification.retry.interval mapreduce.job.finish-when-all-reducers-done
    mapreduce.job.hdfs-servers mapreduce.job.heap.memory-mb.ratio
    mapreduce.job.local-fs.single-disk-limit.bytes
    mapreduce.job.local-fs.single-disk-limit.check.interval-ms
    mapreduce.job.local-fs.single-disk-limit.check.kill-limit-exceed
    mapreduce.job.map.output.collector.class mapreduce.job.maps mapreduce.job.max.map
    mapreduce.job.max.split.locations mapreduce.job.maxtaskfailures.per.tracker mapreduce.job.queuename
    mapreduce.job.reduce.shuffle.consumer.plugin.class mapreduce.job.reduce.slowstart.completedmaps
    mapreduce.job.reducer.preempt.delay.sec mapreduce.job.reducer.unconditional-preempt.delay.sec
    mapreduce.job.reduces mapreduce.job.running.map.limit mapreduce.job.running.reduce.limit
    mapreduce.job.sharedcache.mode mapreduce.job.speculative.minimum-allowed-tasks
    mapreduce.job.speculative.retry-after-no-speculate mapreduce.job.speculative.retry-after-speculate
    mapreduce.job.speculative.slowtaskthreshold mapreduce.job.speculative.speculative-cap-running-tasks
    mapreduce.job.speculative.speculative-cap-total-tasks mapreduce.job.split.metainfo.maxsize
    mapreduce.job.token.tracking.ids.enabled mapreduce.job.ubertask.enable mapreduce.job.ubertask.maxmaps
    mapreduce.job.ubertask.maxreduces mapreduce.jobhistory.address mapreduce.jobhistory.http.policy
    mapreduce.jvm.add-opens-as-default mapreduce.jvm.system-properties-to-log mapreduce.map.cpu.vcores
    mapreduce.map.log.level mapreduce.map.maxattempts mapreduce.map.memory.mb mapreduce.map.output.compress
    mapreduce.map.output.compress.codec mapreduce.map.skip.maxrecords
    mapreduce.map.skip.proc-count.auto-incr mapreduce.map.sort.spill.percent mapreduce.map.speculative
    mapreduce.output.fileoutputformat.compress mapreduce.output.fileoutputformat.compress.codec
    mapreduce.output.fileoutputformat.compress.type mapreduce.outputcommitter.factory.scheme.abfs
    mapreduce.outputcommitter.factory.scheme.gs mapreduce.outputcommitter.factory.scheme.s3a
    mapreduce.reduce.cpu.vcores mapreduce.reduce.input.buffer.percent mapreduce.reduce.log.level
    mapreduce.reduce.markreset.buffer.percent mapreduce.reduce.maxattempts mapreduce.reduce.memory.mb
    mapreduce.reduce.merge.inmem.threshold mapreduce.reduce.shuffle.connect.timeout
    mapreduce.reduce.shuffle.fetch.retry.enabled mapreduce.reduce.shuffle.fetch.retry.interval-ms
    mapreduce.reduce.shuffle.fetch.retry.timeout-ms mapreduce.reduce.shuffle.input.buffer.percent
    mapreduce.reduce.shuffle.memory.limit.percent mapreduce.reduce.shuffle.merge.percent
    mapreduce.reduce.shuffle.parallelcopies mapreduce.reduce.shuffle.read.timeout
    mapreduce.reduce.shuffle.retry-delay.max.ms mapreduce.reduce.skip.maxgroups
    mapreduce.reduce.skip.proc-count.auto-incr mapreduce.reduce.speculative
    mapreduce.task.combine.progress.records mapreduce.task.exit.timeout
    mapreduce.task.exit.timeout.check-interval-ms mapreduce.task.files.preserve.failedtasks
    mapreduce.task.io.sort.factor mapreduce.task.io.sort.mb mapreduce.task.local-fs.write-limit.bytes
    mapreduce.task.merge.progress.records mapreduce.task.ping-for-liveliness-check.enabled
    mapreduce.task.profile mapreduce.task.profile.map.params mapreduce.task.profile.maps
    mapreduce.task.profile.params mapreduce.task.profile.reduce.params mapreduce.task.profile.reduces
    mapreduce.task.skip.start.attempts mapreduce.task.spill.files.count.limit
    mapreduce.task.stuck.timeout-ms mapreduce.task.timeout mapreduce.task.userlog.limit.kb
    yarn.app.mapreduce.am.command-opts yarn.app.mapreduce.am.container.log.backups
    yarn.app.mapreduce.am.container.log.limit.kb
    yarn.app.mapreduce.am.containerlauncher.threadpool-initial-size
    yarn.app.mapreduce.am.hard-kill-timeout-ms yarn.app.mapreduce.am.job.committer.cancel-timeout
    yarn.app.mapreduce.am.job.committer.commit-window yarn.app.mapreduce.am.job.task.listener.thread-count
    yarn.app.mapreduce.am.log.level yarn.app.mapreduce.am.resource.cpu-vcores
    yarn.app.mapreduce.am.resource.mb yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms
    yarn.app.mapreduce.am.staging-dir yarn.app.mapreduce.am.staging-dir.erasurecoding.enabled
    yarn.app.mapreduce.am.webapp.https.client.auth yarn.app.mapreduce.am.webapp.https.enabled
    yarn.app.mapreduce.client-am.ipc.max-retries yarn.app.mapreduce.client-am.ipc.max-retries-on-timeouts
    yarn.app.mapreduce.client.job.max-retries yarn.app.mapreduce.client.job.retry-interval
    yarn.app.mapreduce.client.max-retries yarn.app.mapreduce.shuffle.log.backups
    yarn.app.mapreduce.shuffle.log.limit.kb yarn.app.mapreduce.shuffle.log.separate
    yarn.app.mapreduce.task.container.log.backups`,
  "yarn-site.xml": `
    yarn.http.policy yarn.resourcemanager.address yarn.resourcemanager.hostname
    yarn.resourcemanager.nodemanagers.heartbeat-interval-ms yarn.resourcemanager.webapp.address
    yarn.resourcemanager.webapp.https.address yarn.resourcemanager.webapp.rest-csrf.custom-header`,
};

let homes: Map<string, string> | undefined;

/** The site file where a key belongs, if Hadoop's defaults overrule it in `file`. */
export function overruledUnlessIn(key: string, file: string): string | undefined {
  homes ??= new Map(
    Object.entries(KEYS_WITH_DEFAULTS).flatMap(([home, keys]) =>
      keys
        .trim()
        .split(/\s+/)
        .map((name) => [name, home] as const),
    ),
  );
  const [name, home] = [file.replace(/.*[/\\]/s, ""), homes.get(key)];
  // Whether HDFS's files come before MapReduce's depends on which class a program touches first.
  const isEarlier =
    name === "core-site.xml" ||
    name === "hadoop-site.xml" ||
    (name === "mapred-site.xml" && home === "yarn-site.xml");
  return isEarlier ? home : undefined;
}
