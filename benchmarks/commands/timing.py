"""A job that mixwell and another tool both do, and how long each takes over it."""

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow

Action = Callable[[], object]


@dataclass
class Job:
    name: str
    ours: Action
    peer: str = ""
    theirs: Action | None = None
    call: Action | None = None
    """The job through mixwell's Python package, on the same terms as the peer."""


def command(*words: object, cwd: Path | None = None, stdin: Path | None = None) -> Action:
    """A whole process, whose output is thrown away."""
    arguments, quiet = [str(word) for word in words], subprocess.DEVNULL

    def run() -> None:
        with open(stdin or "/dev/null") as source:
            subprocess.run(arguments, cwd=cwd, stdin=source, stdout=quiet, stderr=quiet, check=True)

    return run


def seconds(action: Action) -> float:
    """The median of a second's runs, after one to warm the caches, unless that one is long."""
    # The threads of NumPy's BLAS spin for a while after their work.
    time.sleep(0.3)
    times: list[float] = []
    while sum(times[1:]) < 1 or len(times) < 4:
        # Nobody reads a table into memory that still holds its last copy.
        pyarrow.default_memory_pool().release_unused()
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
        if times[0] > 3:
            return times[0]
    return statistics.median(times[1:])
