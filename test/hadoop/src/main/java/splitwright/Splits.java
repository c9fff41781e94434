package splitwright;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.mapred.SplitLocationInfo;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;

/** Splits of either API, in the shape of `plan --format jsonl`. */
final class Splits {
  static long lengthOf(Object split) {
    try {
      return ((InputSplit) split).getLength();
    } catch (IOException | InterruptedException thrown) {
      throw new IllegalStateException(thrown);
    }
  }

  static Map<String, Object> describe(InputSplit split, String[] hosts) throws IOException {
    if (split instanceof CombineFileSplit packed) {
      List<Object> parts = new ArrayList<>();
      for (int part = 0; part < packed.getNumPaths(); part++) {
        parts.add(Map.of("path", packed.getPath(part).toString(), "start", packed.getOffset(part), "length", packed.getLength(part)));
      }
      return Map.of("length", packed.getLength(), "hosts", hosts, "parts", parts);
    }
    SplitLocationInfo[] locations = split.getLocationInfo();
    List<String> cached = locations == null
        ? List.of()
        : Arrays.stream(locations).filter(SplitLocationInfo::isInMemory).map(SplitLocationInfo::getLocation).toList();
    FileSplit file = split instanceof org.apache.hadoop.mapred.FileSplit old
        ? new FileSplit(old.getPath(), old.getStart(), old.getLength(), hosts)
        : (FileSplit) split;
    return Map.of(
        "path", file.getPath().toString(), "start", file.getStart(), "length", file.getLength(),
        "hosts", hosts, "cachedHosts", cached);
  }
}
