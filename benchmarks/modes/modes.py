"""Count the seeds on which each posterior passes rightly, fails, or passes wrongly."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from posteriors import Posterior, everything


def trial(binary: Path, posterior: Posterior, folder: Path, seed: int) -> tuple[str, float]:
    """What came of one run with default settings, and its seconds."""
    files = ["model.mw", *(["data.csv"] if posterior.table else [])]
    sample = [binary, "sample", *files, "--seed", str(seed), "--out", "run", "--force"]
    start = time.perf_counter()
    has_failed = subprocess.run(sample, cwd=folder, capture_output=True).returncode
    seconds = time.perf_counter() - start
    if has_failed:
        return "failed", seconds
    estimate = [binary, "estimate", "run", posterior.expression, "--format", "json"]
    mean = json.loads(subprocess.check_output(estimate, cwd=folder))[0]["mean"]
    return "right" if abs(mean - posterior.truth) <= posterior.slack else "wrong", seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="some of the posteriors; default: all")
    parser.add_argument("--mixwell", type=Path, default=Path("target/release/mixwell"))
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    totals: Counter[str] = Counter()
    for posterior in everything():
        if args.names and posterior.name not in args.names:
            continue
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.mw").write_text(posterior.model)
            if table := posterior.table:
                rows, header = np.column_stack(list(table.values())), ",".join(table)
                np.savetxt(folder / "data.csv", rows, "%.17g", ",", header=header, comments="")
            seeds = range(1, args.seeds + 1)
            trials = [trial(args.mixwell.resolve(), posterior, folder, seed) for seed in seeds]
        counts = Counter(outcome for outcome, _ in trials)
        totals += counts
        seconds = statistics.median(seconds for _, seconds in trials)
        print(f"{posterior.name}: {dict(counts)} in {seconds:.3f} s", flush=True)
    print(f"all: {dict(totals)}")
    return int(totals["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
