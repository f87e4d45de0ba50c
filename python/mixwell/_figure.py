"""Pictures that show themselves in a notebook."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from typing import TypedDict

from . import _native
from ._data import PathLike, destination
from ._jobs import check_counts, check_names


class PlotOptions(TypedDict, total=False):
    """The keywords of `plot`. Draws and chains count from 1."""

    title: str | None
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

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write an `.svg` or `.png` file. One that exists is replaced only under `force`."""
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
    return Figure(_native.plot(kind, runs, variables, options, options.get("title")))


def plot_distributions(
    *distributions: str, range: tuple[float, float] | None = None, title: str | None = None
) -> Figure:
    """Draw the densities of distributions given as text, such as `"laplace(0, 2)"`."""
    return Figure(_native.plot_distributions(distributions, range, title))
