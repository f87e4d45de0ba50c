"""Time mixwell's other commands beside pandas, ArviZ and FBM, and print a table."""

import argparse
import logging
import tempfile
import warnings
from pathlib import Path

import analysis
import classic
import reading
from timing import seconds


def main() -> None:
    groups = {
        "read": reading.jobs,
        "summary": analysis.summaries,
        "export": analysis.exports,
        "predict": analysis.predictions,
        "compare": analysis.comparisons,
        "report": analysis.reports,
        "by": analysis.many_fits,
        "classic": lambda binary, folder: classic.jobs(binary, folder, options.fbm),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(groups)}")
    parser.add_argument("--fbm", type=Path, help="the folder of FBM's programs, bin-fbm")
    parser.add_argument("--binary", type=Path, default=Path("target/release/mixwell"))
    options = parser.parse_args()
    if unknown := set(options.groups) - set(groups):
        parser.error(f"no group is called {unknown.pop()}")
    warnings.simplefilter("ignore")
    logging.disable()

    print("| job | ms | peer | its ms | share of its time |\n|---|--:|---|--:|--:|")
    for group in options.groups or groups:
        with tempfile.TemporaryDirectory() as scratch:
            for job in groups[group](options.binary.resolve(), Path(scratch)):
                ours, *theirs = map(seconds, filter(None, [job.ours, job.theirs]))
                peer = [f"{job.peer} | {1e3 * t:,.1f} | {ours / t:.2f}" for t in theirs] or ["| |"]
                print(f"| {job.name} | {1e3 * ours:,.1f} | {peer[0]} |", flush=True)


if __name__ == "__main__":
    main()
