"""Ranking fits by how well they predict rows that they are denied."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import _native
from ._fit import Fit, named_runs
from ._frames import to_frame
from ._jobs import Executor, check_counts, spread
from ._progress import Bar
from ._warnings import relay

if TYPE_CHECKING:
    import pandas as pd


def compare(
    *fits: Fit | Sequence[Fit] | Mapping[str, Fit],
    folds: int = 10,
    kfold: bool = False,
    leave_out: str | None = None,
    refit: bool = True,
    executor: Executor | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Rank fits by `elpd_loo`, the best first. Give fits, a list, or a dict that names them.

    Rows that importance sampling cannot score are each left out and refitted, unless `refit` is
    false. With `kfold`, all the rows are split into `folds` folds and refitted. With
    `leave_out`, each level of that column is a fold. An `executor` shares out the refits. `mcse`
    is the Monte Carlo error of `elpd_loo`, and `weight` is the stacking weight.
    What the command prints below its table is in the frame's `attrs["remarks"]`.
    """
    check_counts(folds=folds)
    if folds < 2 or (kfold and not refit):
        raise _native.Error("refits need at least 2 folds, and kfold needs refit")
    if leave_out is not None and (kfold or not refit):
        raise _native.Error("leave_out needs refit, and cannot go with kfold")
    given: Any = fits[0] if len(fits) == 1 and isinstance(fits[0], Mapping | Sequence) else fits
    runs = named_runs(given)
    groups = _native.check_comparable(runs, leave_out)
    scored = []
    for name, run in runs:
        with _about(name), Bar(progress) as bar:
            relay(run.warnings(name))
            loo = _native.Loo(run, groups)
            jobs = [(fold, run) for fold in (loo.folds(folds, kfold) if refit else [])]
            noun = f"refits of {name}"
            refits = (
                _in_turn(jobs, bar, noun)
                if executor is None
                else spread(executor, _score, jobs, bar, noun)
            )
            scored.append((name, loo, list(refits)))
    columns, remarks, warnings = _native.compare(scored)
    frame = to_frame(columns, labelled=1)
    frame.attrs["remarks"] = remarks
    relay(warnings)
    return frame


def _score(fold: _native.Fold, run: _native.Run) -> _native.Fold:
    return fold.score(run)


def _in_turn(
    jobs: list[tuple[_native.Fold, _native.Run]], bar: Bar, noun: str
) -> Iterator[_native.Fold]:
    for done, job in enumerate(jobs):
        bar.show(done, len(jobs), f"{done} of {len(jobs)} {noun}")
        yield _score(*job)


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except _native.Error as error:
        raise _native.Error(f"{name}: {error}") from None
