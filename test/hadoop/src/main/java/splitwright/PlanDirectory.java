package splitwright;

import java.util.Arrays;
import java.util.Comparator;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.split.JobSplitWriter;

/** What JobSubmitter does about splits, as a process of its own: INPUT LOCAL-OUTPUT-DIRECTORY. */
public final class PlanDirectory {
  public static void main(String[] args) throws Exception {
    Job job = Job.getInstance();
    TextInputFormat.setInputPaths(job, new Path(args[0]));
    InputSplit[] splits = new TextInputFormat().getSplits(job).toArray(InputSplit[]::new);
    Arrays.sort(splits, Comparator.comparingLong(Splits::lengthOf).reversed());
    FileSystem local = FileSystem.getLocal(job.getConfiguration()).getRaw();
    JobSplitWriter.createSplitFiles(new Path(args[1]), job.getConfiguration(), local, splits);
    System.exit(0);
  }
}
