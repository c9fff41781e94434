package splitwright;

import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.filecache.ClientDistributedCacheManager;

/** A staged job directory as Hadoop reads it. */
final class ReadStaged implements Oracle.Operation {
  String directory;

  @Override
  public Object answer() throws Exception {
    Path root = new Path(directory);
    FileSystem fs = root.getFileSystem(new Configuration());
    Map<String, String> entries = new TreeMap<>();
    describe(fs, fs.getFileStatus(root), ".", entries);
    entries.put("..", fs.getFileStatus(root.getParent()).getPermission().toString());

    Configuration conf = new Configuration(false);
    conf.addResource(fs.open(new Path(root, "job.xml")));
    Map<String, String> keys = new TreeMap<>();
    for (Map.Entry<String, String> entry : conf) {
      if (Configuration.isDeprecated(entry.getKey())) continue;
      boolean isFromFile = false;
      for (String source : conf.getPropertySources(entry.getKey())) isFromFile |= source.endsWith(".xml");
      if (!isFromFile) keys.put(entry.getKey(), entry.getValue());
    }

    Configuration fresh = new Configuration();
    Map<String, String> timestamps = new TreeMap<>();
    for (String key : new String[] {"mapreduce.job.cache.files", "mapreduce.job.cache.archives"}) {
      if (conf.get(key) != null) fresh.set(key, conf.get(key));
    }
    ClientDistributedCacheManager.determineTimestampsAndCacheVisibilities(fresh);
    timestamps.putAll(fresh.getValByRegex("^mapreduce\\.job\\.cache\\..*timestamps$"));

    byte[] splits = fs.open(new Path(root, "job.split")).readAllBytes();
    return Map.of(
        "entries", entries, "keys", keys, "timestamps", timestamps, "splits", Base64.getEncoder().encodeToString(splits));
  }

  private static void describe(FileSystem fs, FileStatus status, String name, Map<String, String> entries)
      throws Exception {
    entries.put(name, status.getPermission() + (status.isFile() ? " x" + status.getReplication() : ""));
    if (status.isFile()) return;
    for (FileStatus child : fs.listStatus(status.getPath())) {
      describe(fs, child, name + "/" + child.getPath().getName(), entries);
    }
  }
}
