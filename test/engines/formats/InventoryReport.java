import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;

/** For each line of JSON, has ORC's own writer write a part of an S3 Inventory report, and answers its row count. */
public class InventoryReport {
  static class Request {
    String path;
    String codec;
    /** "0.11" or "0.12", which differ in their run-length encodings. */
    String version;
    /** The rows of each stripe, with a value or null for each column of the schema. */
    Object[][][] stripes;
  }

  static final TypeDescription SCHEMA =
      TypeDescription.fromString(
          "struct<bucket:string,key:string,version_id:string,is_latest:boolean,is_delete_marker:boolean,"
              + "size:bigint,last_modified_date:timestamp,object_owner:string>");

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.setClass("fs.file.impl", RawLocalFileSystem.class, FileSystem.class);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Request request = new Gson().fromJson(line, Request.class);
      OrcFile.WriterOptions options =
          OrcFile.writerOptions(conf)
              .setSchema(SCHEMA)
              .compress(CompressionKind.valueOf(request.codec))
              .version(OrcFile.Version.byName(request.version))
              .bufferSize(4096)
              .useUTCTimestamp(true)
              .overwrite(true);
      Writer writer = OrcFile.createWriter(new Path(request.path), options);
      for (Object[][] rows : request.stripes) {
        VectorizedRowBatch batch = SCHEMA.createRowBatch(rows.length);
        for (Object[] row : rows) {
          for (int column = 0; column < row.length; column++) set(batch.cols[column], batch.size, row[column]);
          batch.size++;
        }
        writer.addRowBatch(batch);
        writer.writeIntermediateFooter();
      }
      writer.close();
      System.out.println(writer.getNumberOfRows());
    }
  }

  static void set(ColumnVector column, int row, Object value) {
    if (value == null) {
      column.noNulls = false;
      column.isNull[row] = true;
    } else if (value instanceof String text) {
      ((BytesColumnVector) column).setVal(row, text.getBytes(StandardCharsets.UTF_8));
    } else if (value instanceof Boolean flag) {
      ((LongColumnVector) column).vector[row] = flag ? 1 : 0;
    } else if (column instanceof TimestampColumnVector times) {
      times.set(row, new Timestamp(((Number) value).longValue()));
    } else {
      ((LongColumnVector) column).vector[row] = ((Number) value).longValue();
    }
  }
}
