package splitwright;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.NLineInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.split.JobSplitWriter;
import org.apache.hadoop.mapreduce.task.JobContextImpl;

/** Plans as JobSubmitter does. The fields are described in support/oracle.ts. */
final class Plan implements Oracle.Operation {
  private static final JobConf DEFAULTS = new JobConf();

  List<StubFileSystem.File> files;
  List<String> paths;
  Map<String, String> settings = Map.of();
  String planner = "file";
  String api = "new";

  @Override
  public Object answer() throws Exception {
    JobConf conf = new JobConf(DEFAULTS);
    if (files != null) StubFileSystem.serve(files, conf);
    settings.forEach(conf::set);
    if (paths != null) {
      org.apache.hadoop.mapred.FileInputFormat.setInputPaths(conf, paths.stream().map(Path::new).toArray(Path[]::new));
    }
    StubFileSystem staging = new StubFileSystem();
    staging.setConf(conf);
    Object[] splits;
    if (planner.equals("mapred") || api.equals("old")) {
      var planned = oldFormat(conf).getSplits(conf, conf.getNumMapTasks());
      Arrays.sort(planned, LARGEST_FIRST);
      JobSplitWriter.createSplitFiles(new Path("/"), conf, staging, planned);
      splits = planned;
    } else {
      InputSplit[] planned = newFormat().getSplits(new JobContextImpl(conf, new JobID())).toArray(InputSplit[]::new);
      Arrays.sort(planned, LARGEST_FIRST);
      JobSplitWriter.createSplitFiles(new Path("/"), conf, staging, planned);
      splits = planned;
    }
    List<Object> described = new ArrayList<>();
    for (Object split : splits) described.add(Splits.describe((InputSplit) split, ((InputSplit) split).getLocations()));
    return Map.of(
        "splits", described,
        "split", Base64.getEncoder().encodeToString(staging.written.get("job.split").toByteArray()),
        "metaInfo", Base64.getEncoder().encodeToString(staging.written.get("job.splitmetainfo").toByteArray()));
  }

  private static final Comparator<Object> LARGEST_FIRST = Comparator.comparingLong(Splits::lengthOf).reversed();

  private List<FileStatus> everyFile() {
    return files.stream().map(StubFileSystem.File::status).toList();
  }

  private InputFormat<?, ?> newFormat() {
    return switch (planner) {
      case "file" -> new TextInputFormat() {
        @Override
        protected List<FileStatus> listStatus(JobContext job) throws IOException {
          return paths == null && files != null ? everyFile() : super.listStatus(job);
        }
      };
      case "combine" -> new CombineTextInputFormat() {
        @Override
        protected List<FileStatus> listStatus(JobContext job) throws IOException {
          return paths == null && files != null ? everyFile() : super.listStatus(job);
        }
      };
      case "nline" -> new NLineInputFormat();
      default -> throw new AssertionError("no planner " + planner);
    };
  }

  private org.apache.hadoop.mapred.InputFormat<?, ?> oldFormat(JobConf conf) {
    org.apache.hadoop.mapred.InputFormat<?, ?> format = switch (planner) {
      case "file", "mapred" -> new org.apache.hadoop.mapred.TextInputFormat() {
        @Override
        protected FileStatus[] listStatus(JobConf job) throws IOException {
          return paths == null && files != null ? everyFile().toArray(FileStatus[]::new) : super.listStatus(job);
        }
      };
      case "combine" -> new org.apache.hadoop.mapred.lib.CombineTextInputFormat() {
        @Override
        protected List<FileStatus> listStatus(JobContext job) throws IOException {
          return paths == null && files != null ? everyFile() : super.listStatus(job);
        }
      };
      case "nline" -> new org.apache.hadoop.mapred.lib.NLineInputFormat();
      default -> throw new AssertionError("no planner " + planner);
    };
    org.apache.hadoop.util.ReflectionUtils.setConf(format, conf);
    return format;
  }
}
