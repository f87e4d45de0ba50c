import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import mixwell as mw

CONJUGATE = "mu ~ normal(0, 2)\ny ~ normal(mu, 1)"


def test_a_conjugate_posterior():
    mu = mw.sample(CONJUGATE, {"y": [1, 2, 3]}, seed=1).summary().loc["mu"]
    assert abs(mu["mean"] - 6 / 3.25) < 4 * mu["mcse_mean"]
    assert mu["sd"] == pytest.approx(3.25**-0.5, rel=4 / np.sqrt(2 * mu["ess_tail"]))


def test_a_seed_gives_the_commands_draws(frame, fit, command, tmp_path):
    frame.to_csv(tmp_path / "d.csv")
    command("fit", "y ~ day + (1 | subject)", "d.csv", "--seed", 1, "--out", "a.run", check=True)
    assert_frame_equal(mw.load(tmp_path / "a.run").draws(), fit.draws(), check_exact=True)


def test_a_seed_gives_the_same_draws_again_on_any_threads(frame, fit):
    for threads in 1, 2, 8:
        assert mw.sample(fit.model, frame, seed=1, threads=threads).draws().equals(fit.draws())
    assert mw.model_text("y ~ day + (1 | subject)", frame) == fit.model
    assert fit.predict().equals(fit.predict())


def test_an_explicit_sampler_reports_its_operators():
    options = {"sampler": "heatbath hybrid 5 0.2", "init": {"mu": 1}, "draws": 2000, "seed": 1}
    fit = mw.sample(CONJUGATE, {"y": [1, 2, 3]}, **options)
    assert "hybrid" in fit.operators().to_string()
    assert fit.estimate("mu > 0")["mean"].item() > 0.99


def test_errors_have_the_commands_messages(command, tmp_path):
    (tmp_path / "m.mw").write_text("mu ~ nromal(0, 1)")
    with pytest.raises(mw.Error, match="normal") as raised:
        mw.sample(tmp_path / "m.mw")
    failed = command("sample", "m.mw")
    assert failed.returncode == 1
    assert str(raised.value) in failed.stderr
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"chains": 0}, mw.Error, "chains must be from 1"),
        ({"draws": -1}, mw.Error, "draws must be a whole number"),
        ({"sed": 1}, TypeError, "no option 'sed'"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        mw.sample("x ~ normal(0, 1)", **options)


def test_a_run_that_fails_its_checks_warns_at_the_callers_line():
    with pytest.warns(mw.SamplingWarning) as caught:
        fit = mw.sample("x ~ normal(0, 1)", sampler="metropolis 0.001", draws=100, seed=1)
    assert not fit.converged
    assert (str(caught[0].message), caught[0].filename) == (fit.verdict, __file__)


def test_fits_pickle_save_and_load(fit, tmp_path):
    fit.save(tmp_path / "a.run")
    for copy in pickle.loads(pickle.dumps(fit)), mw.load(tmp_path / "a.run"):
        assert copy.draws().equals(fit.draws())
        assert copy.predict().equals(fit.predict())
    with pytest.raises(mw.Error, match="already exists"):
        fit.save(tmp_path / "a.run")


def test_paths_may_start_at_home(frame, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    frame.to_csv("~/d.csv")
    (tmp_path / "m.mw").write_text(CONJUGATE)
    mw.sample("~/m.mw", "~/d.csv", seed=1, out="~/a.run")
    assert mw.load("~/a.run").model == CONJUGATE
    with pytest.raises(mw.Error, match=r"cannot read the model absent\.mw"):
        mw.sample("absent.mw")


def test_no_output_replaces_the_data(frame, tmp_path):
    path = tmp_path / "d.csv"
    frame.to_csv(path)
    fit = mw.fit("y ~ day", path, seed=1)
    for write in fit.save, fit.export, fit.report:
        with pytest.raises(mw.Error, match="would replace the input"):
            write(path, force=True)


def test_merged_and_resumed_runs_equal_one_run(frame):
    whole = mw.fit("y ~ day", frame, seed=3, draws=1500)
    parts = [mw.fit("y ~ day", frame, seed=3, draws=1000, chains=2, first_chain=k) for k in (1, 3)]
    assert mw.merge(*parts).resume(1500).draws().equals(whole.draws())
    with pytest.raises(mw.Error, match="twice"):
        mw.merge(parts[0], parts[0])


def test_predictions_keep_the_index_and_mark_a_blank(fit):
    new = pd.DataFrame({"day": [0, 1, None], "subject": ["101", "101", "102"]}, index=list("abc"))
    with pytest.warns(mw.DataWarning, match="no prediction: 1, from row 3"):
        mean = fit.predict(new)["mean"]
    assert mean["b"] - mean["a"] == pytest.approx(fit.summary().loc["b[day]", "mean"])
    assert np.isnan(mean["c"])


def test_scores_and_simulations(frame, fit):
    scores = fit.evaluate()
    residuals = frame["y"] - fit.predict()["mean"]
    assert scores.loc["rmse", "in_sample"] == pytest.approx(np.sqrt(np.mean(residuals**2)))
    assert scores.loc["rmse", "loo"] > scores.loc["rmse", "in_sample"]
    assert fit.simulate(draws=3)[".draw"].value_counts().to_dict() == {1: 96, 2: 96, 3: 96}


def test_classes(frame):
    fit = mw.fit("dose ~ y", frame, seed=1)
    observed = fit.confusion()["in_sample"].sum(axis=1)
    assert observed.to_dict() == {"high": 32, "low": 32, "mid": 32}
    assert fit.summary("b", centred=True)["mean"].sum() == pytest.approx(0, abs=1e-12)


def test_compare_ranks_and_names(frame, fit):
    flat = mw.fit("y ~ 1", frame, seed=1)
    assert list(mw.compare(flat, fit).index) == ["y ~ day + (1 | subject)", "y ~ 1"]
    assert mw.compare({"flat": flat, "full": fit}).loc["flat", "elpd_diff"] < -50
    with pytest.raises(mw.Error):
        mw.compare(flat, mw.fit("y ~ 1", frame[1:], seed=1))


def test_a_group_that_fails_does_not_stop_the_rest(frame):
    gappy = frame.assign(day=frame["day"].where(frame.index != 0))
    with pytest.warns(mw.SamplingWarning, match="1 of 3 groups have no fit"):
        fits = mw.fit("y ~ day", gappy, by="dose", seed=1)
    assert list(fits) == ["high", "mid"]
    assert "row 1, column `day`" in fits.failures["low"]
    alone = mw.fit("y ~ day", frame[frame["dose"] == "mid"], seed=1)
    assert fits["mid"].draws().equals(alone.draws())
    assert fits.summary().loc[("mid", "b[day]"), "mean"] == alone.summary().loc["b[day]", "mean"]


def test_each_group_has_its_cautions_and_its_priors_checked(frame):
    with pytest.warns(mw.PriorWarning, match="group `.*`: .*b.day"):
        mw.fit("y ~ day", frame, by="dose", prior="b ~ normal(0, 0.001)", seed=1)
    with pytest.warns(mw.DataWarning, match="group `.*`: .*twice"):
        mw.fit("y ~ day + twice", frame.assign(twice=2 * frame["day"]), by="dose", seed=1)
