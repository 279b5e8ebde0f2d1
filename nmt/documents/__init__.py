"""Documents that are translated and written back: extract segments, then merge translations.

    document = extract(File.read(path))
    texts = [segment.text for segment in document.segments]

Each module of `formats` reads one format into a `Document`. `segments` is the text that a model
translates, `translating` puts a translator between extracting and merging, and `file_set` does so
for files and folders. Nothing here loads torch.
"""
