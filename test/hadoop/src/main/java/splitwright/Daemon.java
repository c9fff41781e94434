package splitwright;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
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

  /** Takes the service's class name, then key=value settings. */
  public static void main(String[] args) {
    serve(() -> {
      Configuration conf = new YarnConfiguration(new JobConf());
      for (String setting : List.of(args).subList(1, args.length)) conf.set(setting.split("=")[0], setting.split("=")[1]);
      Service service = (Service) Class.forName(args[0]).getConstructor().newInstance();
      service.init(conf);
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

  static Process spawn(Class<? extends Service> service, String... settings) throws IOException {
    List<String> command = new ArrayList<>(List.of(new File(System.getProperty("java.home"), "bin/java").toString()));
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Daemon.class.getName(), service.getName()));
    command.addAll(List.of(settings));
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  static void awaitReady(Process daemon) throws IOException {
    BufferedReader output = daemon.inputReader();
    if (output.lines().noneMatch(READY::equals)) throw new IOException("a daemon ended while starting");
  }
}
