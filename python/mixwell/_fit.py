"""A run, and all that can be asked of it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from . import _native
from ._data import Data, PathLike, destination, index_of, to_companion, to_table
from ._figure import Figure, PlotOptions, draw
from ._frames import to_arviz, to_frame
from ._jobs import Session, check_counts
from ._progress import Bar
from ._questions import At, Contrast, GroupEffects, Scale, several, spell_at
from ._warnings import PriorWarning, SamplingWarning, relay, warn

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

_ROWS_SHOWN = 30


class Fit:
    """A model, its data and its draws. It never changes, and it pickles.

    Make one with `mixwell.fit`, `mixwell.sample` or `mixwell.load`.
    """

    def __init__(self, run: _native.Run, inputs: Sequence[str] = ()) -> None:
        self._run = run
        self._inputs = list(inputs)

    @property
    def model(self) -> str:
        """The model's text, which `mixwell.sample` runs to the same draws."""
        return self._run.model

    @property
    def seed(self) -> int | None:
        """The seed, whether it was given or drawn."""
        return self._run.seed

    @property
    def partial(self) -> bool:
        """Whether the run was stopped short. `resume` finishes it."""
        return self._run.partial

    @property
    def converged(self) -> bool:
        """Whether the draws pass the checks on R-hat, effective sample size and divergences."""
        return self._run.verdict()[0]

    @property
    def verdict(self) -> str:
        """Whether to trust the draws, what to do if not, and any note on the priors."""
        return "\n".join(filter(None, [self._run.verdict()[1], self._run.prior_note()]))

    def summary(
        self,
        *variables: str | Sequence[str],
        centred: bool = False,
        interval: float = 0.9,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """Estimates and diagnostics, indexed by variable.

        `variables` are names or patterns, such as `"sigma"` or `"b[*,virginica]"`. With `centred`,
        every class has coefficients, centred to sum to zero, in place of contrasts with a baseline.
        `exponentiate` summarises `exp` of the coefficients, such as odds ratios.
        """
        names = [it for some in variables for it in ([some] if isinstance(some, str) else some)]
        return to_frame(self._run.summary(names, centred, (interval, exponentiate)), labelled=1)

    def estimate(self, expression: str, *, interval: float = 0.9) -> pd.DataFrame:
        """The summary of any function of the parameters, such as `"mu > 0"`."""
        columns, warnings = self._run.estimate(expression, (interval, False))
        relay(warnings)
        return to_frame(columns, labelled=1)

    def sensitivity(self, *variables: str) -> pd.DataFrame:
        """How much each variable depends on the `prior` and the `likelihood`, by power-scaling.

        From 0.05 it is sensitive, and `diagnosis` says what that suggests.
        """
        columns, warnings = self._run.sensitivity(variables)
        relay(warnings)
        return to_frame(columns, labelled=1)

    def operators(self) -> pd.DataFrame | None:
        """The acceptance rate of each operator, for a run with an explicit `sampler`."""
        columns = self._run.operators()
        return None if columns is None else to_frame(columns)

    def draws(self) -> pd.DataFrame:
        """Every draw: `.chain`, `.iteration`, `.draw`, the variables, the sampler's statistics."""
        return to_frame(self._run.draws())

    def with_data2(self, larger: Mapping[str, Data]) -> Fit:
        """The fit with matrices that have further levels, so that it can predict for those.

        In each draw, their effects are drawn given the fitted ones.
        """
        reader = self._run.reader(False).of_companions()
        tables = [(name, to_companion(matrix, reader)) for name, matrix in larger.items()]
        return Fit(self._run.enlarged(tables), self._inputs)

    def predict(
        self,
        new: Data | None = None,
        *,
        response: str | None = None,
        parameter: str | None = None,
        scale: Scale = "response",
        groups: GroupEffects = "fitted",
        interval: float = 0.9,
        per_draw: bool = False,
        draws: int | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """A row for each row of `new`, with its index if it has one, or else of the fitted data.

        `mean`, `q5`, `q95` and `median` are of the expected value, and `pred_q5` and `pred_q95` of
        a new observation. For classes there are `predicted`, and each `p[LEVEL]` with its interval.

        response    What to predict, if the model observes several things.
        parameter   A parameter of the family, such as `"sigma"`, or any expression of the model.
        scale       `"link"` for the linear predictor.
        groups      Group effects: each row's own, zero, or fresh.
        per_draw    Give a row for each `row` and `.draw`.
        draws       The most draws to use.
        """
        rows, asked = self._rows(new, response, draws, seed), (response, parameter, scale, groups)
        columns, warnings = self._run.predict(rows, asked, interval, per_draw)
        relay(warnings)
        frame = to_frame(columns)
        index = index_of(new)
        return frame if index is None or per_draw else frame.set_axis(index)

    def effects(
        self,
        *columns: str | Sequence[str],
        contrast: Contrast | None = None,
        ratio: bool = False,
        slope: bool = False,
        by: str | Sequence[str] | None = None,
        at: At | None = None,
        points: int | None = None,
        over: Data | None = None,
        weights: str | None = None,
        response: str | None = None,
        parameter: str | None = None,
        scale: Scale = "response",
        groups: GroupEffects | None = None,
        survival: float | Sequence[float] = (),
        interval: float = 0.9,
        per_draw: bool = False,
        draws: int | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """The expected response with `columns` set to each level or along a grid, averaged by row.

        contrast, ratio   Differences between levels, the later less the earlier, or their ratios.
        slope             The average derivative along each of `columns` that is a number.
        by                Columns whose levels are each averaged over their own rows.
        at                Values to give columns, such as `{"age": [50, 70]}` or `"age=mean"`.
        points            The number of points in a grid.
        over, weights     Another table to average over, and the column that weighs the rows.
        groups            Group effects: zero by default, each row's own, or fresh ones averaged.
        survival          Times at which to give the chance of surviving, in place of the mean.

        The other keywords are those of `predict`.
        """
        check_counts(points=points)
        request = {
            "columns": [name for given in columns for name in several(given)],
            "by": several(by),
            "at": spell_at(at),
            "points": points,
            "contrast": contrast,
            "ratio": ratio,
            "slope": slope,
            "over": self._rows(over, None, draws, seed, all_columns=True)[0],
            "weights": weights,
            "asked": (response, parameter, scale, groups),
            "survival": list(survival) if isinstance(survival, Iterable) else [survival],
            "draws": draws,
            "seed": seed,
            "interval": interval,
            "per_draw": per_draw,
        }
        found, warnings = self._run.effects(request)
        relay(warnings)
        return to_frame(found)

    def evidence(self, *, runs: int = 1000, seed: int | None = None) -> pd.Series[float]:
        """The log marginal likelihood, `log_evidence`, by annealing, with its standard error `se`.

        Every prior must be proper. Four times as many `runs` halve the error.
        """
        import pandas as pd

        check_counts(runs=runs, seed=seed)
        names = ["log_evidence", "se", "temperatures", "effective_runs"]
        return pd.Series(self._run.evidence(runs, seed), names, dtype=float)

    def evaluate(
        self, new: Data | None = None, *, response: str | None = None, interval: float = 0.9
    ) -> pd.DataFrame:
        """Scores by measure: `in_sample` and `loo` (leave-one-out), or on `new`.

        Several responses are all scored, under an outer index, unless one is chosen.
        """
        scores, _, warnings = self._run.evaluate(self._rows(new, response), interval)
        relay(warnings)
        table = to_frame(scores)
        return table.set_index([name for name in ("response", "measure") if name in table])

    def confusion(self, new: Data | None = None, *, response: str | None = None) -> pd.DataFrame:
        """Counts by observed class (rows) and predicted class, for each way of scoring."""
        import pandas as pd

        _, matrices, warnings = self._run.evaluate(self._rows(new, response), 0.9)
        if not matrices:
            raise _native.Error("only a response that has classes has a confusion matrix")
        if len(matrices) > 1:
            raise _native.Error("several responses have classes; choose one with `response`")
        relay(warnings)
        return pd.concat({name: to_frame(own, labelled=1) for name, own in matrices[0]}, axis=1)

    def simulate(
        self, new: Data | None = None, *, draws: int = 1, seed: int | None = None
    ) -> pd.DataFrame:
        """Data sets with all that the model observes drawn afresh, numbered by `.draw`."""
        rows = self._rows(new, None, draws, seed, all_columns=True)
        columns, warnings = self._run.simulate(rows)
        relay(warnings)
        return to_frame(columns).astype({".draw": int})

    def plot(self, kind: str, *variables: str, **options: Unpack[PlotOptions]) -> Figure:
        """A picture, such as `"trace"`, `"density"` or `"forest"`. See `mixwell.plot`."""
        return plot(kind, self, *variables, **options)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        interval: float = 0.9,
        force: bool = False,
    ) -> None:
        """Write the verdict, the model, the table and the pictures as one HTML file."""
        self._run.report(destination(path, force, self._inputs), title, interval)

    def to_arviz(self, *, log_likelihood: bool = False, predictions: bool = False) -> Any:
        """The draws with labelled dimensions, the sampler's statistics and the data, for ArviZ.

        It is an `xarray.DataTree`, or under ArviZ 0 an `InferenceData`. On request it also has
        `log_likelihood` and `posterior_predictive`, which hold a number for each row in each draw.
        """
        return to_arviz(self._run.groups(log_likelihood, predictions))

    def export(
        self,
        path: PathLike,
        *,
        log_likelihood: bool = False,
        predictions: bool = False,
        force: bool = False,
    ) -> None:
        """Write `draws()` as `.csv` or `.parquet`, or `to_arviz()` as `.zarr`."""
        self._run.export(destination(path, force, self._inputs), log_likelihood, predictions)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the run file, which `mixwell.load` and the command both read."""
        self._run.save(destination(path, force, self._inputs))

    def resume(
        self, draws: int | None = None, *, threads: int | None = None, progress: bool = True
    ) -> Fit:
        """A new fit that finishes this one, or extends it to `draws` a chain in all.

        Its draws are those of a run that never stopped.
        """
        check_counts(draws=draws, threads=threads)
        with Bar(progress) as bar:
            run = self._run.resume(draws, Session(threads, watch=bar.watch))
        return judged(run, self._inputs)

    def _heading(self) -> list[str]:
        chains, draws = self._run.shape
        notes = [
            f"{name}: {text}" for name in ("formula", "family") if (text := self._run.note(name))
        ]
        size = f"draws: {chains} x {draws}" + ("" if self.seed is None else f", seed {self.seed}")
        return [*notes, *(self._run.description() or "").splitlines(), size]

    def _table(self) -> tuple[str, list[list[str]], list[str]]:
        """The abridged summary as text and as cells, and the words that go below it."""
        if not self._run.shape[1]:
            return "", [], [self._run.shortfall() or "There are no draws."]
        text, cells, rows = self._run.highlights(_ROWS_SHOWN)
        more = [f"summary() has all {rows} rows."] if len(cells) <= rows else []
        return text, cells, [*more, self.verdict]

    def __repr__(self) -> str:
        text, _, remarks = self._table()
        return _native.printable("\n".join([*self._heading(), "", text, *remarks]))

    def _repr_html_(self) -> str:
        _, cells, remarks = self._table()
        rows = (
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for place, row in enumerate(cells)
            for tag in ["td" if place else "th"]
        )
        return (
            # MathJax would typeset labels that hold dollar signs.
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p>{'<br>'.join(map(escape, self._heading()))}</p>"
            f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
            f"{''.join(f'<p>{escape(remark)}</p>' for remark in remarks)}</div>"
        )

    def _rows(
        self,
        new: Data | None,
        response: str | None,
        draws: int | None = None,
        seed: int | None = None,
        all_columns: bool = False,
    ) -> _native.Rows:
        check_counts(draws=draws, seed=seed)
        table = None if new is None else to_table(new, self._run.reader(all_columns))
        rows = table, response, draws, seed
        relay(self._run.warnings_about(rows))
        return rows


def judged(run: _native.Run, inputs: Sequence[str]) -> Fit:
    """The fit of a run that has just stopped, with a warning unless it can be trusted."""
    if run.partial:
        warn([f"Interrupted. {run.shortfall()}"], SamplingWarning)
    else:
        converged, verdict = run.verdict()
        warn([] if converged else [verdict], SamplingWarning)
        warn(filter(None, [run.prior_note()]), PriorWarning)
    return Fit(run, inputs)


def named_runs(fits: Sequence[Fit] | Mapping[str, Fit]) -> list[tuple[str, _native.Run]]:
    """Each fit's run, under its key, or else its formula if no other has it, or else its place."""
    members = list(fits.values() if isinstance(fits, Mapping) else fits)
    for member in members:
        if not isinstance(member, Fit):
            raise TypeError(f"expected a Fit, not {type(member).__name__}")
    runs = [member._run for member in members]
    names = (
        [str(key) for key in fits]
        if isinstance(fits, Mapping)
        else [run.note("formula") or "" for run in runs]
    )
    if not all(names) or len(set(names)) < len(names):
        names = [f"fit {place + 1}" for place in range(len(runs))]
    return list(zip(names, runs, strict=True))


def load(path: PathLike) -> Fit:
    """Open a run file, or the log of a classic command."""
    run = _native.Run.open(os.path.expanduser(path))
    warn(filter(None, [run.shortfall()]), SamplingWarning)
    return Fit(run)


def merge(*fits: Fit) -> Fit:
    """Join chains that ran apart, each with its own `first_chain`."""
    run = _native.merge([run for _, run in named_runs(fits)])
    return Fit(run, [path for fit in fits for path in fit._inputs])


def side_by_side(
    fits: Fit | Sequence[Fit] | Mapping[str, Fit],
    *variables: str,
    interval: float = 0.9,
    exponentiate: bool = False,
) -> pd.DataFrame:
    """A table for a paper: a column for each fit, whose cells read `median [low, high]`."""
    runs = named_runs([fits] if isinstance(fits, Fit) else fits)
    for name, run in runs:
        relay(run.warnings(name))
    return to_frame(_native.side_by_side(runs, variables, (interval, exponentiate)), labelled=1)


def plot(
    kind: str,
    fits: Fit | Sequence[Fit] | Mapping[str, Fit],
    *variables: str,
    **options: Unpack[PlotOptions],
) -> Figure:
    """Draw one fit, or several over each other; a dict names them in the legend.

    The kinds are those of `mixwell plot`, and `variables` are names or patterns. The options are
    the command's: `title`, `caption`, `x_label`, `y_label`, `log`, `size`, `interval`, `draws` (a
    range such as `"101:500"`), `thin` and `chains`, and those of particular kinds: `most`,
    `response`, `rows`, `margins`, `lags`, `prior`, `contrasts`, `exponentiate`, `at`, `parameter`,
    `scale`, `groups`, `data`, `stat` and `by`.
    """
    return draw(kind, named_runs([fits] if isinstance(fits, Fit) else fits), variables, options)
