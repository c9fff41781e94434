package splitwright;

import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.split.JobSplitWriter;
import org.apache.hadoop.mapreduce.task.JobContextImpl;

/**
 * Times getSplits, the sort and JobSplitWriter on columns that bench/hadoop-planning.ts has dumped.
 * Prints each round's milliseconds and the peak resident kilobytes so far.
 */
public final class TimePlanning {
  public static void main(String[] args) throws Exception {
    List<FileStatus> files = load(java.nio.file.Path.of(args[0]));
    Path output = new Path(args[1]);
    Configuration conf = new JobConf();
    // The raw file system spares Hadoop the checksum files that its usual local one would write.
    RawLocalFileSystem disk = new RawLocalFileSystem();
    disk.initialize(URI.create("file:///"), conf);
    TextInputFormat format = new TextInputFormat() {
      @Override
      protected List<FileStatus> listStatus(JobContext job) {
        return files;
      }
    };
    for (int round = Integer.parseInt(args[2]); round > 0; round--) {
      disk.delete(output, true);
      long start = System.nanoTime();
      InputSplit[] splits = format.getSplits(new JobContextImpl(conf, new JobID())).toArray(InputSplit[]::new);
      Arrays.sort(splits, Comparator.comparingLong(Splits::lengthOf).reversed());
      JobSplitWriter.createSplitFiles(output, conf, disk, splits);
      System.out.println((System.nanoTime() - start) / 1e6 + " " + peakKilobytes());
    }
  }

  /** Statuses that carry their locations, as HDFS lists them, so that planning makes no further call. */
  private static List<FileStatus> load(java.nio.file.Path directory) throws IOException {
    String[] hosts = Files.readAllLines(directory.resolve("hosts")).toArray(String[]::new);
    byte[] paths = Files.readAllBytes(directory.resolve("pathBytes"));
    IntBuffer pathStart = column(directory, "pathStart").asIntBuffer();
    IntBuffer firstBlock = column(directory, "firstBlock").asIntBuffer();
    IntBuffer firstReplica = column(directory, "firstReplica").asIntBuffer();
    IntBuffer replicas = column(directory, "replicas").asIntBuffer();
    DoubleBuffer lengths = column(directory, "fileLength").asDoubleBuffer();
    DoubleBuffer blockSizes = column(directory, "blockSize").asDoubleBuffer();
    DoubleBuffer blockEnd = column(directory, "blockEnd").asDoubleBuffer();

    List<FileStatus> files = new ArrayList<>();
    for (int file = 0; file < lengths.limit(); file++) {
      long length = (long) lengths.get(file);
      BlockLocation[] blocks = new BlockLocation[firstBlock.get(file + 1) - firstBlock.get(file)];
      long offset = 0;
      for (int index = 0; index < blocks.length; index++) {
        int block = firstBlock.get(file) + index;
        int first = firstReplica.get(block);
        String[] holders = new String[firstReplica.get(block + 1) - first];
        Arrays.setAll(holders, replica -> hosts[replicas.get(first + replica) & Integer.MAX_VALUE]);
        blocks[index] = new BlockLocation(null, holders, offset, (long) blockEnd.get(block) - offset);
        offset += blocks[index].getLength();
      }
      if (blocks.length == 0) blocks = new BlockLocation[] {new BlockLocation(null, null, 0, length)};
      int start = pathStart.get(file);
      Path path = new Path(new String(paths, start, pathStart.get(file + 1) - start, StandardCharsets.UTF_8));
      long blockSize = (long) blockSizes.get(file);
      files.add(new LocatedFileStatus(
          length, false, 3, blockSize, 0, 0, null, null, null, null, path, FileStatus.NONE, blocks));
    }
    return files;
  }

  private static ByteBuffer column(java.nio.file.Path directory, String name) throws IOException {
    return ByteBuffer.wrap(Files.readAllBytes(directory.resolve(name))).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** 0 where there is no /proc. */
  private static String peakKilobytes() throws IOException {
    java.nio.file.Path status = java.nio.file.Path.of("/proc/self/status");
    if (!Files.exists(status)) return "0";
    return Files.readString(status).replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1");
  }
}
