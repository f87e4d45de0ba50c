"""The classic commands, beside FBM's own if there is a build of it. Both are whole processes."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from timing import Action, Job, command

PRIOR = "u~Normal(0,100) + w0~Normal(0,100) + w1~Normal(0,100)"
MODELS = {
    "a regression of 100 rows": [
        f"dist-spec log '{PRIOR} + v~ExpGamma(1,0.2)' 't ~ Normal(u + w0 i0 + w1 i1, Exp(-v))'",
        "data-spec log 2 1 / data .",
    ],
    "`(x-10)^2/2`": ["dist-spec log (x-10)^2/2"],
}
OPERATORS = ["repeat 45 metropolis 0.1", "heatbath hybrid 25 0.02", "repeat 5 slice-1 1"]
READERS = [
    "dist-tbl tE log",
    "dist-plt w0 w1 log",
    "dist-hist w0 0 2 20 log",
    "dist-est w0+w1 log",
    "dist-display log",
    "log-copy log 1:%2 copy",
    "series mac 20",
]


class Session:
    """One set of programs, with a folder for its log."""

    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs, self.folder = programs.resolve(), folder
        folder.mkdir()
        rng = np.random.default_rng(1)
        x = rng.standard_normal((100, 2))
        np.savetxt(folder / "data", np.c_[x, rng.normal(x.sum(axis=1))], "%.4f")

    def action(self, line: str) -> Action:
        name, *words = shlex.split(line)
        stdin = self.folder.parent / "numbers"
        return command(self.programs / name, *words, cwd=self.folder, stdin=stdin)

    def start(self, *lines: str) -> None:
        (self.folder / "log").unlink(missing_ok=True)
        for line in lines:
            self.action(line)()

    def sampling(self, iterations: int) -> Action:
        """Runs the chain from where its log is now, each time."""
        shutil.copy(self.folder / "log", self.folder / "start")
        sample = self.action(f"dist-mc log {iterations}")
        return lambda: (shutil.copy(self.folder / "start", self.folder / "log"), sample())


def jobs(binary: Path, folder: Path, fbm: Path | None) -> Iterator[Job]:
    command(binary, "classic", "install", folder / "bin")()
    (folder / "numbers").touch()
    sessions = [Session(folder / "bin", folder / "ours")]
    sessions += [Session(fbm, folder / "theirs")] if fbm else []

    def job(name: str, ours: Action, theirs: Action | None = None) -> Job:
        return Job(name, ours, "FBM", theirs)

    for name, model in MODELS.items():
        for operators in OPERATORS:
            for session in sessions:
                session.start(*model, f"mc-spec log {operators}")
            actions = [
                session.sampling(5_000 if len(model) > 1 else 50_000) for session in sessions
            ]
            yield job(f"`dist-mc`, {name}, `{operators}`", *actions)

    regression = next(iter(MODELS.values()))
    for iterations in (1_000, 100_000):
        np.savetxt(folder / "numbers", np.random.default_rng(1).standard_normal(iterations), "%.6f")
        for session in sessions:
            session.start(*regression, "mc-spec log metropolis 0.1", f"dist-mc log {iterations}")
        for line in READERS:
            name = f"`{line.split()[0]}`, {iterations:,} iterations"
            yield job(name, *(session.action(line) for session in sessions))
    yield job("`calc`", *(session.action("calc 1+1") for session in sessions))
    yield job("A program that does nothing", command("true"))
