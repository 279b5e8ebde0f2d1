"""Translate one shard of the sources with a teacher: back-translation's work, the other way."""

from nmt.stages.backtranslate import run

__all__ = ["run"]
