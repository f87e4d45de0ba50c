"""A job that mixwell and another tool both do, and how long each takes over it."""

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Action = Callable[[], object]


@dataclass
class Job:
    name: str
    ours: Action
    peer: str = ""
    theirs: Action | None = None


def command(*words: object, cwd: Path | None = None, stdin: Path | None = None) -> Action:
    """A whole process, whose output is thrown away."""
    arguments, quiet = [str(word) for word in words], subprocess.DEVNULL

    def run() -> None:
        with open(stdin or "/dev/null") as source:
            subprocess.run(arguments, cwd=cwd, stdin=source, stdout=quiet, stderr=quiet, check=True)

    return run


def seconds(*actions: Action) -> list[float]:
    """The median time of each, taken in turns for two seconds. A first round warms the caches,
    and is the only one if it takes over ten."""
    rounds: list[list[float]] = []
    while sum(map(sum, rounds[1:])) < 2 or len(rounds) < 4:
        rounds.append([])
        for action in actions:
            began = time.perf_counter()
            action()
            rounds[-1].append(time.perf_counter() - began)
        if sum(rounds[0]) > 10:
            return rounds[0]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]
