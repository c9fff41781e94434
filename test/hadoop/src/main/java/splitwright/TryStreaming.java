package splitwright;

import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.security.Permission;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;
import org.apache.log4j.AppenderSkeleton;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import org.apache.log4j.spi.LoggingEvent;

/**
 * Answers each line of standard input, a JSON list, with a line of JSON. ["run", options…] tries a Streaming job on
 * Hadoop's local runner, and gives why it failed or null. ["read", directory] gives the records of each file there.
 */
@SuppressWarnings("removal")
public final class TryStreaming {
  private static volatile String lastTrouble;

  public static void main(String[] ignored) throws IOException {
    Logger.getRootLogger().removeAllAppenders();
    Logger.getRootLogger().setLevel(Level.WARN);
    Logger.getRootLogger().addAppender(new TroubleRecorder());
    System.setSecurityManager(new ExitGuard());
    Gson gson = new Gson();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = gson.fromJson(line, String[].class);
      Object answer = words[0].equals("run") ? run(Arrays.copyOfRange(words, 1, words.length)) : read(words[1]);
      System.out.println("answer " + gson.toJson(answer));
    }
    System.exit(0);
  }

  private static String run(String[] args) {
    Configuration conf = new Configuration();
    conf.setInt("mapreduce.client.completion.pollinterval", 5);
    conf.setInt("mapreduce.client.progressmonitor.pollinterval", 5);
    // A cached file system would keep the block size of the first job.
    conf.setBoolean("fs.file.impl.disable.cache", true);
    lastTrouble = "it gave no reason";
    try {
      return ToolRunner.run(conf, new StreamJob(), args) == 0 ? null : lastTrouble;
    } catch (Throwable error) {
      return error.toString();
    }
  }

  private static Map<String, String> read(String directory) throws IOException {
    Configuration conf = new Configuration();
    FileSystem files = FileSystem.getLocal(conf).getRaw();
    Map<String, String> texts = new TreeMap<>();
    if (!files.exists(new Path(directory))) return texts;
    for (FileStatus status : files.listStatus(new Path(directory))) {
      Path path = status.getPath();
      if (path.getName().endsWith(".crc")) continue;
      CompressionCodec codec = new CompressionCodecFactory(conf).getCodec(path);
      try (InputStream in = codec == null ? files.open(path) : codec.createInputStream(files.open(path))) {
        String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        texts.put(path.getName(), text.startsWith("SEQ\u0006") ? records(path, conf) : text);
      } catch (IOException error) {
        texts.put(path.getName(), "unreadable: " + error.getClass());
      }
    }
    return texts;
  }

  /** A SequenceFile's header and records as text, since its sync marker is random. */
  private static String records(Path path, Configuration conf) throws IOException {
    try (SequenceFile.Reader reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(path))) {
      CompressionCodec codec = reader.getCompressionCodec();
      StringBuilder text = new StringBuilder(String.join(" ", reader.getKeyClassName(), reader.getValueClassName()));
      text.append(" " + reader.getCompressionType() + " " + (codec == null ? "" : codec.getClass()) + "\n");
      for (Object key; (key = reader.next((Object) null)) != null; )
        text.append(key + "\t" + reader.getCurrentValue((Object) null) + "\n");
      return text.toString();
    }
  }

  /** A failed task can leave its reporting thread behind, which later gives up and ends the whole JVM. */
  private static final class ExitGuard extends SecurityManager {
    @Override
    public void checkPermission(Permission permission) {}

    @Override
    public void checkExit(int status) {
      if (status != 0) throw new SecurityException("a task asked for exit status " + status);
    }
  }

  /** The local runner tells why a job failed only in its log. */
  private static final class TroubleRecorder extends AppenderSkeleton {
    @Override
    protected void append(LoggingEvent event) {
      if (event.getThrowableInformation() != null) {
        Throwable cause = event.getThrowableInformation().getThrowable();
        while (cause.getCause() != null) cause = cause.getCause();
        lastTrouble = cause.toString();
      } else if (event.getRenderedMessage().startsWith("Error")) lastTrouble = event.getRenderedMessage();
    }

    @Override
    public void close() {}

    @Override
    public boolean requiresLayout() {
      return false;
    }
  }
}
