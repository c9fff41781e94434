package splitwright;

import com.google.gson.Gson;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.task.JobContextImpl;

/**
 * Times CombineTextInputFormat's getSplits and the sort. Takes a JSON Lines inventory, a maximum size and a
 * number of rounds. Prints "loaded", then each round's milliseconds and number of splits.
 */
public final class TimeCombine {
  public static void main(String[] args) throws Exception {
    Gson gson = new Gson();
    List<FileStatus> files;
    try (Stream<String> lines = Files.lines(Path.of(args[0]))) {
      files = lines.map(line -> located(gson.fromJson(line, StubFileSystem.File.class))).toList();
    }
    Configuration conf = new JobConf();
    conf.set(CombineTextInputFormat.SPLIT_MAXSIZE, args[1]);
    CombineTextInputFormat format = new CombineTextInputFormat() {
      @Override
      protected List<FileStatus> listStatus(JobContext job) {
        return new ArrayList<>(files);
      }
    };
    System.out.println("loaded");
    for (int round = Integer.parseInt(args[2]); round > 0; round--) {
      long start = System.nanoTime();
      List<InputSplit> splits = format.getSplits(new JobContextImpl(conf, new JobID()));
      splits.sort(Comparator.comparingLong(Splits::lengthOf).reversed());
      System.out.println((System.nanoTime() - start) / 1e6 + " " + splits.size());
    }
  }

  /** A status that carries its locations, with one string for each host, as HDFS lists it. */
  private static FileStatus located(StubFileSystem.File file) {
    return new LocatedFileStatus(
        file.status(), Arrays.stream(file.blocks).map(StubFileSystem.Block::location).toArray(BlockLocation[]::new));
  }
}
