package splitwright;

import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Writes a SequenceFile of seeded records. Classes are named without their package and "Writable". */
final class WriteSequence implements Oracle.Operation {
  String path;
  String key;
  String value;
  SequenceFile.CompressionType type = SequenceFile.CompressionType.NONE;
  String codec = "default";
  int records;

  @Override
  public Object answer() throws Exception {
    Configuration conf = new Configuration(false);
    conf.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
    conf.setBoolean("fs.file.impl.disable.cache", true);
    conf.setInt("io.seqfile.compress.blocksize", 300);
    Random random = new Random(1);
    try (var writer =
        SequenceFile.createWriter(
            conf,
            SequenceFile.Writer.file(new Path(path)),
            SequenceFile.Writer.keyClass(make(key, random).getClass()),
            SequenceFile.Writer.valueClass(make(value, random).getClass()),
            SequenceFile.Writer.syncInterval(200),
            SequenceFile.Writer.compression(type, new CompressionCodecFactory(conf).getCodecByName(codec)))) {
      for (int record = 0; record < records; record++) writer.append(make(key, random), make(value, random));
    }
    return records;
  }

  private static Writable make(String name, Random random) {
    long number = random.nextLong() >> random.nextInt(64);
    byte[] bytes = new byte[random.nextInt(9)];
    random.nextBytes(bytes);
    double[] special = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, 1e7, 1e-4, 0.1};
    double real = random.nextInt(8) == 0 ? special[random.nextInt(special.length)] : (short) number / 8.0;
    switch (name) {
      case "Text": return new Text(("é" + number).repeat(random.nextInt(16) == 0 ? 20 : 1));
      case "Bytes": return new BytesWritable(bytes);
      case "Long": return new LongWritable(number);
      case "VLong": return new VLongWritable(number);
      case "Int": return new IntWritable((int) number);
      case "VInt": return new VIntWritable((int) number);
      case "Short": return new ShortWritable((short) number);
      case "Byte": return new ByteWritable((byte) number);
      case "Boolean": return new BooleanWritable(number > 0);
      case "Float": return new FloatWritable((float) real);
      case "Double": return new DoubleWritable(real);
      case "Null": return NullWritable.get();
      default: throw new IllegalArgumentException(name);
    }
  }
}
