"""Converting a line of text to token ids and back, and checking what a translation must preserve.

`pipeline` holds a model's two `codec`s, which tokenise a line and split it into subwords. Before
that, `segment` masks the line's inline codes: markup, format specifiers and addresses that must be
copied unchanged. Other modules handle numbers, case, glossaries, translation memories and layout.
"""
