package splitwright;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;

/** Runs one line of Hadoop's file shell. Its output travels as Latin-1, so that any byte survives. */
final class Shell implements Oracle.Operation {
  private static Map<String, String> lastSettings = Map.of();

  String[] args;
  Map<String, String> settings = Map.of();
  String input = "";

  @Override
  public Object answer() throws Exception {
    // An open file system keeps the settings that it was opened with.
    if (!settings.equals(lastSettings)) FileSystem.closeAll();
    lastSettings = settings;
    Configuration conf = new Configuration();
    settings.forEach(conf::set);

    InputStream in = System.in;
    PrintStream out = System.out;
    PrintStream err = System.err;
    ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    ByteArrayOutputStream stderr = new ByteArrayOutputStream();
    System.setIn(new ByteArrayInputStream(input.getBytes(StandardCharsets.UTF_8)));
    System.setOut(new PrintStream(stdout, true, StandardCharsets.UTF_8));
    System.setErr(new PrintStream(stderr, true, StandardCharsets.UTF_8));
    try {
      int status = new FsShell(conf).run(args) & 0xff;
      return Map.of(
          "status", status,
          "stdout", stdout.toString(StandardCharsets.ISO_8859_1),
          "stderr", stderr.toString(StandardCharsets.UTF_8));
    } finally {
      System.setIn(in);
      System.setOut(out);
      System.setErr(err);
    }
  }
}
