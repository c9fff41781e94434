package splitwright;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FsShell;

/** What `hadoop fs -text` prints for a local file. */
final class ShowText implements Oracle.Operation {
  String path;

  @Override
  public Object answer() throws Exception {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream before = System.out;
    System.setOut(new PrintStream(printed));
    try {
      if (new FsShell(new Configuration()).run(new String[] {"-text", "file://" + path}) != 0) throw new IOException(path);
    } finally {
      System.setOut(before);
    }
    return printed.toString(StandardCharsets.UTF_8);
  }
}
