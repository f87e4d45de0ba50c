"""Python warns of what the command warns of, in the same words."""

import pytest

import mixwell as mw


def test_a_prediction_has_the_commands_warnings(frame, command, tmp_path):
    with pytest.warns(mw.SamplingWarning):
        mw.fit("y ~ day", frame, seed=1, draws=20).save(tmp_path / "short.run")
    (tmp_path / "new.csv").write_text("day,other\n1,a\nNA,b\n3,c\nNA,d\n")
    with pytest.warns(UserWarning) as caught:
        mw.load(tmp_path / "short.run").predict(tmp_path / "new.csv")
    assert [each.category for each in caught] == [mw.SamplingWarning, mw.DataWarning]
    assert str(caught[1].message).endswith("no prediction: 2, from row 2")
    said = command("predict", tmp_path / "short.run", "new.csv", check=True).stderr
    assert said.splitlines() == [f"warning: {each.message}" for each in caught]


def test_an_undefined_estimate_and_too_few_draws_are_warned_of(fit):
    with pytest.warns(mw.SamplingWarning, match="infinite or undefined"):
        fit.estimate("log(-sigma)")
    with pytest.warns(mw.SamplingWarning):
        short = mw.sample("mu ~ normal(0, 1); y ~ normal(mu, 1)", {"y": [1]}, seed=1, draws=5)
    with pytest.warns(mw.SamplingWarning) as caught:
        short.simulate(draws=21)
    assert str(caught[-1].message) == "the run has only 20 draws"


def test_a_prior_in_conflict_is_warned_of_and_measured() -> None:
    data = {"y": [9.0, 10.0, 11.0, 10.0]}
    with pytest.warns(mw.PriorWarning, match="conflicts with the data for `mu`"):
        fit = mw.sample("mu ~ normal(0, 0.5); y ~ normal(mu, 1)", data, seed=1)
    assert fit.converged
    assert fit.verdict.splitlines()[-1].startswith("Note: ")
    assert fit.sensitivity().loc["mu", "diagnosis"] == "potential prior-data conflict"


def test_a_remark_on_a_table_is_the_commands(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("y,arm\n1,drug\n3,Drug\n2,drug\ny,arm\n5,none\n4,none\n")
    (tmp_path / "m.mw").write_text("b[arm] ~ normal(0, 5); y ~ normal(b[arm], 1)")
    with pytest.warns(mw.DataWarning) as caught:
        mw.sample(tmp_path / "m.mw", "t.csv", seed=1)
    said = command("sample", "m.mw", "t.csv", "--seed", 1, check=True).stderr.splitlines()
    assert len(caught) == 2
    assert said[:2] == [f"warning: {each.message}" for each in caught]
    with pytest.warns(mw.DataWarning) as caught:
        mw.model_text("y ~ arm", "t.csv")
    said = command("fit", "y ~ arm", "t.csv", "--show-model", check=True).stderr.splitlines()
    assert len(caught) >= 2
    assert said[-len(caught) :] == [f"warning: {each.message}" for each in caught]
