"""How often the 90% interval of a slope holds its true value, under the default priors.

Each family is fitted to many data sets of each awkward design. The truths are fixed numbers.
The exit status is 1 if any share is outside 85% to 95%.
"""

import argparse
import csv
import io
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from families import FAMILIES, TRIALS, Family, Numbers
from numpy.random import Generator

GROUPS = 5
# The fits of one command share a seed, and so their Monte Carlo error. Small batches average it.
BATCH = 10


@dataclass(frozen=True)
class Design:
    rows: int
    predictor: Callable[[Generator, int], Numbers]
    intercept: float
    slope: float
    group_sd: float = 0
    censored: float = 0


DESIGNS = {
    # Doses that span three orders of magnitude, with a standard deviation far above their median.
    "skew": Design(200, lambda rng, n: np.exp(rng.normal(0, 1.5, n)).clip(max=60), -0.5, 0.08),
    # A rare exposure, with an odds ratio or a rate ratio of 20.
    "large": Design(200, lambda _, n: 1.0 * (np.arange(n) % 5 == 0), -1.5, 3),
    "groups": Design(100, lambda rng, n: rng.normal(size=n), 0.2, 0.7, group_sd=0.7),
    "censored": Design(600, lambda _, n: 1.0 * (np.arange(n) % 2), 1, 0.5, censored=0.95),
}


def table(family: Family, design: Design, sets: int, rng: Generator) -> str:
    parts = []
    for number in range(sets):
        x, group = design.predictor(rng, design.rows), np.arange(design.rows) // 3 % GROUPS
        effects = rng.normal(0, design.group_sd, GROUPS)
        y = family.draw(design.intercept + design.slope * x + effects[group], rng)
        y = y.reshape(design.rows, -1) * np.ones(3)
        end = np.quantile(y[:, 0], 1 - design.censored) if design.censored else np.inf
        columns = [0 * x + number, x, group, 0 * x + TRIALS, y[:, 0] > end, y.clip(max=end)]
        parts.append(np.column_stack(columns))
    text = io.StringIO()
    np.savetxt(text, np.vstack(parts), "%.17g", ",", header="set,x,g,n,c,y,y2,y3", comments="")
    return text.getvalue()


def hits(mixwell: str, name: str, design: Design, seed: int) -> int:
    """How many of one batch's intervals hold the truth. A set that cannot be fitted is a miss."""
    family = FAMILIES[name]
    left = family.left + (" | cens(c)" if design.censored else "")
    formula = f"{left} ~ x" + (" + (1 | g)" if design.group_sd else "")
    options = f"--by set --chains 1 --draws 500 --seed {seed} --format csv".split()
    done = subprocess.run(
        [mixwell, "fit", formula, "-", "--family", name, *options],
        input=table(family, design, BATCH, np.random.default_rng(seed)),
        capture_output=True,
        text=True,
        check=False,
    )
    rows = (it for it in csv.DictReader(io.StringIO(done.stdout)) if it["variable"] == family.slope)
    return sum(float(it["q5"]) <= family.sign * design.slope <= float(it["q95"]) for it in rows)


def coverage(mixwell: str, name: str, design: Design, sets: int, seed: int) -> float:
    seeds = range(seed * sets, (seed + 1) * sets, BATCH)
    return sum(hits(mixwell, name, design, own) for own in seeds) / (BATCH * len(seeds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES), metavar="FAMILY")
    parser.add_argument("--mixwell", default="target/release/mixwell")
    parser.add_argument("--sets", type=int, default=400, help="data sets of each design")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print(f"{'family':28}", *(f"{name:>8}" for name in DESIGNS))
    shares = []
    for name in args.families:
        designs = [it for it in DESIGNS.values() if FAMILIES[name].is_survival or not it.censored]
        own = [coverage(args.mixwell, name, design, args.sets, args.seed) for design in designs]
        print(f"{name:28}", *(f"{share:8.1%}" for share in own), flush=True)
        shares += own
    least, most = min(shares), max(shares)
    print(f"{len(shares)} cells, from {least:.1%} to {most:.1%}; mean {np.mean(shares):.1%}")
    return int(not 0.85 <= least <= most <= 0.95)


if __name__ == "__main__":
    sys.exit(main())
