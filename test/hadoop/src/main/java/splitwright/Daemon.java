package splitwright;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** One YARN daemon. Each needs a JVM of its own, because Guice keeps a web application's routes in a static. */
public final class Daemon {
  private static final String READY = "ready";
  private static final String OWN_SITE = "daemon-site.xml";

  public static void main(String[] args) {
    serve(() -> {
      // The site files join the defaults as JobConf loads; ours must follow them.
      Class.forName(JobConf.class.getName());
      Configuration.addDefaultResource(OWN_SITE);
      Service service = (Service) Class.forName(args[0]).getConstructor().newInstance();
      service.init(new YarnConfiguration());
      service.start();
      return null;
    });
  }

  /** Runs until standard input closes, so that nothing outlives the process that started it. */
  static void serve(Callable<?> start) {
    // The data is thrown away, so only the child processes need ending.
    Runnable end = () -> {
      ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
      Runtime.getRuntime().halt(0);
    };
    Runtime.getRuntime().addShutdownHook(new Thread(end));
    try {
      start.call();
      System.out.println(READY);
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (Throwable thrown) {
      thrown.printStackTrace();
    }
    end.run();
  }

  /** The key=value settings go into a file, since parts of a daemon load their configuration afresh. */
  static Process spawn(Class<? extends Service> service, String... settings) throws IOException {
    Configuration own = new Configuration(false);
    for (String setting : settings) own.set(setting.split("=")[0], setting.split("=")[1]);
    Path directory = Files.createTempDirectory("daemon");
    try (OutputStream site = Files.newOutputStream(directory.resolve(OWN_SITE))) {
      own.writeXml(site);
    }
    String classPath = System.getProperty("java.class.path") + File.pathSeparator + directory;
    List<String> command = new ArrayList<>(List.of(new File(System.getProperty("java.home"), "bin/java").toString()));
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", classPath, Daemon.class.getName(), service.getName()));
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  static void awaitReady(Process daemon) throws IOException {
    BufferedReader output = daemon.inputReader();
    if (output.lines().noneMatch(READY::equals)) throw new IOException("a daemon ended while starting");
  }
}
