package splitwright;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream.SyncFlag;

/** Writes files of zeros to HDFS with Hadoop's own client. The fields are described in support/hdfs.ts. */
final class WriteFiles implements Oracle.Operation {
  static final class File {
    String path;
    int length;
    long blockSize = 1024;
    String policy;
    int append;
    int appendInNewBlock;
    boolean open;
  }

  List<File> files;

  @Override
  public Object answer() throws Exception {
    DistributedFileSystem fs = (DistributedFileSystem) DistributedFileSystem.get(new HdfsConfiguration());
    List<Callable<Object>> writes = new ArrayList<>();
    for (File file : files) writes.add(() -> write(fs, file));
    ExecutorService pool = Executors.newFixedThreadPool(24);
    try {
      for (Future<Object> outcome : pool.invokeAll(writes)) outcome.get();
    } finally {
      pool.shutdown();
    }
    return files.size();
  }

  private static Object write(DistributedFileSystem fs, File file) throws IOException {
    Path path = new Path(file.path);
    var builder = fs.createFile(path).recursive().blockSize(file.blockSize);
    FSDataOutputStream out = (file.policy == null ? builder : builder.ecPolicyName(file.policy)).build();
    out.write(new byte[file.length]);
    if (file.open) ((HdfsDataOutputStream) out).hsync(EnumSet.of(SyncFlag.UPDATE_LENGTH));
    else out.close();
    append(fs, path, file.append, EnumSet.of(CreateFlag.APPEND));
    append(fs, path, file.appendInNewBlock, EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK));
    return path;
  }

  private static void append(DistributedFileSystem fs, Path path, int length, EnumSet<CreateFlag> flags)
      throws IOException {
    if (length == 0) return;
    try (FSDataOutputStream out = fs.append(path, flags, 4096, null)) {
      out.write(new byte[length]);
    }
  }
}
