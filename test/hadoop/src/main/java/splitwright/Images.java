package splitwright;

import com.google.gson.Gson;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.util.VersionInfo;

/**
 * Starts HDFS of any release from 2.7 on, fills it with all that makes an image hard to read, and has the NameNode
 * save images. Arguments: a directory for the results, then the kinds of image: plain, sub-sections or a codec's
 * short name. live.json gets the live listing and Hadoop's own plan.
 */
public final class Images {
  private static final int BLOCK = 4096;
  private static final int MIB = 1 << 20;
  private static final boolean HAS_STRIPES = !VersionInfo.getVersion().startsWith("2.");

  private static final Configuration conf = new HdfsConfiguration();
  private static DistributedFileSystem fs;

  public static void main(String[] args) {
    try {
      File results = new File(args[0]);
      start(new File(results, "data"));
      makeFiles();
      makeSnapshots();
      if (HAS_STRIPES) makeStripes();
      Map<String, Object> live = Map.of("listing", list(new Path("/"), new ArrayList<>()), "splits", plan());
      Files.writeString(new File(results, "live.json").toPath(), new Gson().toJson(live));
      admin("-safemode", "enter");
      for (String kind : Arrays.copyOfRange(args, 1, args.length)) save(kind, results);
      Runtime.getRuntime().halt(0);
    } catch (Throwable thrown) {
      thrown.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void start(File data) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    conf.set("hadoop.tmp.dir", data.toString());
    conf.set("fs.defaultFS", "hdfs://127.0.0.1:0");
    for (String key : List.of("namenode.http-address", "datanode.address", "datanode.http.address", "datanode.ipc.address")) {
      conf.set("dfs." + key, "127.0.0.1:0");
    }
    conf.set("dfs.datanode.hostname", "localhost");
    conf.setInt("dfs.namenode.fs-limits.min-block-size", 0);
    conf.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 20);
    conf.setInt("dfs.client.block.write.locateFollowingBlock.retries", 12);
    conf.setBoolean("dfs.namenode.acls.enabled", true);
    conf.setBoolean("dfs.namenode.redundancy.considerLoad", false);
    // This puts keys into the image, as a secure cluster has them.
    conf.setBoolean("dfs.namenode.delegation.token.always-use", true);
    conf.setBoolean("dfs.image.parallel.load", true);
    NameNode.format(conf);
    NameNode nameNode = new NameNode(conf);
    conf.set("fs.defaultFS", "hdfs://127.0.0.1:" + nameNode.getNameNodeAddress().getPort());
    int dataNodes = HAS_STRIPES ? 3 : 1;
    for (int node = 0; node < dataNodes; node++) {
      Configuration own = new Configuration(conf);
      own.set("dfs.datanode.data.dir", new File(data, "blocks" + node).toURI().toString());
      DataNode.createDataNode(new String[0], own);
    }
    FileSystem.enableSymlinks();
    fs = (DistributedFileSystem) FileSystem.newInstance(conf);
    while (fs.getDataNodeStats().length < dataNodes) Thread.sleep(50);
  }

  private static void makeFiles() throws IOException {
    for (String name : List.of("z", "a-b", "a/b", "a.b", "a0", "日志/第一天.log", "é", "tab\there", "line\nbreak", "50%25", "x".repeat(255))) {
      write("/data/plain/" + name, 100, BLOCK).close();
    }
    write("/data/plain/empty", 0, BLOCK).close();
    write("/data/plain/slop", 4505, BLOCK).close();
    write("/data/plain/three", 10000, BLOCK).close();
    write("/data/plain/wide", 10000, 1L << 33).close();
    write("/data/plain/big.gz", 9000, BLOCK).close();
    write("/data/plain/_SUCCESS", 0, BLOCK).close();
    write("/data/_temporary/0/part", 100, BLOCK).close();
    fs.mkdirs(new Path("/data/plain/nothing"));
    fs.modifyAclEntries(new Path("/data/plain/slop"), AclEntry.parseAclSpec("user:guest:r--", true));
    fs.setXAttr(new Path("/data/plain/slop"), "user.origin", new byte[300]);
    fs.setOwner(new Path("/data/plain/three"), "etl", "domain users");
    fs.setTimes(new Path("/data/plain/three"), 1234567890123L, -1);
    fs.setQuota(new Path("/data/plain"), 1000, 1L << 50);
    fs.mkdirs(new Path("/links"));
    fs.createSymlink(new Path("/data/plain/three"), new Path("/links/three"), false);

    write("/data/appended/ragged", 1000, BLOCK).close();
    try (FSDataOutputStream out = fs.append(new Path("/data/appended/ragged"), EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK), BLOCK, null)) {
      out.write(new byte[9000]);
    }
    write("/data/appended/joined", 1000, BLOCK).close();
    write("/data/appended/tail", 5000, BLOCK).close();
    fs.concat(new Path("/data/appended/joined"), new Path[] {new Path("/data/appended/tail")});

