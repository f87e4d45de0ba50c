import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mixwell as mw

# A job in the background starts out ignoring Ctrl-C, and the tests that press it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def frame():
    """Twelve subjects on eight days, in which y rises by 2 a day."""
    rng = np.random.default_rng(1)
    subject, day = np.divmod(np.arange(96), 8)
    y = 10 + 2 * day + rng.normal(0, 3, 12)[subject] + rng.normal(0, 1, 96)
    dose = np.array(["low", "mid", "high"])[subject % 3]
    return pd.DataFrame({"y": y, "day": day, "subject": 101 + subject, "dose": dose})


@pytest.fixture(scope="session")
def fit(frame):
    return mw.fit("y ~ day + (1 | subject)", frame, seed=1)


@pytest.fixture
def command(tmp_path):
    """Runs the command in a scratch folder."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "mixwell", *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, **options)

    return run
