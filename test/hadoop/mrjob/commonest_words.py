from mrjob.job import MRJob
from mrjob.step import MRStep


class CommonestWords(MRJob):
    """Counts words, and then groups them by their counts."""

    def steps(self):
        return [
            MRStep(mapper=self.words, combiner=self.add_early, reducer=self.add),
            MRStep(reducer=self.group),
        ]

    def words(self, _, line):
        for word in line.split():
            if word == "poison":
                raise ValueError("cannot count poison")
            self.increment_counter("words", "seen")
            yield word, 1

    def add_early(self, word, counts):
        self.increment_counter("words", "combined")
        yield word, sum(counts)

    def add(self, word, counts):
        yield sum(counts), word

    def group(self, count, words):
        self.increment_counter("words", "groups")
        yield count, sorted(words)


if __name__ == "__main__":
    CommonestWords.run()
