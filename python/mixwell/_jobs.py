"""Sampling here, or as jobs on an executor. The draws are the same either way."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from . import _native
from ._native import Error, Problem, Run
from ._progress import Bar

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")


class Executor(Protocol):
    """A `concurrent.futures.Executor`, or whatever submits like one, such as a Dask client."""

    def submit(self, function: Callable[..., T], /, *arguments: Any) -> Future[T]: ...


def check_names(given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a keyword that is not known, as Python would."""
    for name in given:
        if name not in known:
            raise TypeError(f"there is no option {name!r}; there are {', '.join(known)}")


def check_counts(**counts: object) -> None:
    """Refuse anything but None or a whole number that is not negative."""
    for name, count in counts.items():
        if count is not None and not (isinstance(count, Integral) and 0 <= int(count) < 2**64):
            raise Error(f"{name} must be a whole number that is not negative, not {count!r}")


def spell_init(init: str | Mapping[str, float] | None) -> str | None:
    if init is None or isinstance(init, str):
        return init
    return ", ".join(f"{name} = {float(value)!r}" for name, value in init.items()) or None


@dataclass(frozen=True)
class Settings:
    """What decides the draws."""

    seed: int | None
    chains: int
    draws: int | None
    warmup: int | None
    thin: int
    init: str | None
    sampler: str | None
    target_accept: float | None
    first_chain: int

    def seeded(self) -> Settings:
        """These settings, checked, and with a seed that all jobs can share."""
        counts = ("seed", "chains", "draws", "warmup", "thin", "first_chain")
        check_counts(**{name: getattr(self, name) for name in counts})
        return replace(self, seed=_native.draw_seed(self))


@dataclass(frozen=True)
class Session:
    """What does not."""

    threads: int | None = None
    out: _native.Destination | None = None
    part: bool = False
    watch: Callable[[int, int, int, str | None], bool | None] | None = None


def spread(
    executor: Executor,
    function: Callable[..., T],
    jobs: Iterable[tuple[Any, ...]],
    bar: Bar,
    noun: str,
) -> Iterator[T]:
    """The result of each job, in order. Jobs still waiting are cancelled if this ends early."""
    # Before Python 3.11 these are three classes, and a Dask client raises the first.
    import asyncio
    import concurrent.futures

    futures: list[Future[T]] = []
    try:
        futures.extend(executor.submit(function, *job) for job in jobs)
        for done, future in enumerate(futures):
            while not future.done():
                bar.show(done, len(futures), f"{done} of {len(futures)} {noun}")
                with suppress(asyncio.TimeoutError, concurrent.futures.TimeoutError, TimeoutError):
                    future.exception(timeout=0.1)
            yield future.result()
    finally:
        for future in futures:
            if not future.done():
                future.cancel()


def sample_chains(
    problem: Problem, settings: Settings, session: Session, executor: Executor | None, bar: Bar
) -> Run:
    """Run the chains. On an executor each makes its first draws alone, and they are judged here."""
    if executor is None:
        return problem.sample(settings, replace(session, watch=bar.watch))
    if session.out is not None:
        _native.check_destination(session.out)
    numbers = range(settings.first_chain, settings.first_chain + settings.chains)
    part = Session(threads=session.threads or 1, part=True)
    jobs = [(problem, replace(settings, chains=1, first_chain=number), part) for number in numbers]
    parts: list[Run] = []
    try:
        parts.extend(spread(executor, sample_job, jobs, bar, "chains"))
    except KeyboardInterrupt:
        # Chains that have come back are kept, and the rest are there to be resumed.
        stopped = replace(part, watch=lambda *progress: True)
        parts.extend(problem.sample(job[1], stopped) for job in jobs[len(parts) :])
        run = _native.merge(parts)
        if session.out is not None:
            run.save(session.out)
        return run
    return _native.merge(parts).resume(None, replace(session, watch=bar.watch))


def sample_job(problem: Problem, settings: Settings, session: Session) -> Run:
    return problem.sample(settings, session)
