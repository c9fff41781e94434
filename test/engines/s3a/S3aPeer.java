import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.security.alias.CredentialShell;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Hadoop's client with S3A. Answers each line of JSON with one. */
public class S3aPeer {
  static class Question {
    /** "fs", "credential", "files", or the name of a planner. */
    String ask;
    /** A tool's arguments, or input paths. */
    String[] args;
    Map<String, String> settings;
  }

  static class Listing extends TextInputFormat {
    List<String> files(JobContext job) throws IOException {
      return listStatus(job).stream().map(FileStatus::getPath).map(Path::toString).toList();
    }
  }

  public static void main(String[] args) throws Exception {
    Gson gson = new Gson();
    PrintStream answers = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      answers.println(gson.toJson(answer(gson.fromJson(line, Question.class))));
      // A file system keeps the settings that it was opened with.
      FileSystem.closeAll();
    }
    System.exit(0);
  }

  static Object answer(Question question) throws Exception {
    Configuration conf = new Configuration();
    question.settings.forEach(conf::set);
    if (question.ask.equals("fs")) return run(conf, new FsShell(), question.args);
    if (question.ask.equals("credential")) return run(conf, new CredentialShell(), question.args);
    Job job = Job.getInstance(conf);
    for (String path : question.args) FileInputFormat.addInputPath(job, new Path(path));
    if (question.ask.equals("files")) return new Listing().files(job);
    List<InputSplit> splits = new ArrayList<>(switch (question.ask) {
      case "file" -> new TextInputFormat().getSplits(job);
      case "combine" -> new CombineTextInputFormat().getSplits(job);
      default -> oldSplits(new JobConf(job.getConfiguration()));
    });
    List<Map<String, Object>> described = new ArrayList<>();
    for (InputSplit split : splits) described.add(describe(split));
    // As the submitter numbers them.
    described.sort(Comparator.comparing(split -> -(long) split.get("length")));
    return described;
  }

  static Object run(Configuration conf, Tool tool, String[] args) throws Exception {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));
    int status = ToolRunner.run(conf, tool, args);
    return Map.of("status", status, "stdout", printed.toString(StandardCharsets.UTF_8));
  }

  static List<InputSplit> oldSplits(JobConf job) throws IOException {
    var format = new org.apache.hadoop.mapred.TextInputFormat();
    format.configure(job);
    List<InputSplit> splits = new ArrayList<>();
    for (var split : format.getSplits(job, job.getNumMapTasks())) {
      var range = (org.apache.hadoop.mapred.FileSplit) split;
      splits.add(new FileSplit(range.getPath(), range.getStart(), range.getLength(), range.getLocations()));
    }
    return splits;
  }

  static Map<String, Object> describe(InputSplit split) throws Exception {
    Map<String, Object> fields = new LinkedHashMap<>();
    if (split instanceof CombineFileSplit packed) {
      List<Object> parts = new ArrayList<>();
      for (int at = 0; at < packed.getNumPaths(); at++) {
        parts.add(range(packed.getPath(at), packed.getOffset(at), packed.getLength(at)));
      }
      fields.put("length", packed.getLength());
      fields.put("parts", parts);
    } else {
      FileSplit single = (FileSplit) split;
      fields.putAll(range(single.getPath(), single.getStart(), single.getLength()));
    }
    fields.put("hosts", split.getLocations());
    return fields;
  }

  static Map<String, Object> range(Path path, long start, long length) {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("path", path.toString());
    fields.put("start", start);
    fields.put("length", length);
    return fields;
  }
}
