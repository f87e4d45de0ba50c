"""Reading a table. The command reads two columns to show a model, and the call reads them all."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from mixwell._native import Reader
from timing import Job, command


def numbers(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(rng.standard_normal((rows, 20))).add_prefix("x")


def labels(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    def drawn(count: int) -> list[str]:
        return [f"level {k}" for k in rng.integers(count, size=rows)]

    texts = {f"f{k}": drawn(count) for k, count in enumerate([2, 3, 5, 12, 50, 1_000])}
    return pd.DataFrame(texts).assign(x0=rng.standard_normal(rows).round(4))


def records(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    """A column of each kind that a database exports."""
    seconds = pd.to_timedelta(rng.integers(10**8, size=rows), "s")
    incomes = rng.lognormal(10, 1, rows).round(2)
    return pd.DataFrame(
        {
            "id": [f"{k:016x}" for k in rng.integers(2**62, size=rows)],
            "time": pd.Timestamp("2020-01-01") + seconds,
            "customer": [f"C{k}" for k in rng.integers(rows // 20, size=rows)],
            "city": rng.choice(["New York, NY", "San Francisco Bay Area", "Oslo", "Zürich"], rows),
            "age": rng.integers(90, size=rows),
            "income": np.where(rng.random(rows) < 0.1, np.nan, incomes),
            "member": rng.random(rows) < 0.5,
            "x0": rng.standard_normal(rows).round(3),
        }
    )


def jobs(binary: Path, folder: Path) -> Iterator[Job]:
    rng = np.random.default_rng(1)
    for rows in (10_000, 1_000_000):
        y = rng.integers(2, size=rows)
        tables = {
            "21 short numbers": numbers(rng, rows).round(4).assign(y=y),
            "21 long numbers": numbers(rng, rows).assign(y=y),
            "6 labels, 2 numbers": labels(rng, rows).assign(y=y),
            "9 mixed columns": records(rng, rows).assign(y=y),
        }
        for kind, table in tables.items():
            table.to_csv(folder / "CSV", index=False)
            table.to_parquet(folder / "Parquet")
            for form, read in [("CSV", pd.read_csv), ("Parquet", pd.read_parquet)]:
                ours = command(binary, "fit", "x0 ~ y", folder / form, "--show-model")
                name = f"Read {form}, {rows:,} rows of {kind}"
                calls = [
                    partial(each, folder / form) for each in (read, Reader(["."], None, None).read)
                ]
                yield Job(name, ours, "pandas", *calls)
