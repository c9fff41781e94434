import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.split.TezMapredSplitsGrouper;

/**
 * Times Tez's grouper on splits that are in memory already. Arguments: a file with a line for each split (its length,
 * then each host and its rack), the number of groups, and the rounds. Prints milliseconds and groups for each round.
 */
public class TimeGrouping {
  public static void main(String[] args) throws Exception {
    Path path = new Path("hdfs://nn/file");
    List<InputSplit> read = new ArrayList<>();
    try (var lines = Files.lines(Paths.get(args[0]))) {
      lines.forEach(
          line -> {
            String[] words = line.split(" ");
            String[] hosts = new String[words.length / 2];
            for (int at = 0; at < hosts.length; at++) {
              hosts[at] = words[1 + 2 * at].intern();
              Groups.Racks.OF_HOST.putIfAbsent(hosts[at], words[2 + 2 * at]);
            }
            read.add(new FileSplit(path, 0, Long.parseLong(words[0]), hosts));
          });
    }
    InputSplit[] splits = read.toArray(InputSplit[]::new);
    JobConf conf = Groups.baseConf(new JobConf());
    conf.set("tez.grouping.split-count", args[1]);
    for (int round = 0; round < Integer.parseInt(args[2]); round++) {
      System.gc();
      long start = System.nanoTime();
      int groups = new TezMapredSplitsGrouper().getGroupedSplits(conf, splits, 0, "format").length;
      System.out.println((System.nanoTime() - start) / 1e6 + " " + groups);
    }
  }
}
