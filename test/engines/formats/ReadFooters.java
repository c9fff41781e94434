import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.parquet.hadoop.Footer;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;

/** Prints the rows of a directory of Parquet files, by Parquet's own parallel footer reader on so many threads. */
public class ReadFooters {
  @SuppressWarnings("deprecation")
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    // The quickest way to a local file: it looks for no checksums.
    conf.setClass("fs.file.impl", RawLocalFileSystem.class, FileSystem.class);
    conf.set(ParquetFileReader.PARQUET_READ_PARALLELISM, args[1]);
    Path directory = new Path(args[0]);
    long rows = 0;
    var files = Arrays.asList(directory.getFileSystem(conf).listStatus(directory));
    for (Footer footer : ParquetFileReader.readAllFootersInParallel(conf, files)) {
      for (BlockMetaData group : footer.getParquetMetadata().getBlocks()) rows += group.getRowCount();
    }
    System.out.println(rows);
  }
}
