"""The two ways to start a run: from a formula, and from a model's text."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict, overload

from ._data import (
    Companions,
    Data,
    Marks,
    PathLike,
    destination,
    paths_among,
    reader_for,
    to_companion,
    to_table,
)
from ._fit import Fit, judged
from ._frames import to_frame
from ._groups import GroupFits, fit_groups
from ._jobs import Executor, Session, Settings, check_counts, check_names, sample_chains, spell_init
from ._native import Error, Groups, Problem, Table
from ._progress import Bar
from ._warnings import SamplingWarning, relay, warn

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

    from ._native import Choices


class Options(TypedDict, total=False):
    """The keywords that `fit` and `sample` share."""

    data2: Companions | None
    seed: int | None
    chains: int
    draws: int | None
    warmup: int | None
    thin: int
    init: str | Mapping[str, float] | None
    sampler: str | None
    target_accept: float | None
    first_chain: int
    prior_only: bool
    drop_missing: bool
    missing: Marks | None
    encoding: str | None
    threads: int | None
    executor: Executor | None
    out: PathLike | None
    force: bool
    progress: bool


def sample(model: PathLike, data: Data | None = None, **options: Unpack[Options]) -> Fit:
    """Sample a model, given as text or as the path of a file.

    `data` is a pandas, Polars or Arrow table, a dict of arrays, or a path. Ctrl-C stops the run and
    returns its draws so far. The options are the command's:

    data2           Further tables or square matrices by name, such as `{"A": frame_or_array}`.
    seed            The same seed gives the command's draws. By default one is drawn.
    chains          4 by default.
    draws           Kept from each chain. By default 1,000, and more until the checks pass.
    warmup          Iterations to discard first. By default, until the tuning has settled.
    thin            Keep one iteration in this many.
    init            Starting values, such as `{"sigma": 1}`.
    sampler         Operators in place of the default sampler, such as `"metropolis auto"`.
    target_accept   The acceptance rate that step sizes are tuned towards.
    first_chain     The number of the first chain, for runs that will be merged.
    prior_only      Sample the prior, ignoring the observations.
    drop_missing    Leave out rows that have a missing cell in a column that is used.
    missing         The marks of a missing cell, such as `[-99, "NA"]`. `[]` keeps `NA` as a label.
    encoding        That of a text file which is not Unicode, such as `"windows-1250"`.
    threads         The most threads to use. By default one for each core, or one for each job.
    executor        A `concurrent.futures.Executor` or a Dask client, to run the chains on.
    out, force      A run file to write as sampling goes on, and whether it may replace one.
    progress        False for no progress bar.
    """
    settings = _settings(options)
    text, files = _text(model)
    (problem,) = _problems([text], data, options)
    return _run(problem, settings, options, _inputs(data, options) + files)


def calibrate(
    model: PathLike,
    data: Data | None = None,
    *,
    simulations: int = 1000,
    simulate_from: PathLike | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Check the sampler on a model, by fitting data sets that are simulated from its prior.

    If the posteriors are right, `cover50` and `cover90` are near 0.5 and 0.9, and `bias_z` and
    `width_z` are standard normal. The frame's `attrs` hold `passed` and the `verdict`.
    `simulate_from` is the same model written another way. The other arguments are those of
    `sample`, less `prior_only`, `executor`, `out`, `force` and `progress`.
    """
    idle = {"prior_only", "executor", "out", "force", "progress"}
    check_names(options, [name for name in Options.__annotations__ if name not in idle])
    check_counts(simulations=simulations)
    texts = [_text(own)[0] for own in (model, simulate_from) if own is not None]
    problems = _problems(texts, data, options)
    relay(problems[0].warnings())
    columns, passed, verdict = problems[0].calibrate(
        problems[-1], _settings(options), simulations, options.get("threads")
    )
    warn([] if passed else [verdict], SamplingWarning)
    frame = to_frame(columns, labelled=1)
    frame.attrs.update(passed=passed, verdict=verdict)
    return frame


def _text(model: PathLike) -> tuple[str, list[str]]:
    """A model's text, and the file that it came from, if any."""
    # Every statement has a `~` or a `=`.
    is_text = isinstance(model, str) and not {"~", "="}.isdisjoint(model.removeprefix("~/"))
    if is_text and not os.path.isfile(model):
        return str(model), []
    return Problem.read_text(os.path.expanduser(model)), paths_among(model)


