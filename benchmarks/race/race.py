"""Race mixwell against Stan and nutpie, and print a table of effective draws per second."""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

import samplers
from problems import LARGE, USUAL, Problem
from samplers import Result

AXES = {"chain_axis": 0, "draw_axis": 1}


def effective_draws(result: Result) -> float:
    """The worst bulk or tail ESS of any element, as ArviZ computes them."""
    bulk = array_stats.ess(result.draws, method="bulk", **AXES)
    tail = array_stats.ess(result.draws, method="tail", prob=(0.05, 0.95), **AXES)
    return float(min(bulk.min(), tail.min()))


def disagreement(ours: Result, theirs: Result) -> float:
    """The largest difference between two means, in Monte Carlo standard errors."""
    errors = [array_stats.mcse(r.draws, method="mean", **AXES) for r in (ours, theirs)]
    difference = ours.draws.mean(axis=(0, 1)) - theirs.draws.mean(axis=(0, 1))
    return float(np.max(np.abs(difference) / np.hypot(*errors)))


def median_run(sample: Callable[[int], Result]) -> tuple[float, Result]:
    """The middle of three runs by ESS per second; a slow sampler runs once."""
    runs = [sample(1)]
    runs += [sample(seed) for seed in (2, 3) if runs[0].seconds < 15]
    rated = sorted(((effective_draws(r) / r.seconds, r) for r in runs), key=lambda pair: pair[0])
    return rated[len(rated) // 2]


def race(name: str, problem: Problem, binary: Path, alone: bool) -> float | None:
    """Prints a row of the table, and returns its ratio."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "model.mw").write_text(problem.model)
        problem.table.to_csv(folder / "data.csv", index=False)
        rate, ours = median_run(partial(samplers.mixwell, binary, problem, folder))
        names = () if alone else problem.peers
        peers = {p: median_run(partial(samplers.peer, p, problem, folder)) for p in names}
    cells = [name, f"{ours.seconds:.3f}", f"{rate * ours.seconds:.0f}"]
    cells += [f"{array_stats.rhat(ours.draws, **AXES).max():.3f}", str(ours.divergences)]
    ratio = None
    if peers:
        best, (their_rate, theirs) = max(peers.items(), key=lambda item: item[1][0])
        ratio = rate / their_rate
        cells += [best, f"{theirs.seconds:.3f}", f"{their_rate * theirs.seconds:.0f}"]
        cells += [f"{ratio:.1f}", f"{disagreement(ours, theirs):.1f}"]
    print("|", " | ".join(cells), "|", flush=True)
    return ratio


def main() -> None:
    makers = USUAL | LARGE
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help=f"any of {', '.join(makers)}")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--binary", type=Path, default=Path("target/release/mixwell"))
    options = parser.parse_args()
    if unknown := set(options.problems) - set(makers):
        parser.error(f"no problem is called {unknown.pop()}")

    header = ["problem", "seconds", "ESS", "R-hat", "divergent"]
    header += [] if options.alone else ["best peer", "seconds", "ESS", "ratio", "largest z"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    ratios = [
        race(name, makers[name](np.random.default_rng(1)), options.binary, options.alone)
        for name in options.problems or USUAL
    ]
    if known := [ratio for ratio in ratios if ratio is not None]:
        print(f"\nmedian {statistics.median(known):.1f}, worst {min(known):.1f}")


if __name__ == "__main__":
    main()
