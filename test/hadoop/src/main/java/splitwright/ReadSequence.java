package splitwright;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.SequenceFileRecordReader;

/** What a SequenceFile's header says, and for each range its records, each as key, tab and value. */
final class ReadSequence implements Oracle.Operation {
  String path;
  ReadRecords.Range[] ranges;

  @Override
  public Object answer() throws Exception {
    Configuration conf = new Configuration(false);
    List<List<String>> splits = new ArrayList<>();
    for (ReadRecords.Range range : ranges) {
      List<String> records = new ArrayList<>();
      FileSplit split = new FileSplit(new Path(path), range.start, range.length, new String[0]);
      try (var reader = new SequenceFileRecordReader<Object, Object>(conf, split)) {
        for (Object key = reader.createKey(), value = reader.createValue(); reader.next(key, value); ) {
          records.add(key + "\t" + value);
        }
      }
      splits.add(records);
    }
    try (var reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(new Path(path)))) {
      String codec = reader.isCompressed() ? reader.getCompressionCodec().getClass().getName() : "";
      var header = List.of(reader.getKeyClassName(), reader.getValueClassName(), reader.getCompressionType(), codec);
      return Map.of("header", header, "splits", splits);
    }
  }
}
