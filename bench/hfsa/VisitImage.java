import de.m3y.hadoop.hdfs.hfsa.core.FsImageData;
import de.m3y.hadoop.hdfs.hfsa.core.FsImageLoader;
import de.m3y.hadoop.hdfs.hfsa.core.FsVisitor;
import de.m3y.hadoop.hdfs.hfsa.util.FsUtil;
import java.io.RandomAccessFile;
import java.util.concurrent.atomic.LongAdder;
import org.apache.hadoop.hdfs.server.namenode.FsImageProto.INodeSection.INode;

/** Loads an image and visits it, both in parallel. Prints the number of files and of their bytes. */
public final class VisitImage {
  public static void main(String[] args) throws Exception {
    FsImageData image = new FsImageLoader.Builder().parallel().build().load(new RandomAccessFile(args[0], "r"));
    LongAdder files = new LongAdder();
    LongAdder bytes = new LongAdder();
    new FsVisitor.Builder().parallel().visit(image, new FsVisitor() {
      @Override
      public void onFile(INode inode, String path) {
        files.increment();
        bytes.add(FsUtil.getFileSize(inode.getFile()));
      }

      @Override
      public void onDirectory(INode inode, String path) {}

      @Override
      public void onSymLink(INode inode, String path) {}
    });
    System.out.println(files + " " + bytes);
  }
}
