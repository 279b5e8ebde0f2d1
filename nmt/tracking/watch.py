"""The relay's process during a run: `python -m nmt.tracking.watch OUTPUT`.

It syncs at intervals until its standard input closes. It is a separate process, so that Snakemake
neither imports MLflow nor waits for a server.
"""

import select
import sys
from pathlib import Path

from nmt.errors import UserError, exit_on_user_error
from nmt.plan.store import Store
from nmt.tracking.relay import Relay

INTERVAL = 15  # seconds


def watch(store: Store) -> int:
    """Send what is new at intervals, and sync in full at the end. Return 0 if that succeeded."""
    relay, warned = Relay(store), False
    while True:
        closed = select.select([sys.stdin], [], [], INTERVAL)[0]
        try:
            if closed:
                relay.sync()
            else:
                relay.tick()
            failed = False
        except UserError as error:
            failed = True
            if closed or not warned:
                print(f"Warning: {error}", file=sys.stderr)
            warned = True
        if closed:
            return failed


if __name__ == "__main__":
    with exit_on_user_error():
        sys.exit(watch(Store(Path(sys.argv[1]))))
