"""Reading users' corpora in any format, and storing, cleaning and splitting them.

`opening` decompresses a file, and a module of `formats` parses it into `Unit`s, each of which is a
source sentence with its translations. `reading` combines the files of a corpus. `storing` writes
the result as a `StoredCorpus`, which later stages read.
"""
