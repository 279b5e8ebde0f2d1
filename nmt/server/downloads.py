"""Translated files, kept in memory until their clients fetch them. Nothing is written to disk."""

import secrets
import time
from dataclasses import dataclass
from pathlib import PurePosixPath

KEPT_MINUTES = 30


@dataclass(frozen=True)
class Download:
    name: str
    data: bytes
    expires: float


class Downloads:
    """The files waiting for download. Above `max_bytes` in all, the oldest are dropped early."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes, self._bytes = max_bytes, 0
        self._files: dict[str, Download] = {}

    def add(self, name: str, data: bytes) -> str:
        """Store a file and return its id, which is unguessable since downloads need no API key."""
        self._bytes += len(data)
        self._drop_old()
        address = secrets.token_urlsafe(24) + PurePosixPath(name).suffix
        self._files[address] = Download(name, data, time.monotonic() + 60 * KEPT_MINUTES)
        return address

    def get(self, address: str) -> Download | None:
        self._drop_old()
        return self._files.get(address)

    def _drop_old(self) -> None:
        while self._files:
            address, oldest = next(iter(self._files.items()))
            if self._bytes <= self._max_bytes and oldest.expires > time.monotonic():
                return
            self._bytes -= len(self._files.pop(address).data)
