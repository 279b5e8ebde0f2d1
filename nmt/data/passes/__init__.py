"""Arranging one pass over a mixture's pairs, and splitting it into windows.

There are two ways behind the `Passes` interface. `listed` holds the whole pass in an array, and
`computed` works out one window at a time. Their orders differ, and a checkpoint records which it
was trained with, so neither may change what it makes of a seed.
"""
