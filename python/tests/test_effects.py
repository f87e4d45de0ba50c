"""Effects, tables for a paper, evidence and calibration."""

import io

import numpy as np
import pandas as pd
import pytest

import mixwell as mw


def test_effects_are_the_commands(fit, command, tmp_path):
    fit.save(tmp_path / "a.run")
    found = fit.effects("day", at={"day": np.array([1, 4.5])}, contrast="baseline", interval=0.95)
    options = ["--at", "day=1,4.5", "--contrast", "baseline", "--interval", 0.95, "--format", "csv"]
    printed = pd.read_csv(io.StringIO(command("effects", "a.run", "day", *options).stdout))
    assert list(found) == ["day", "mean", "sd", "q2.5", "median", "q97.5", "p_above_0"]
    np.testing.assert_allclose(found.iloc[:, 1:], printed.iloc[:, 1:])
    at, time = {"day": 4}, fit.effects()["mean"][0]
    listed = fit.effects(["day"], at=at, survival=time)
    assert listed.equals(fit.effects("day", at=at, survival=[time]))
    slope = fit.effects("day", slope=True, per_draw=True)["value"]
    np.testing.assert_allclose(slope, fit.draws()["b[day]"], rtol=1e-6)


def test_poststratification_weighs_predictions(fit):
    census = pd.DataFrame({"day": [0, 7, 2], "n": [1, 3, 5], "region": ["a", "a", "b"]})
    each = fit.predict(census, groups="none")["mean"]
    found = fit.effects(over=census, weights="n", by="region")
    np.testing.assert_allclose(found["mean"], [0.25 * each[0] + 0.75 * each[1], each[2]])
    with pytest.raises(mw.Error, match="`none`, `fitted` or `new`"):
        fit.effects(groups="all")


def test_a_picture_holds_the_numbers_of_effects(fit):
    figure = fit.plot("effect", "day", interval=0.8, caption=False, size="6x4in", x_label="Day")
    band = figure.numbers().query("mark == 'band'")
    found = fit.effects("day", at={"day": band["x"]}, interval=0.8)
    np.testing.assert_allclose(band[["lower", "upper"]], found[["q10", "q90"]])
    assert 'viewBox="0 0 576 384"' in figure.svg() and ">Day<" in figure.svg()


def test_tables_for_a_paper(fit, frame):
    ratio = fit.summary("b", exponentiate=True, interval=0.5).loc["exp(b[day])", "q25"]
    assert ratio == pytest.approx(np.exp(fit.draws()["b[day]"]).quantile(0.25))
    pooled = mw.fit("y ~ day", frame, seed=1)
    table = mw.side_by_side({"pooled": pooled, "mixed": fit})
    assert table.loc["sd_subject", "pooled"] == "-" and table.loc["rows", "mixed"] == "96"


def test_whole_groups_are_left_out():
    data = {"g": [1, 1, 2, 2, 3, 3], "y": [0.1, 0.5, -1.0, -0.2, 1.1, 0.4]}
    fit = mw.sample("u[g] ~ normal(0, 0.5); y ~ normal(u[g], 1)", data, seed=1)
    found = mw.compare(fit, leave_out="g").iloc[0]
    exact = -0.5 * (np.square(data["y"]) / 1.25 + np.log(2 * np.pi * 1.25)).sum()
    # The two rows of a group share their draws, so their errors may add up.
    assert abs(found["elpd_loo"] - exact) < 6 * found["mcse"] and found["refitted"] == 6


def test_evidence_and_calibration():
    model, data = "mu ~ normal(0, 2); y ~ normal(mu, 1)", {"y": [1.5]}
    found = mw.sample(model, data, seed=1).evidence()
    exact = -0.5 * (1.5**2 / 5 + np.log(2 * np.pi * 5))
    assert abs(found["log_evidence"] - exact) < 4 * found["se"] + 1e-9
    assert mw.calibrate(model, data, simulations=100, seed=1).attrs["passed"]
    wider = model.replace("(0, 2)", "(0, 20)")
    with pytest.warns(mw.SamplingWarning):
        mw.calibrate(model, data, simulations=100, simulate_from=wider, seed=1)
