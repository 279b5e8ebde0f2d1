"""The columns of `scores.tsv`, and the names in it that have a special meaning."""

COLUMNS = ["system", "seed", "checkpoint", "test_set", "metric", "score", "signature"]

# In the column `checkpoint`
SELECTED = "selected"
START = "start"
EXPORTED = "ctranslate2"

# In the column `metric`: the share of a test set's lines that the training text also has
OVERLAP = "overlap"
