"""Translate one shard of the sources with a teacher. The code is that of `backtranslate`."""

from nmt.stages.backtranslate import run

__all__ = ["run"]
