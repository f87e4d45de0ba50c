"""The same regression in each group of rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ._fit import Fit
from ._frames import to_frame
from ._jobs import Executor, Session, Settings, spread
from ._native import Error, Groups, Problem, Run
from ._progress import Bar
from ._warnings import DataWarning, PriorWarning, SamplingWarning, warn

if TYPE_CHECKING:
    import pandas as pd


class GroupFits(Mapping[str, Fit]):
    """The fit of each group, by label. `failures` says why any other group has none."""

    def __init__(self, fits: dict[str, Fit], failures: dict[str, str], table: pd.DataFrame) -> None:
        self._fits = fits
        self.failures = failures
        self._table = table

    def summary(self) -> pd.DataFrame:
        """Every group's estimates, diagnostics and verdict, indexed by group and variable."""
        return self._table.copy()

    def __getitem__(self, label: object) -> Fit:
        return self._fits[str(label)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def __repr__(self) -> str:
        return repr(self._table)

    def _repr_html_(self) -> str:
        return self._table.to_html(max_rows=60)


def _group_job(problem: Problem | str, settings: Settings, session: Session) -> Run | str:
    """A group's run, or why it has none."""
    try:
        return problem if isinstance(problem, str) else problem.sample(settings, session)
    except Error as error:
        return str(error)


def fit_groups(
    groups: Groups,
    settings: Settings,
    threads: int | None,
    executor: Executor | None,
    bar: Bar,
    inputs: list[str],
) -> GroupFits:
    """Fit each group as a job: on `executor`, or else on threads here."""
    import os
    from concurrent.futures import ThreadPoolExecutor

    def problem(group: int) -> Problem | str:
        try:
            found = groups.problem(group)
        except Error as error:
            return str(error)
        cautions.extend(f"group `{labels[group]}`: {text}" for _, text in found.cautions())
        return found

    def watch(*progress: object) -> bool:
        return stopped

    labels = groups.labels()
    cautions: list[str] = []
    outcomes: list[Run | str] = []
    stopped = False
    with ExitStack() as stack:
        session = Session(threads=threads or 1)
        if executor is None:
            cores = threads or os.cpu_count() or 1
            executor = stack.enter_context(ThreadPoolExecutor(cores))
            session = Session(threads=max(cores // max(len(labels), 1), 1), watch=watch)
        jobs = ((problem(group), settings, session) for group in range(len(labels)))
        try:
            outcomes.extend(spread(executor, _group_job, jobs, bar, "groups"))
        except KeyboardInterrupt:
            outcomes.extend(["interrupted"] * (len(labels) - len(outcomes)))
        finally:
            stopped = True

    table = to_frame(groups.table(outcomes), labelled=2)
    named = dict(zip(labels, outcomes, strict=True))
    fits = {label: Fit(run, inputs) for label, run in named.items() if isinstance(run, Run)}
    failures = {label: why for label, why in named.items() if isinstance(why, str)}
    warn(cautions, DataWarning)
    notes = ((label, run.prior_note()) for label, run in named.items() if isinstance(run, Run))
    warn([f"group `{label}`: {note}" for label, note in notes if note], PriorWarning)
    unconverged = [label for label, fit in fits.items() if not fit.converged]
    for troubled, trouble in (list(failures), "have no fit"), (unconverged, "did not converge"):
        if troubled:
            why = failures.get(troubled[0]) or fits[troubled[0]].verdict
            count = f"{len(troubled)} of {len(labels)} groups"
            warn([f"{count} {trouble}. The first is `{troubled[0]}`: {why}"], SamplingWarning)
    return GroupFits(fits, failures, table)
