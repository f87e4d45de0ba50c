"""Makes these files. Run it here with the path of mixwell 0.3.0; it needs PyArrow and openpyxl."""

import random
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import openpyxl
import pandas as pd

UNION = "t[levels(home, away)] ~ normal(0, 1)\ny ~ normal(t[home] - t[away], 1)\n"
rng = random.Random(1)


def table(rows: int, **pools: list[object]) -> pd.DataFrame:
    cells = {name: [*pool, *rng.choices(pool, k=rows - len(pool))] for name, pool in pools.items()}
    return pd.DataFrame(cells).assign(y=[round(rng.gauss(0, 1), 2) for _ in range(rows)])


def write(frame: pd.DataFrame, name: str) -> None:
    if name.endswith(".parquet"):
        frame.to_parquet(name)
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in [list(frame), *frame.astype(object).to_numpy().tolist()]:
            book.active.append(row)
        book.save(name)
    else:
        frame.to_csv(name, index=False, encoding="cp1252")


def case(name: str, model: str, new: dict[str, list[object]], **pools: list[object]) -> None:
    def mixwell(*words: str) -> bytes:
        return subprocess.run([sys.argv[1], *words], check=True, capture_output=True).stdout

    stem = name.split(".")[0]
    run, text = f"{stem}.run", Path("model.mw")
    write(table(24, **pools), name)
    text.write_text(model)
    start = ["sample", text.name] if "\n" in model else ["fit", model]
    mixwell(*start, name, "--seed=1", "--chains=1", "--draws=20", "--force", "--out", run)
    text.unlink()
    write(table(8, **(pools | new)), name)
    outputs = [("summary", run), ("predict", run), ("predict", run, name)]
    Path(f"{stem}.txt").write_bytes(b"".join(mixwell(*each, "--format=csv") for each in outputs))


teams, hours = ["ajax", "Brugge", "celtic"], [timedelta(hours=n) for n in (1, 5, 30)]
case("order.csv", "y ~ a + (1 | g)", {"g": ["ajax", "new", "Zulu"]}, a=teams, g=teams)
case("union.csv", UNION, {}, home=teams, away=[*teams[1:], "Derby"])
case("dates.csv", "y ~ a + b", {}, a=["2024-01-01", "2024-03-01"], b=["31/01/2024", "01/02/2024"])
case("codes.csv", "y ~ (1 | g)", {"g": ["0117", "09", "9"]}, g=["0117", "117", "1.1", "1.10"])
case("marks.csv", "y ~ a + (1 | g)", {"g": ["#NULL!", "1"]}, a=["..", "x"], g=[".a", "1", "2"])
case("western.csv", "y ~ a", {}, a=["Oslo", "Tromsø"])
case("hours.parquet", "y ~ a", {}, a=hours)
case("sheet.xlsx", "y ~ a", {}, a=hours)
