"""What is done with a run. Calls start with its draws in memory, and commands with its file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.special import expit

import mixwell
from timing import Job, command

Array = NDArray[np.float64]

PREDICTORS = [f"x{k}" for k in range(10)]


class Run:
    """A regression fitted to generated data, with its draws as the peers take them."""

    def __init__(
        self, binary: Path, folder: Path, rows: int, family: str = "gaussian", extra: str = ""
    ) -> None:
        rng = np.random.default_rng(1)
        self.table = pd.DataFrame(rng.standard_normal((rows, 10)).round(4), columns=PREDICTORS)
        self.table["g"] = np.arange(rows) // 5
        self.family = family
        linear = 1 + self.table[PREDICTORS].to_numpy() @ rng.normal(0, 0.2, 10)
        self.table["y"] = self.observe(rng, self.expected(linear), np.ones(1))
        data, zarr = folder / "data.csv", folder / "run.zarr"
        self.table.to_csv(data, index=False)
        self.path = folder / f"{family}{len(extra)}.run"
        formula = f"y ~ {' + '.join(PREDICTORS)} {extra}"
        options = ["--family", family, "--seed=1", "--draws=1000", "--out", self.path, "--force"]
        command(binary, "fit", formula, data, *options)()
        command(binary, "export", self.path, zarr, "--force")()
        self.fit = mixwell.load(self.path)
        self.tree = xr.open_datatree(zarr, engine="zarr").load()
        self.pooled = self.tree["posterior"].to_dataset().stack(sample=["chain", "draw"])

    def expected(self, linear: Array) -> Array:
        return {"bernoulli": expit, "poisson": np.exp}.get(self.family, np.asarray)(linear)

    def observe(self, rng: np.random.Generator, mean: Array, sigma: Array) -> Array:
        if self.family == "gaussian":
            return rng.normal(mean, sigma)
        return rng.poisson(mean) if self.family == "poisson" else rng.binomial(1, mean)

    def draws(self, name: str) -> Array:
        return self.pooled[name].to_numpy() if name in self.pooled else np.ones(1)

    def means(self) -> Array:
        """By row and draw."""
        slopes = self.draws("b")[: len(PREDICTORS)]
        return self.expected(self.draws("intercept") + self.table[PREDICTORS].to_numpy() @ slopes)

    def predictions(self) -> str:
        return self.fit.predict().to_csv(index=False)

    def label(self) -> str:
        return f"{sum(v.size for v in self.pooled.values()) // self.pooled.sizes['sample']:,}"


def small_and_wide(binary: Path, folder: Path) -> Iterator[Run]:
    yield Run(binary, folder, 200)
    yield Run(binary, folder, 10_000, extra="+ (1 | g)")


def summaries(binary: Path, folder: Path) -> Iterator[Job]:
    for run in small_and_wide(binary, folder):
        ours = command(binary, "summary", run.path, "--format=csv")
        name = f"`summary`, {run.label()} variables"
        yield Job(name, ours, "ArviZ", partial(az.summary, run.tree))


def exports(binary: Path, folder: Path) -> Iterator[Job]:
    for run in small_and_wide(binary, folder):
        command(binary, "export", run.path, folder / "draws.parquet", "--force")()
        draws = pd.read_parquet(folder / "draws.parquet")
        for ending, peer, write in [
            ("csv", "pandas", partial(draws.to_csv, index=False)),
            ("parquet", "pandas", draws.to_parquet),
            ("zarr", "xarray", partial(run.tree.to_zarr, mode="w")),
        ]:
            ours = command(binary, "export", run.path, folder / f"ours.{ending}", "--force")
            name = f"`export` to .{ending}, {run.label()} variables"
            call = partial(run.fit.export, folder / f"ours.{ending}", force=True)
            yield Job(name, ours, peer, partial(write, folder / f"theirs.{ending}"), call)


def predict(run: Run) -> str:
    means = run.means()
    columns = [means.mean(axis=1)]
    if run.family != "bernoulli":
        new = run.observe(np.random.default_rng(1), means, run.draws("sigma"))
        columns += [*np.quantile(means, [0.05, 0.95], axis=1)]
        columns += [*np.quantile(new, [0.05, 0.95], axis=1)]
    return pd.DataFrame(np.column_stack(columns)).to_csv(index=False)


def predictions(binary: Path, folder: Path) -> Iterator[Job]:
    for rows in (200, 20_000):
        for family in ("gaussian", "bernoulli", "poisson"):
            run = Run(binary, folder, rows, family)
            ours = command(binary, "predict", run.path)
            name = f"`predict`, {family}, {rows:,} rows"
            yield Job(name, ours, "NumPy", partial(predict, run), run.predictions)


def comparisons(binary: Path, folder: Path) -> Iterator[Job]:
    for rows in (200, 20_000):
        runs = [Run(binary, folder, rows, extra=extra) for extra in ("", "+ g")]
        trees = {}
        for run in runs:
            zarr = folder / "run.zarr"
            command(binary, "export", run.path, zarr, "--log-likelihood", "--force")()
            trees[run.path.stem] = xr.open_datatree(zarr, engine="zarr").load()
        ours = command(binary, "compare", *(run.path for run in runs))
        yield Job(
            f"`compare`, two runs of {rows:,} rows", ours, "ArviZ", partial(az.compare, trees)
        )


def report(run: Run, folder: Path) -> None:
    """The table and a few of the pictures that mixwell's report has."""
    az.summary(run.tree).to_html(folder / "summary.html")
    for plot in (az.plot_trace, az.plot_dist, az.plot_forest):
        plot(run.tree, var_names=["b", "sigma"], backend="matplotlib").savefig(folder / "plot.svg")
    plt.close("all")


def reports(binary: Path, folder: Path) -> Iterator[Job]:
    plt.switch_backend("svg")
    for run in small_and_wide(binary, folder):
        ours = command(binary, "report", run.path, "--out", folder / "report.html", "--force")
        yield Job(f"`report`, {run.label()} variables", ours, "ArviZ", partial(report, run, folder))


def many_fits(binary: Path, folder: Path) -> Iterator[Job]:
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"g": np.arange(30_000) // 30, "x": rng.standard_normal(30_000)})
    table.assign(y=rng.normal(table["x"])).to_csv(folder / "data.csv", index=False)
    ours = command(binary, "fit", "y ~ x", folder / "data.csv", "--by=g", "--seed=1")
    yield Job("`fit --by`, 1,000 regressions of 30 rows", ours)
