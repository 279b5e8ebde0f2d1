"""Locks between real processes, where `flock` holds and where it always succeeds."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from nmt import locks
from nmt.corpus.files import sha256_of
from nmt.locks import Held, Lock
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.stages.__main__ import run_job
from nmt.tracking import relay
from nmt.tracking.journal import Journal
from tests.project import kill_everything, with_node_local_flock
from tests.training.runs import wait_for

pytestmark = pytest.mark.lengthy
PREAMBLE = """
import pathlib, sys, time
from nmt import locks
locks.BEAT_SECONDS = 0.1
lock = locks.Lock(pathlib.Path(sys.argv[1]))
"""
HOLD = "lock.acquire(); print(flush=True); sys.stdin.read()"
COUNT = """
counter = lock.path.with_name("counter")
for _ in range(5):
    with lock:
        count = int(counter.read_text())
        time.sleep(0.01)
        counter.write_text(str(count + 1))
"""


@pytest.fixture
def lock(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "BEAT_SECONDS", 0.1)
    return Lock(tmp_path / "lock")


def start(lock, code, **options):
    return subprocess.Popen([sys.executable, "-c", PREAMBLE + code, lock.path], **options)


@pytest.fixture
def hold(lock):
    started = []

    def hold(environment=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(start(lock, HOLD, env=environment, start_new_session=True, **pipes))
        started[-1].stdout.readline()
        return started[-1]

    yield hold
    for holder in started:
        kill_everything(holder)
        holder.communicate()


def kill_heartbeat_too(holder):
    (heart,) = psutil.Process(holder.pid).children()
    heart.kill()
    holder.kill()


def assert_can_be_taken(lock):
    lock.acquire(wait=False)
    assert lock.is_held()
    lock.release()
    assert not lock.is_held()
    assert list(lock.path.parent.iterdir()) == [lock.path]


def test_a_holder_on_another_node_is_recognised_even_while_suspended(lock, hold):
    holder = hold(with_node_local_flock())
    os.killpg(holder.pid, signal.SIGSTOP)
    assert lock.is_held()
    with pytest.raises(Held, match=f"process {holder.pid} on node{holder.pid}"):
        lock.acquire(wait=False)


def test_a_holder_whose_clock_is_behind_is_recognised(lock, hold, monkeypatch):
    hold(with_node_local_flock())
    monkeypatch.setattr(locks, "BEAT_SECONDS", 10)
    monkeypatch.setattr("time.time", lambda: 1e10)
    with pytest.raises(Held):
        lock.acquire(wait=False)


def test_a_killed_holder_on_another_node_frees_the_lock(lock, hold):
    hold(with_node_local_flock()).kill()
    wait_for(lambda: not lock.is_held(), 30)
    assert_can_be_taken(lock)


def test_a_holder_that_was_taken_for_dead_claims_the_lock_again(lock, hold):
    hold(with_node_local_flock())
    (claim,) = lock.path.parent.glob("lock@*")
    claim.unlink()  # as a rival does after a long silence
    wait_for(claim.exists, 30)
    with pytest.raises(Held):
        lock.acquire(wait=False)


def test_a_dead_node_frees_the_lock_after_a_silence(lock, hold, monkeypatch):
    kill_heartbeat_too(hold(with_node_local_flock()))
    assert lock.is_held()
    monkeypatch.setattr(locks, "SILENCE_SECONDS", 0.5)
    assert_can_be_taken(lock)


def test_a_killed_holder_on_this_node_frees_the_lock_at_once(lock, hold, monkeypatch):
    holder = hold()
    with pytest.raises(Held, match=f"process {holder.pid} on"):
        lock.acquire(wait=False)
    kill_heartbeat_too(holder)
    monkeypatch.setattr(locks, "SILENCE_SECONDS", 1e9)
    wait_for(lambda: not lock.is_held(), 30)
    assert_can_be_taken(lock)


def test_a_file_system_without_flock(lock, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", unsupported)
    with lock, pytest.raises(Held):
        Lock(lock.path).acquire(wait=False)
    assert_can_be_taken(lock)


def test_contenders_on_several_nodes_take_turns(lock):
    counter = lock.path.with_name("counter")
    counter.write_text("0")
    contenders = [start(lock, COUNT, env=with_node_local_flock()) for _ in range(4)]
    assert [contender.wait() for contender in contenders] == [0] * 4
    assert counter.read_text() == "20"


def test_attempts_on_several_nodes_do_a_job_once(tmp_path, monkeypatch):
    monkeypatch.setattr("fcntl.flock", lambda *_: None)
    (text := tmp_path / "x.en").write_text("line\n" * 50_000)
    file = {"path": str(text), "origin": "x.en", "sha256": sha256_of(text)}
    arguments = {"parts": [[file]], "source": "en", "target": None, "shape": "lines"}
    arguments |= {"how": {}, "keep_codes": False}
    job, store = Job("read", "key", "x", arguments, [], []), Store(tmp_path)
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: run_job(job, store, 1, False), range(3)))
    assert [r["kind"] for r in Journal(store.journal("key")).read()] == ["start", "metrics", "end"]


def test_a_sync_waits_for_the_relay_on_another_node(tmp_path, lock, hold, monkeypatch):
    store = Store(tmp_path)
    Plan("toy", None, {}, [], "").save(store)
    lock.path = store.lock("relay")
    other, events = hold(with_node_local_flock()), []

    def watch_once_then_end_the_other(claim, wait_for_heartbeat=locks._Claim.wait_for_heartbeat):
        if alive := wait_for_heartbeat(claim):
            events.append("waited")
            other.kill()
        return alive

    def send(*_):
        events.append("sent")
        raise InterruptedError

    monkeypatch.setattr(locks._Claim, "wait_for_heartbeat", watch_once_then_end_the_other)
    monkeypatch.setattr(relay, "views", send)
    with pytest.raises(InterruptedError):
        relay.sync(store)
    assert (events[0], events[-1]) == ("waited", "sent")
