package splitwright;

import java.io.File;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;

/** Writes an Avro file with a block for each record. The records are given in Avro's JSON encoding. */
final class WriteAvro implements Oracle.Operation {
  String path;
  String schema;
  String codec;
  String[] records;

  @Override
  public Object answer() throws Exception {
    Schema parsed = new Schema.Parser().parse(schema);
    try (var writer = new DataFileWriter<Object>(new GenericDatumWriter<>(parsed))) {
      writer.setCodec(CodecFactory.fromString(codec)).create(parsed, new File(path));
      for (String record : records) {
        writer.append(new GenericDatumReader<>(parsed).read(null, DecoderFactory.get().jsonDecoder(parsed, record)));
        writer.sync();
      }
    }
    return records.length;
  }
}
