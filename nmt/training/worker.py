"""One training process. torchrun starts it as `python -m nmt.training.worker SPEC RENDEZVOUS`."""

import os
import resource
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from nmt.hardware import choose_device, tune_process
from nmt.tracking.failures import record_failure, start_logging
from nmt.tracking.journal import Journal
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.run import train
from nmt.training.spec import TrainingSpec


def work(spec: TrainingSpec, threads: int | None, rendezvous: str | None = None) -> int:
    """Run the training, alone if `rendezvous` is None. Return an exit status.

    Errors are written to the journal, and not raised.
    """
    requests = StopRequests(spec.deadline)
    requests.listen()
    tune_process(threads)
    _allow_many_open_files()
    journal, workers = Journal(spec.journal), Workers()
    try:
        if rendezvous:
            device = choose_device(spec.training.device, int(os.environ["LOCAL_RANK"]))
            workers = Workers.join(rendezvous, device)
        else:
            workers = Workers(device=choose_device(spec.training.device))
        try:
            train(spec, workers, requests)
        except Paused as pause:
            if workers.is_first:
                journal.notice(f"Saved and stopped on {pause}.")
                journal.write("pause", cause=str(pause))
        workers.wait()  # no worker may exit while rank 0 is still writing
    except Exception as error:
        record_failure(journal, error)
        return 1
    return 0


def _allow_many_open_files() -> None:
    """Raise the limit on open files from the usual 1,024: each corpus shard keeps four open."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # macOS reports a maximum that it does not grant
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _die_with_parent() -> None:
    """Exit when torchrun does. A worker has its own process group, so a `kill -9` can miss it."""
    parent = int(os.environ["NMT_PARENT"])
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, daemon=True).start()
    given = TrainingSpec.model_validate_json(Path(sys.argv[1]).read_bytes())
    start_logging(Journal(given.journal) if os.environ["RANK"] == "0" else None)
    # `sys.exit` is unsafe here: gloo's threads sometimes abort the interpreter as it shuts down.
    os._exit(work(given, None, rendezvous=sys.argv[2]))
