package sample;

import java.util.Arrays;
import java.util.List;

/** Packed apart from Words, to stand for a library that a job ships with -libjars. */
public final class Tokens {
  public static List<String> of(Object line) {
    return Arrays.stream(line.toString().split(" ")).filter(word -> !word.isEmpty()).toList();
  }
}
