#!/bin/sh
# The mapper of a streaming word count: prints each word with a tab and a 1.
#
#   splitwright run -files examples/streaming/words.sh,examples/streaming/sum.sh \
#     -input examples/data -output counts -mapper words.sh -combiner sum.sh -reducer sum.sh
exec awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'
