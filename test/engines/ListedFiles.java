import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/** A store made of a list of files, in the list's order, with made-up blocks. Every peer is compiled with it. */
public class ListedFiles extends RawLocalFileSystem {
  public static class Block {
    long offset;
    long length;
    String[] hosts;
    String[] racks;

    BlockLocation location() {
      String[] topology = new String[racks == null ? 0 : hosts.length];
      Arrays.setAll(topology, replica -> racks[replica] + "/" + hosts[replica]);
      return new BlockLocation(hosts, hosts, topology, offset, length);
    }
  }

  public static class File {
    String path;
    long length;
    long blockSize;
    long modificationTime;
    Block[] blocks = {};
    /** The local file that holds its bytes, if it has any. */
    String source;
  }

  // Hadoop makes the instances, so they can share the list only through statics.
  private static final Map<Path, File> FILES = new HashMap<>();
  private static final Map<Path, List<Path>> CHILDREN = new HashMap<>();

  private URI uri;

  static void serve(List<File> files) {
    FILES.clear();
    CHILDREN.clear();
    for (File file : files) {
      Path path = new Path(file.path);
      FILES.put(path, file);
      for (boolean known = false; !known && !path.isRoot(); path = path.getParent()) {
        known = CHILDREN.containsKey(path.getParent());
        CHILDREN.computeIfAbsent(path.getParent(), parent -> new ArrayList<>()).add(path);
      }
    }
  }

  @Override
  public void initialize(URI name, Configuration conf) throws IOException {
    uri = name.resolve("/");
    super.initialize(name, conf);
  }

  @Override
  public URI getUri() {
    return uri == null ? super.getUri() : uri;
  }

  @Override
  public String getScheme() {
    return getUri().getScheme();
  }

  @Override
  public boolean exists(Path path) {
    return FILES.containsKey(path) || CHILDREN.containsKey(path);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    if (!exists(path)) throw new FileNotFoundException(path.toString());
    File file = FILES.get(path);
    return file == null
        ? new FileStatus(0, true, 0, 0, 0, path)
        : new FileStatus(file.length, false, 3, file.blockSize, file.modificationTime, path);
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    if (getFileStatus(path).isFile()) return new FileStatus[] {getFileStatus(path)};
    List<FileStatus> children = new ArrayList<>();
    for (Path child : CHILDREN.get(path)) children.add(getFileStatus(child));
    return children.toArray(FileStatus[]::new);
  }

  @Override
  public BlockLocation[] getFileBlockLocations(FileStatus status, long start, long length) {
    if (status.isDirectory()) return new BlockLocation[0];
    return Arrays.stream(FILES.get(status.getPath()).blocks).map(Block::location).toArray(BlockLocation[]::new);
  }

  @Override
  public FSDataInputStream open(Path path, int buffer) throws IOException {
    if (!FILES.containsKey(path)) throw new FileNotFoundException(path.toString());
    return getLocal(getConf()).getRaw().open(new Path(FILES.get(path).source), buffer);
  }
}
