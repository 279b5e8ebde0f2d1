"""On PYTHONPATH, this gives each Python process a node of its own on a file system like GPFS.

`flock` always succeeds, and no process can see whether another one is still running.
"""

import fcntl
import os
import platform

fcntl.flock = lambda *_: None
platform.node = lambda: f"node{os.getpid()}"