def _problems(texts: list[str], data: Data | None, options: Options) -> list[Problem]:
    if data is None and _companions(options):
        raise Error("data2 has further tables, so it needs data too")
    table = None if data is None else _table(data, texts, options)
    return [Problem.from_text(text, table, *_flags(options)) for text in texts]


@overload
def fit(
    formula: str,
    data: Data,
    *,
    family: str | None = None,
    prior: str | Sequence[str] = (),
    by: None = None,
    **options: Unpack[Options],
) -> Fit: ...


@overload
def fit(
    formula: str,
    data: Data,
    *,
    family: str | None = None,
    prior: str | Sequence[str] = (),
    by: str,
    **options: Unpack[Options],
) -> GroupFits: ...


def fit(
    formula: str,
    data: Data,
    *,
    family: str | None = None,
    prior: str | Sequence[str] = (),
    by: str | None = None,
    **options: Unpack[Options],
) -> Fit | GroupFits:
    """Fit a regression from a formula as in R, such as `"y ~ x + (1 | g)"`.

    family   Such as `"poisson"`. By default gaussian, or classes for text and 0/1.
    prior    One or more statements in place of defaults, such as `"b ~ laplace(0, 0.35)"`.
    by       A column, each of whose levels is fitted apart.

    `data` and the other options, such as `seed`, `chains` and `draws`, are those of `sample`.
    """
    if not isinstance(formula, str):
        raise TypeError("the formula comes first, as text, and then the data")
    settings, choices = _settings(options), _choices(family, prior, options)
    table = _table(data, [formula, *choices[1], by or ""], options)
    if by is None:
        return _run(
            Problem.from_formula(formula, table, choices), settings, options, _inputs(data, options)
        )
    if options.get("out") is not None:
        raise Error("out is one run's file, so it cannot go with by; save each group's fit instead")
    groups = Groups(formula, table, choices, by)
    relay(groups.warnings())
    with Bar(options.get("progress", True)) as bar:
        return fit_groups(
            groups,
            settings,
            options.get("threads"),
            options.get("executor"),
            bar,
            _inputs(data, options),
        )


def model_text(
    formula: str,
    data: Data,
    *,
    family: str | None = None,
    prior: str | Sequence[str] = (),
    data2: Companions | None = None,
    drop_missing: bool = False,
    missing: Marks | None = None,
    encoding: str | None = None,
) -> str:
    """The model that `fit` would sample, with its priors, to read or to edit for `sample`."""
    choices = _choices(family, prior, {"drop_missing": drop_missing})
    reading: Options = {"missing": missing, "encoding": encoding, "data2": data2}
    table = _table(data, [formula, *choices[1]], reading)
    problem = Problem.from_formula(formula, table, choices)
    relay(problem.warnings())
    return problem.text


def _table(data: Data, texts: list[str], options: Options) -> Table:
    reader = reader_for(texts, options.get("missing"), options.get("encoding"))
    table = to_table(data, reader)
    for name, companion in _companions(options).items():
        table = table.with_companion(name, to_companion(companion, reader.of_companions()))
    return table


def _companions(options: Options) -> Companions:
    companions = options.get("data2")
    if not isinstance(companions, Mapping | None):
        raise TypeError('data2 must be a dict, such as {"A": matrix}')
    return companions or {}


def _inputs(data: Data | None, options: Options) -> list[str]:
    return paths_among(data, *_companions(options).values())


def _settings(options: Options) -> Settings:
    check_names(options, Options.__annotations__)
    check_counts(threads=options.get("threads"))
    return Settings(
        seed=options.get("seed"),
        chains=options.get("chains", 4),
        draws=options.get("draws"),
        warmup=options.get("warmup"),
        thin=options.get("thin", 1),
        init=spell_init(options.get("init")),
        sampler=options.get("sampler"),
        target_accept=options.get("target_accept"),
        first_chain=options.get("first_chain", 1),
    ).seeded()


def _flags(options: Options) -> tuple[bool, bool]:
    return options.get("prior_only", False), options.get("drop_missing", False)


def _choices(family: str | None, prior: str | Sequence[str], options: Options) -> Choices:
    return family, [prior] if isinstance(prior, str) else list(prior), *_flags(options)


def _run(problem: Problem, settings: Settings, options: Options, inputs: list[str]) -> Fit:
    relay(problem.warnings())
    out = options.get("out")
    session = Session(
        options.get("threads"),
        None if out is None else destination(out, options.get("force", False), inputs),
    )
    with Bar(options.get("progress", True)) as bar:
        run = sample_chains(problem, settings, session, options.get("executor"), bar)
    return judged(run, inputs)
