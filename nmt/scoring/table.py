"""The columns of `scores.tsv`, and the names in it that have a special meaning."""

COLUMNS = ["system", "seed", "checkpoint", "test_set", "metric", "score", "signature"]

# In the column `checkpoint`
SELECTED = "selected"
START = "start"
EXPORTED = "ctranslate2"

# In the column `metric`: the share of a test set's lines that the training text also has
OVERLAP = "overlap"
# The share of a glossary's terms that are used, and BLEU on the words between inline codes
TERM_USE = "term_use"
WITHOUT_CODES = "bleu_without_codes"
# The BLEU that a copy of the source gets, where that is high
COPY = "bleu_of_source"
