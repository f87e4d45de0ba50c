"""Pictures that show themselves in a notebook."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from . import _native
from ._data import PathLike, destination
from ._frames import to_frame
from ._jobs import check_counts, check_names
from ._questions import At, GroupEffects, Scale, several, spell_at

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack


class Look(TypedDict, total=False):
    """The keywords that every picture takes. A size is text, such as `"6x4in"`."""

    title: str | None
    caption: bool
    x_label: str | None
    y_label: str | None
    log: Literal["x", "y", "xy"] | None
    size: str | None


class PlotOptions(Look, total=False):
    """The keywords of `plot`. Draws and chains count from 1."""

    draws: str
    thin: int
    chains: Sequence[int]
    most: int | None
    response: str | None
    rows: int | None
    margins: bool
    lags: int | None
    prior: bool
    contrasts: bool
    interval: float
    exponentiate: bool
    at: At | None
    parameter: str | None
    scale: Scale
    groups: GroupEffects | None
    data: bool
    stat: str | Sequence[str]
    by: str | None


class Figure:
    """A picture. A notebook shows it, and `print` draws it in characters."""

    def __init__(self, figure: _native.Figure) -> None:
        self._figure = figure

    def svg(self) -> str:
        """The picture as an SVG document."""
        return self._figure.svg()

    def png(self) -> bytes:
        """The picture as a PNG file's bytes."""
        return self._figure.png()

    def numbers(self) -> pd.DataFrame:
        """A row for each point, range, bar or cell that is drawn."""
        return to_frame(self._figure.numbers())

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write `.svg`, `.png`, `.pdf`, or the numbers as `.csv`. Only `force` replaces a file."""
        self._figure.save(destination(path, force, []))

    def __repr__(self) -> str:
        return self._figure.text(shutil.get_terminal_size().columns)

    def _repr_svg_(self) -> str:
        return self.svg()


def draw(
    kind: str, runs: list[tuple[str, _native.Run]], variables: Sequence[str], options: PlotOptions
) -> Figure:
    check_names(options, PlotOptions.__annotations__)
    check_counts(**{name: options.get(name) for name in ("thin", "most", "rows", "lags")})
    spelt = {"at": spell_at(options.get("at")), "stat": several(options.get("stat"))}
    return Figure(_native.plot(kind, runs, variables, _given(options) | spelt))


def _given(options: Look) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def plot_distributions(
    *distributions: str, range: tuple[float, float] | None = None, **look: Unpack[Look]
) -> Figure:
    """Draw the densities of distributions given as text, such as `"laplace(0, 2)"`."""
    check_names(look, Look.__annotations__)
    return Figure(_native.plot_distributions(distributions, range, _given(look)))
