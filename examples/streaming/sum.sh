#!/bin/sh
# The reducer of a streaming word count. Its input is sorted, so a word's counts follow each other.
# Words are joined to "" so that awk compares them as text: as numbers, 1 and 1.0 would be one word.
exec awk -F '\t' '
  NR > 1 && $1 "" != word { printf "%s\t%.0f\n", word, total; total = 0 }
  { word = $1 ""; total += $2 }
  END { if (NR > 0) printf "%s\t%.0f\n", word, total }'
