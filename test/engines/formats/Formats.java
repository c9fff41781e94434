import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.mapreduce.AvroKeyInputFormat;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ListColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.StructColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.apache.orc.mapreduce.OrcInputFormat;
import org.apache.parquet.crypto.ColumnEncryptionProperties;
import org.apache.parquet.crypto.FileEncryptionProperties;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleInputFormat;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/**
 * Answers each line of JSON with one. A request with `units` writes a file with the format's own writer. One with
 * `splits` answers with the rows that the format's own record reader gives for each [start, length].
 */
public class Formats {
  static class Request {
    String path;
    String format;
    String codec;
    /** The rows of each row group, stripe or sync block. Parquet's writer cuts all groups to the first count. */
    int[] units;
    /** For Parquet: "dictionary", or what to encrypt, "footer" or "column". For SequenceFiles: the layout. */
    String variant = "";
    /** Columns of numbers beside the one of text, which make a footer long. */
    int columns = 1;
    /** For ORC: a struct to write in place of those columns. */
    String schema;
    long[][] splits;
  }

  static final Configuration CONF = new Configuration();
  static final Random RANDOM = new Random(1);
  static final byte[] KEY = "sixteen byte key".getBytes(StandardCharsets.UTF_8);

  public static void main(String[] args) throws Exception {
    CONF.setClass("fs.file.impl", RawLocalFileSystem.class, FileSystem.class);
    Gson gson = new Gson();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Request request = gson.fromJson(line, Request.class);
      List<Long> rows = new ArrayList<>();
      if (request.units != null) write(request);
      else for (long[] split : request.splits) rows.add(countRows(request, split[0], split[1]));
      System.out.println(gson.toJson(rows));
    }
  }

  static long countRows(Request request, long start, long length) throws Exception {
    InputFormat<?, ?> format =
        switch (request.format) {
          case "parquet" -> new ExampleInputFormat();
          case "orc" -> new OrcInputFormat<>();
          case "avro" -> new AvroKeyInputFormat<>();
          default -> new SequenceFileInputFormat<>();
        };
    FileSplit split = new FileSplit(new Path(request.path), start, length, new String[0]);
    TaskAttemptContext context = new TaskAttemptContextImpl(CONF, new TaskAttemptID());
    try (RecordReader<?, ?> reader = format.createRecordReader(split, context)) {
      reader.initialize(split, context);
      long rows = 0;
      while (reader.nextKeyValue()) rows++;
      return rows;
    }
  }

  static void write(Request request) throws Exception {
    new File(request.path).getParentFile().mkdirs();
    switch (request.format) {
      case "parquet" -> writeParquet(request);
      case "orc" -> writeOrc(request);
      case "avro" -> writeAvro(request);
      default -> writeSequenceFile(request);
    }
  }

  static String word() {
    return Long.toString(RANDOM.nextLong() >>> RANDOM.nextInt(64), 36);
  }

  static void writeParquet(Request request) throws Exception {
    StringBuilder fields = new StringBuilder("required binary word (STRING);");
    for (int column = 0; column < request.columns; column++) fields.append("required int64 n" + column + ";");
    MessageType schema = MessageTypeParser.parseMessageType("message row {" + fields + "}");
    ExampleParquetWriter.Builder builder =
        ExampleParquetWriter.builder(new Path(request.path))
            .withConf(CONF)
            .withType(schema)
            .withCompressionCodec(CompressionCodecName.valueOf(request.codec))
            .withDictionaryEncoding(request.variant.equals("dictionary"));
    if (request.units.length > 0) builder.withRowGroupRowCountLimit(request.units[0]);
    FileEncryptionProperties.Builder encryption = FileEncryptionProperties.builder(KEY);
    if (request.variant.equals("footer")) builder.withEncryption(encryption.build());
    if (request.variant.equals("column")) {
      ColumnEncryptionProperties word = ColumnEncryptionProperties.builder("word").withKey(KEY).build();
      builder.withEncryption(
          encryption.withPlaintextFooter().withEncryptedColumns(Map.of(ColumnPath.get("word"), word)).build());
    }
    try (ParquetWriter<Group> writer = builder.build()) {
      for (int rows : request.units) {
        for (int row = 0; row < rows; row++) {
          Group group = new SimpleGroup(schema);
          group.add(0, request.variant.equals("dictionary") ? "word " + RANDOM.nextInt(9) : word());
          for (int column = 1; column <= request.columns; column++) group.add(column, RANDOM.nextLong());
          writer.write(group);
        }
      }
    }
  }

  /** Fills a vector with random values of its type, and a few nulls. */
  static void fill(TypeDescription type, ColumnVector vector, int rows) {
    vector.ensureSize(rows, false);
    List<TypeDescription> children = type.getChildren();
    if (vector instanceof StructColumnVector struct) {
      for (int at = 0; at < children.size(); at++) fill(children.get(at), struct.fields[at], rows);
    } else if (vector instanceof ListColumnVector list) {
      for (int row = 0; row < rows; row++) {
        list.offsets[row] = list.childCount;
        list.childCount += list.lengths[row] = RANDOM.nextInt(3);
      }
      fill(children.get(0), list.child, list.childCount);
    }
    if (vector instanceof BytesColumnVector bytes) bytes.initBuffer();
    for (int row = 0; row < rows; row++) {
      if (vector instanceof BytesColumnVector bytes) bytes.setVal(row, word().getBytes(StandardCharsets.UTF_8));
      if (vector instanceof LongColumnVector longs) longs.vector[row] = RANDOM.nextInt(2);
      if (vector instanceof DoubleColumnVector doubles) doubles.vector[row] = RANDOM.nextInt(9);
      if (vector instanceof DecimalColumnVector decimals) decimals.vector[row].setFromLong(RANDOM.nextInt(9));
      vector.isNull[row] = children == null && RANDOM.nextInt(9) == 0;
    }
    vector.noNulls = false;
  }

  static void writeOrc(Request request) throws Exception {
    TypeDescription schema = TypeDescription.createStruct().addField("word", TypeDescription.createString());
    for (int column = 0; column < request.columns; column++) {
      schema.addField("n" + column, TypeDescription.createLong());
    }
    if (request.schema != null) schema = TypeDescription.fromString(request.schema);
    OrcFile.WriterOptions options =
        OrcFile.writerOptions(CONF)
            .setSchema(schema)
            .compress(CompressionKind.valueOf(request.codec))
            .bufferSize(4096)
            .enforceBufferSize();
    try (Writer writer = OrcFile.createWriter(new Path(request.path), options)) {
      for (int rows : request.units) {
        VectorizedRowBatch batch = schema.createRowBatch(rows);
        for (int column = 0; request.schema != null && column < batch.numCols; column++) {
          fill(schema.getChildren().get(column), batch.cols[column], batch.size = rows);
        }
        for (; batch.size < rows; batch.size++) {
          ((BytesColumnVector) batch.cols[0]).setVal(batch.size, word().getBytes(StandardCharsets.UTF_8));
          for (int column = 1; column <= request.columns; column++) {
            ((LongColumnVector) batch.cols[column]).vector[batch.size] = RANDOM.nextLong();
          }
        }
        writer.addRowBatch(batch);
        // It ends the stripe.
        writer.writeIntermediateFooter();
      }
      // Hive 3 tells a transactional table's files by this key.
      if (request.variant.equals("transactional")) writer.addUserMetadata("hive.acid.key.index", ByteBuffer.allocate(0));
    }
  }

  static void writeAvro(Request request) throws Exception {
    Schema schema = Schema.create(Schema.Type.STRING);
    try (DataFileWriter<String> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      writer.setCodec(CodecFactory.fromString(request.codec)).create(schema, new File(request.path));
      for (int rows : request.units) {
        for (int row = 0; row < rows; row++) writer.append(word());
        writer.sync();
      }
    }
  }

  static void writeSequenceFile(Request request) throws Exception {
    DefaultCodec codec = new DefaultCodec();
    codec.setConf(CONF);
    try (SequenceFile.Writer writer =
        SequenceFile.createWriter(
            CONF,
            SequenceFile.Writer.file(new Path(request.path)),
            SequenceFile.Writer.keyClass(LongWritable.class),
            SequenceFile.Writer.valueClass(Text.class),
            SequenceFile.Writer.compression(SequenceFile.CompressionType.valueOf(request.variant), codec))) {
      for (int rows : request.units) {
        for (int row = 0; row < rows; row++) writer.append(new LongWritable(row), new Text(word()));
        writer.sync();
      }
    }
  }
}
