"""Locks that work across the nodes of a cluster, and that never have to be removed by hand.

`flock` is released when its process ends, but on GPFS, BeeGFS and some Lustre mounts it only
excludes processes on the same node. A holder therefore also writes a claim: an empty file beside
the lock, whose name identifies the holder and whose modification time is a heartbeat. A claim is
stale once its process has ended or its heartbeat has stopped.

A small separate process, which runs this file, updates the heartbeat. A thread would stop under
Ctrl-Z, and during any long call that holds the GIL.
"""

import fcntl
import logging
import os
import platform
import random
import select
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

BEAT_SECONDS = 2.0
SILENCE_SECONDS = 60.0  # a claim is stale after this long without a heartbeat
_POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


class Held(Exception):
    """Another process has the lock. The argument describes that process."""


class Lock:
    """An exclusive lock on a path. A `with` block waits for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._undo = ExitStack()

    def acquire(self, wait: bool = True) -> None:
        """Take the lock. Without `wait`, raise `Held` if a live process has it."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as undo:
            if not try_flock(undo.enter_context(self.path.open("ab")), wait):
                raise Held(next(map(str, self._claims()), "just started"))
            claim = self._stake_claim(wait)
            undo.callback(claim.withdraw)
            heart = undo.enter_context(claim.start_heartbeat())
            undo.callback(heart.kill)
            self._undo = undo.pop_all()

    def release(self) -> None:
        self._undo.close()

    def is_held(self) -> bool:
        """Whether a process holds the lock, checked without waiting.

        A holder whose node died less than a minute ago still counts.
        """
        if any(claim.is_recent() for claim in self._claims()):
            return True
        with suppress(FileNotFoundError), self.path.open("r+b") as file:
            return not try_flock(file)
        return False

    def has_heartbeat(self) -> bool:
        """Whether a holder's heartbeat is visible from this node. This takes a few seconds."""
        return any(claim.wait_for_heartbeat() for claim in self._claims())

    def __enter__(self) -> Self:
        self.acquire()
        return self

    def __exit__(self, *error: object) -> None:
        self.release()

    def _stake_claim(self, wait: bool) -> "_Claim":
        """Write a claim, then look for others. If two claims collide, both back off and retry."""
        while True:
            claim = _Claim.write(self.path)
            rivals = [other for other in self._claims() if other != claim]
            if not rivals:
                return claim
            claim.withdraw()
            for rival in rivals:
                if not rival.wait_for_heartbeat():
                    rival.withdraw()
                elif not wait:
                    raise Held(str(rival))
            time.sleep(random.SystemRandom().uniform(0, _POLL_SECONDS))

    def _claims(self) -> list["_Claim"]:
        return [*map(_Claim, self.path.parent.glob(f"{self.path.name}@*@*@*@*"))]


def try_flock(file: BinaryIO, wait: bool = False) -> bool:
    """Take `flock` on an open file, and return False if another process has it.

    On a file system without `flock`, nothing is locked and the result is True.
    """
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError:  # the file system has no `flock`, so only the claims protect the lock
        pass
    return True


@dataclass(frozen=True)
class _Claim:
    """A file that marks a process as the holder of a lock.

    Its name is `LOCK@HOST@PID_NAMESPACE@PID@RANDOM`. It is empty, so that it can be written even on
    a full disk.
    """

    path: Path

    @classmethod
    def write(cls, lock: Path) -> "_Claim":
        fields = lock.name, *_this_machine(), str(os.getpid()), uuid.uuid4().hex[:8]
        claim = cls(lock.with_name("@".join(fields)))
        claim.path.touch()
        return claim

    def __str__(self) -> str:
        _, host, _, pid, _ = self.path.name.split("@")
        return f"process {pid} on {host}"

    def withdraw(self) -> None:
        self.path.unlink(missing_ok=True)

    def start_heartbeat(self) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, self.path.absolute(), str(BEAT_SECONDS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def is_recent(self) -> bool:
        beat = self._last_beat()
        return beat is not None and time.time() - beat < SILENCE_SECONDS

    def wait_for_heartbeat(self) -> bool:
        """Wait for the claim's next heartbeat. Return False if the claim goes stale first."""
        if (first := self._last_beat()) is None:
            return False
        # Wait a few beats even for a claim that looks old, since the holder's clock may be wrong.
        age = max(0.0, time.time() - first)
        patience = max(3 * BEAT_SECONDS, SILENCE_SECONDS - age)
        # Count polls and not seconds, so that time in which the file system hangs is not counted.
        for poll in range(round(patience / _POLL_SECONDS)):
            if poll == round(3 * BEAT_SECONDS / _POLL_SECONDS):
                log.warning(
                    "A lock's holder, %s, is silent and may have died. Waiting up to a "
                    "minute for it.",
                    self,
                )
            time.sleep(_POLL_SECONDS)
            if (beat := self._last_beat()) != first:
                return beat is not None
        return False

    def _last_beat(self) -> float | None:
        """The time of the latest beat, or None if the holder is known to be gone."""
        _, host, namespace, pid, _ = self.path.name.split("@")
        if (host, namespace) == _this_machine() and not _is_running(int(pid)):
            return None
        try:
            with self.path.open("rb") as file:  # opening the file bypasses NFS's attribute cache
                return os.fstat(file.fileno()).st_mtime
        except OSError:
            return None


def _this_machine() -> tuple[str, str]:
    """The host name and the PID namespace, within which a process id identifies a process."""
    namespace = Path("/proc/self/ns/pid")
    return platform.node(), str(namespace.stat().st_ino if namespace.exists() else 0)


def _is_running(pid: int) -> bool:
    import psutil  # imported here, since the heartbeat process has only the standard library

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True


def _beat(claim: Path, seconds: float) -> None:
    """The heartbeat process: touch the claim every `seconds`, and remove it when the holder ends.

    The holder's end is detected because it closes this process's standard input.
    """
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
        signal.signal(number, signal.SIG_IGN)  # the holder may still be saving after these
    while not select.select([sys.stdin], [], [], seconds)[0]:
        with suppress(OSError):
            claim.touch()  # this also restores a claim that a rival removed as stale
    claim.unlink(missing_ok=True)


if __name__ == "__main__":
    _beat(Path(sys.argv[1]), float(sys.argv[2]))
