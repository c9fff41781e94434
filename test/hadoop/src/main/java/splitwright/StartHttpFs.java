package splitwright;

import org.apache.hadoop.fs.http.server.HttpFSServerWebServer;

/** Starts an HttpFS gateway in the oracle's JVM. `directory` holds its httpfs-site.xml. */
final class StartHttpFs implements Oracle.Operation {
  String directory;

  @Override
  public Object answer() throws Exception {
    for (String kind : new String[] {"home", "config", "log", "temp"}) {
      System.setProperty("httpfs." + kind + ".dir", directory);
    }
    Thread server = new Thread(() -> {
      try {
        HttpFSServerWebServer.main(new String[0]);
      } catch (Exception thrown) {
        thrown.printStackTrace();
        System.exit(1);
      }
    });
    server.start();
    return directory;
  }
}