    // These stay open.
    write("/data/open/log", 9000, BLOCK).hflush();
    write("/data/open/new", 0, BLOCK);
    write("/data/open/reopened", 5000, BLOCK).close();
    fs.append(new Path("/data/open/reopened"));
  }

  private static void makeSnapshots() throws IOException {
    Path root = new Path("/data/kept");
    for (String name : List.of("b", "d", "f", "ü", "grown", "deleted", "gone/inner/x", "from/one", "from/two", "from/three", "from/tree/leaf")) {
      write(root + "/" + name, 100, BLOCK).close();
    }
    fs.allowSnapshot(root);
    fs.createSnapshot(root, "first");
    fs.delete(new Path(root, "deleted"), false);
    fs.rename(new Path(root, "from/one"), new Path(root, "c"));
    fs.rename(new Path(root, "from/two"), new Path(root, "ä"));
    fs.rename(new Path(root, "from/tree"), new Path(root, "e"));
    fs.rename(new Path(root, "from/three"), new Path(root, "gone/three"));
    fs.rename(new Path(root, "f"), new Path("/data/plain/moved out"));
    try (FSDataOutputStream out = fs.append(new Path(root, "grown"))) {
      out.write(new byte[9000]);
    }
    fs.createSnapshot(root, "second");
    fs.rename(new Path(root, "c"), new Path(root, "a"));
    fs.rename(new Path(root, "gone/inner/x"), new Path(root, "e/x"));
    fs.delete(new Path(root, "gone"), true);
    write(root + "/deleted", 200, BLOCK).close();
  }

  private static void makeStripes() throws IOException {
    fs.enableErasureCodingPolicy("XOR-2-1-1024k");
    fs.mkdirs(new Path("/data/striped"));
    fs.setErasureCodingPolicy(new Path("/data/striped"), "XOR-2-1-1024k");
    write("/data/striped/groups", 5 * MIB, MIB).close();
    write("/data/striped/small", 1000, MIB).close();
  }

  private static FSDataOutputStream write(String path, int length, long blockSize) throws IOException {
    FSDataOutputStream out = fs.create(new Path(path), false, BLOCK, (short) 1, blockSize);
    out.write(new byte[length]);
    return out;
  }

  private static List<Object> list(Path directory, List<Object> files) throws IOException {
    for (FileStatus status : fs.listStatus(directory)) {
      if (status.isDirectory()) list(status.getPath(), files);
      if (!status.isFile()) continue;
      String path = status.getPath().toUri().getPath();
      files.add(List.of(path, status.getLen(), status.getBlockSize(), status.getModificationTime(), status.getOwner()));
    }
    return files;
  }

  /** In task order. */
  private static List<Object> plan() throws Exception {
    Job job = Job.getInstance(conf);
    TextInputFormat.addInputPath(job, new Path("/data"));
    TextInputFormat.setInputDirRecursive(job, true);
    List<FileSplit> splits = new ArrayList<>();
    for (InputSplit split : new TextInputFormat().getSplits(job)) splits.add((FileSplit) split);
    splits.sort(Comparator.comparingLong(FileSplit::getLength).reversed());
    List<Object> rows = new ArrayList<>();
    for (FileSplit split : splits) rows.add(List.of(split.getPath().toUri().getPath(), split.getStart(), split.getLength()));
    return rows;
  }

  /** The NameNode reads these keys anew for each image. */
  private static void save(String kind, File results) throws Exception {
    boolean isCompressed = !kind.equals("plain") && !kind.equals("sub-sections");
    conf.setBoolean("dfs.image.compress", isCompressed);
    conf.set("dfs.image.compression.codec", "org.apache.hadoop.io.compress." + kind + "Codec");
    conf.setInt("dfs.image.parallel.inode.threshold", kind.equals("plain") ? 1000000 : 1);
    admin("-saveNamespace");
    File[] images = new File(results, "data/dfs/name/current").listFiles((directory, name) -> name.matches("fsimage_\\d+"));
    Arrays.sort(images);
    Files.copy(images[images.length - 1].toPath(), new File(results, kind + ".fsimage").toPath());
  }

  private static void admin(String... args) throws Exception {
    if (ToolRunner.run(new DFSAdmin(new Configuration(conf)), args) != 0) throw new IOException(args[0] + " failed");
  }
}
