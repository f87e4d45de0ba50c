"""What a person at a notebook or a terminal sees and does."""

import re
import signal
import subprocess
import sys
import sysconfig
import threading
import time
import warnings
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from IPython.core.formatters import DisplayFormatter

import mixwell as mw

ROOT = Path(__file__).parents[2]
ENDLESS = {"draws": 100_000, "thin": 5_000, "seed": 1}


def press_ctrl_c(when):
    """Interrupts the main thread from another, which can run only if the GIL is free."""

    def press():
        while not when():
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press, daemon=True).start()


def test_ctrl_c_keeps_the_draws(tmp_path):
    path = tmp_path / "a.run"
    press_ctrl_c(lambda: path.exists() and path.stat().st_size > 10_000)
    with pytest.warns(mw.SamplingWarning, match="Interrupted"):
        fit = mw.sample("x ~ normal(0, 1)", out=path, **ENDLESS)
    assert fit.partial
    assert len(fit.draws()) > 0
    with pytest.warns(mw.SamplingWarning, match="partial"):
        assert mw.load(path).draws().equals(fit.draws())


def test_ctrl_c_stops_a_loop_of_quick_fits():
    fits = []
    with pytest.raises(KeyboardInterrupt):
        press_ctrl_c(lambda: len(fits) > 3)
        while len(fits) < 2000:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                fits.append(mw.sample("x ~ normal(0, 1)", draws=10, seed=1))
            if fits[-1].partial:
                # The machine stalled for long enough that this run seemed worth keeping.
                press_ctrl_c(lambda: True)


def test_ctrl_c_stops_groups(frame):
    before = threading.active_count()
    press_ctrl_c(lambda: threading.active_count() > before + 1)
    with pytest.warns(mw.SamplingWarning, match="interrupted"):
        fits = mw.fit("y ~ day", frame, by="dose", **ENDLESS)
    assert len(fits.failures) == 3


def test_ctrl_c_on_an_executor_keeps_the_chains_that_came_back():
    class Stalling(ThreadPoolExecutor):
        """Runs two jobs, and then hangs until the test is over."""

        count = 0

        def submit(self, function, /, *arguments):
            self.count += 1
            if self.count == 3:
                super().submit(lambda: (time.sleep(0.5), press_ctrl_c(lambda: True), over.wait()))
            return super().submit(function, *arguments)

    over = threading.Event()
    with Stalling(1) as executor, pytest.warns(mw.SamplingWarning, match="Interrupted"):
        fit = mw.sample("x ~ normal(0, 1)", seed=1, executor=executor)
        over.set()
    assert len(fit.draws()) >= 2000
    assert fit.resume().draws().equals(mw.sample("x ~ normal(0, 1)", seed=1).draws())


def test_a_notebook_gets_a_progress_bar(monkeypatch):
    class Shown(list):
        kernel = None

        def update(self, bundle, **options):
            self.append(bundle)
            return self

    shown = Shown()
    monkeypatch.setattr("IPython.get_ipython", lambda: shown)
    monkeypatch.setattr("IPython.display.display", shown.update)
    press_ctrl_c(lambda: len(shown) >= 2)
    with pytest.warns(mw.SamplingWarning):
        mw.sample("x ~ normal(0, 1)", **ENDLESS)
    assert 'max="400000"' in shown[1]["text/html"]
    assert shown[-1] == {"text/plain": ""}


def test_fits_and_figures_display_and_labels_stay_text(frame, tmp_path):
    fit = mw.fit("y ~ dose", frame.replace({"low": "<b>", "mid": "a&b"}), seed=1)
    bundle, _ = DisplayFormatter().format(fit)
    assert "a&amp;b" in bundle["text/html"]
    assert "<b>" not in bundle["text/html"]
    assert fit.verdict in bundle["text/plain"]
    figure = fit.plot("trace", "b", draws="101:", thin=2, chains=[1, 3])
    svg = ET.fromstring(DisplayFormatter().format(figure)[0]["image/svg+xml"])
    assert "a&b" in "".join(svg.itertext())
    assert "chains 1, 3" in "".join(svg.itertext())
    figure.save(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes() == figure.png()
    assert "wide" in mw.plot("density", {"wide": fit, "same": fit}, "sigma").svg()
    assert "laplace(0, 2)" in mw.plot_distributions("laplace(0, 1)", "laplace(0, 2)").svg()


def test_the_wheel_provides_the_command():
    program = Path(sysconfig.get_path("scripts")) / "mixwell"
    assert (
        subprocess.check_output([program, "--version"], text=True) == f"mixwell {mw.__version__}\n"
    )


def test_the_command_imports_no_numpy():
    script = "import sys, mixwell.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_examples_in_the_docs(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        if blocks := re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S):
            subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    "call",
    [
        'mw.sample(f"m ~ normal(0, 1); y ~ normal(m + {terms}, 1)", data)',
        'mw.sample("m[1:20000] ~ normal(0, 1)")',
        'mw.model_text("y ~ .", {"y": y, **{f"x{k}": y for k in range(50)}})',
        'mw.model_text("y ~ factor(round(100 * y))", data)',
        'fit.predict({"x": y[:6_000]}, per_draw=True)',
        'fit.simulate({"x": y}, draws=100)',
    ],
)
def test_running_out_of_memory_is_an_exception(call):
    script = f"""
import resource, numpy as np, mixwell as mw
y = np.linspace(1, 2, 1_000_000)
data, terms = dict(y=y), " + ".join(f"sin(y + {{k}})" for k in range(100))
fit = mw.fit("y ~ x", dict(x=y[:9], y=np.sin(range(9))), seed=1)
used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + 200_000_000,) * 2)
try:
    {call}
except MemoryError:
    print("refused", "b[x]" in fit.summary().index)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "refused True\n", done.stderr


def test_a_page_that_trips_the_parquet_decoder_prints_nothing(tmp_path, capfd):
    damaged = bytearray((ROOT / "crates/data/tests/files/types.parquet").read_bytes())
    damaged[40] = 0
    (tmp_path / "t.parquet").write_bytes(damaged)
    with pytest.raises(mw.Error, match="column `x` is damaged"):
        mw.fit("x ~ 1", tmp_path / "t.parquet")
    assert capfd.readouterr().err == ""
