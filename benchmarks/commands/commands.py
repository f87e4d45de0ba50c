"""Time mixwell's other commands beside pandas, ArviZ and FBM, and print a table."""

import argparse
import logging
import tempfile
import warnings
from pathlib import Path

import analysis
import classic
import reading
from timing import Job, seconds


def line(job: Job) -> str:
    theirs, *ours = (
        action and 1e3 * seconds(action) for action in (job.theirs, job.ours, job.call)
    )
    cells = [job.name, job.peer, f"{theirs:,.1f}" if theirs else ""]
    for own in ours:
        cells += [f"{own:,.1f}" if own else "", f"{own / theirs:.2f}" if own and theirs else ""]
    return f"| {' | '.join(cells)} |"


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

    print("| job | peer | its ms | command ms | share | call ms | share |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for group in options.groups or groups:
        with tempfile.TemporaryDirectory() as scratch:
            for job in groups[group](options.binary.resolve(), Path(scratch)):
                print(line(job), flush=True)


if __name__ == "__main__":
    main()
