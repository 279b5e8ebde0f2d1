"""Reading users' corpora in any format, and storing, cleaning and splitting them.

`opening` decompresses a file, a module of `formats` parses it into `Unit`s, and `reading` combines
the files of a corpus. `storing` writes the result as a `StoredCorpus`, which later stages read.
"""
