"""The columns of `scores.tsv`, and the names in it that have a special meaning."""

COLUMNS = ["system", "seed", "checkpoint", "test_set", "metric", "score", "signature"]

# Special values of the column `checkpoint`: the selected checkpoint, the model before fine-tuning,
# and the export.
SELECTED = "selected"
START = "start"
EXPORTED = "ctranslate2"

# The rest are special values of the column `metric`.
# The percentage of a test set's lines that also occur in the training text.
OVERLAP = "overlap"
# The percentage of glossary terms that the translation uses, and BLEU with inline codes removed.
TERM_USE = "term_use"
WITHOUT_CODES = "bleu_without_codes"
# The BLEU of the untranslated source, which is reported only if it is high.
COPY = "bleu_of_source"
