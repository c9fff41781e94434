package splitwright;

import java.io.ByteArrayOutputStream;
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
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** Serves an inventory as a directory tree. A directory lists its children in the inventory's order. */
public final class StubFileSystem extends FileSystem {
  static final class Block {
    long offset;
    long length;
    String[] hosts = {};
    String[] cachedHosts = {};
    String[] racks = {};

    BlockLocation location() {
      String[] names = Arrays.stream(hosts).map(host -> host + ":9866").toArray(String[]::new);
      String[] topology = new String[racks.length];
      Arrays.setAll(topology, replica -> racks[replica] + "/" + names[replica]);
      return new BlockLocation(names, hosts, cachedHosts, topology, offset, length, false);
    }
  }

  static final class File {
    String path;
    long length;
    long blockSize = 128 << 20;
    Block[] blocks;

    FileStatus status() {
      return new FileStatus(length, false, 3, blockSize, 0, new Path(path));
    }
  }

  // Hadoop makes the instances, so they can only share the layout through statics.
  private static final Map<Path, File> FILES = new HashMap<>();
  private static final Map<Path, List<Path>> CHILDREN = new HashMap<>();

  final Map<String, ByteArrayOutputStream> written = new HashMap<>();
  private URI uri;

  /** Stands in for the file systems of these files; the first one's becomes the default. */
  static void serve(List<File> files, Configuration conf) {
    FILES.clear();
    CHILDREN.clear();
    for (File file : files) {
      Path path = new Path(file.path);
      if (FILES.isEmpty()) conf.set("fs.defaultFS", new Path(path, "/").toString());
      conf.set("fs." + path.toUri().getScheme() + ".impl", StubFileSystem.class.getName());
      conf.setBoolean("fs." + path.toUri().getScheme() + ".impl.disable.cache", true);
      FILES.put(path, file);
      for (boolean known = false; !known && !path.isRoot(); path = path.getParent()) {
        known = CHILDREN.containsKey(path.getParent());
        CHILDREN.computeIfAbsent(path.getParent(), parent -> new ArrayList<>()).add(path);
      }
    }
  }

  @Override
  public void initialize(URI name, Configuration conf) throws IOException {
    super.initialize(name, conf);
    uri = name.resolve("/");
  }

  @Override
  public URI getUri() {
    return uri;
  }

  @Override
  public Path getWorkingDirectory() {
    return new Path(uri);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    path = makeQualified(path);
    if (FILES.containsKey(path)) return FILES.get(path).status();
    if (CHILDREN.containsKey(path)) return new FileStatus(0, true, 0, 0, 0, path);
    throw new FileNotFoundException("File does not exist: " + path);
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    FileStatus status = getFileStatus(path);
    if (status.isFile()) return new FileStatus[] {status};
    List<FileStatus> children = new ArrayList<>();
    for (Path child : CHILDREN.get(status.getPath())) children.add(getFileStatus(child));
    return children.toArray(FileStatus[]::new);
  }

  @Override
  public BlockLocation[] getFileBlockLocations(FileStatus status, long start, long length) throws IOException {
    File file = FILES.get(status.getPath());
    if (file == null || file.blocks == null) return super.getFileBlockLocations(status, start, length);
    return Arrays.stream(file.blocks).map(Block::location).toArray(BlockLocation[]::new);
  }

  @Override
  public FSDataOutputStream create(
      Path path, FsPermission mode, boolean overwrite, int buffer, short replication, long blockSize, Progressable progress) {
    written.put(path.getName(), new ByteArrayOutputStream());
    return new FSDataOutputStream(written.get(path.getName()), null);
  }

  @Override
  public FSDataInputStream open(Path path, int buffer) {
    throw new UnsupportedOperationException("a stub file has no contents");
  }

  @Override
  public FSDataOutputStream append(Path path, int buffer, Progressable progress) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean rename(Path from, Path to) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean delete(Path path, boolean recursive) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean mkdirs(Path path, FsPermission mode) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void setWorkingDirectory(Path path) {
    throw new UnsupportedOperationException();
  }
}
