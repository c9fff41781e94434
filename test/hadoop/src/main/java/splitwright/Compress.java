package splitwright;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Copies a local file through the codec that the target's suffix selects, in writes of one size. */
final class Compress implements Oracle.Operation {
  String source;
  String target;
  int writeSize;

  @Override
  public Object answer() throws Exception {
    Configuration conf = new Configuration(false);
    conf.setInt("bzip2.compress.blocksize", 1);
    byte[] plain = Files.readAllBytes(Paths.get(source));
    var codec = new CompressionCodecFactory(conf).getCodec(new Path(target));
    try (OutputStream out = codec.createOutputStream(Files.newOutputStream(Paths.get(target)))) {
      for (int at = 0; at < plain.length; at += writeSize) out.write(plain, at, Math.min(writeSize, plain.length - at));
    }
    return codec.getClass().getName();
  }
}
