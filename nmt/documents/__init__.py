"""Translating a document file while keeping its format: extract segments, then merge translations.

    document = extract(File.read(path))
    texts = [segment.text for segment in document.segments]

The package uses these terms:

- A segment (`segments`) is a run of text that is translated as a whole, such as a paragraph.
- A code (`codes`) is inline markup inside a segment, such as the start of a link.
- A piece is either a string of text or a code. A segment is a list of pieces.
- A tag (`tags`) is the numbered placeholder, such as `<g1>`, that a model sees in place of codes.
- A template (`templates`) is a text file split into fixed strings and slots for translations.

Each module of `formats` parses one format into a `Document`. `translating` translates one document,
and `file_set` translates files and folders on disk. No module here imports torch.
"""
