import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pandas.testing import assert_frame_equal

import mixwell as mw


def as_tree(data):
    """ArviZ 0, the only one for Python before 3.12, has a container of its own."""
    return data if isinstance(data, xr.DataTree) else data.to_datatree()


def test_dimensions_are_labelled(frame, fit):
    tree, draws = fit.to_arviz(), fit.draws()
    posterior = tree.posterior
    np.testing.assert_array_equal(posterior["b"].sel(term="day").values.ravel(), draws["b[day]"])
    effects = posterior["u_subject"].sel(subject=105).values.ravel()
    np.testing.assert_array_equal(effects, draws["u_subject[105]"])
    assert tree.sample_stats["diverging"].dtype == bool
    np.testing.assert_array_equal(tree.observed_data["y"], frame["y"])
    np.testing.assert_array_equal(tree.constant_data["day"], frame["day"])
    assert "log_likelihood" not in as_tree(tree).children


def test_arviz_gets_our_diagnostics(fit):
    posterior, ours = (
        as_tree(fit.to_arviz()).posterior.to_dataset()[["sigma"]],
        fit.summary().loc["sigma"],
    )
    assert az.rhat(posterior)["sigma"].item() == pytest.approx(ours["rhat"], rel=1e-9)
    assert az.ess(posterior)["sigma"].item() == pytest.approx(ours["ess_bulk"], rel=1e-9)
    assert az.mcse(posterior)["sigma"].item() == pytest.approx(ours["mcse_mean"], rel=1e-9)


def test_log_likelihood_and_predictions(frame):
    model = "mu ~ normal(0, 30)\nsigma ~ exponential(0.1)\ny ~ normal(mu, sigma)"
    fit = mw.sample(model, frame, seed=1)
    tree = fit.to_arviz(log_likelihood=True, predictions=True)
    mu, sigma = tree.posterior["mu"], tree.posterior["sigma"]
    expected = -0.5 * ((mu - tree.observed_data["y"]) / sigma) ** 2 - np.log(
        sigma * np.sqrt(2 * np.pi)
    )
    xr.testing.assert_allclose(tree.log_likelihood["y"], expected)
    noise = (tree.posterior_predictive["y"] - mu) / sigma
    assert abs(noise.std().item() - 1) < 4 / np.sqrt(2 * noise.size)
    theirs, ours = az.loo(tree, pointwise=True), mw.compare(fit).iloc[0]
    assert theirs.pareto_k.max().item() == pytest.approx(ours["max_pareto_k"], abs=0.05)
    # ArviZ before 1.0 divides the variance by the number of rows, and not by one less.
    assert theirs.se == pytest.approx(ours["se"], rel=1 / len(frame))


def test_awkward_names_survive_zarr(tmp_path):
    model = """
    `../a`[g] ~ normal(0, 1)
    R[g, g] ~ lkj_corr(2)
    c[drop_first(g)] ~ normal(0, 1)
    `x/y` ~ normal(`../a`[g], 1)
    """
    fit = mw.sample(model, {"g": ["a,b", "größe", "<b>"], "x/y": [1, 2, 3]}, seed=1)
    fit.export(tmp_path / "a.zarr")
    assert [path.name for path in tmp_path.iterdir()] == ["a.zarr"]
    tree = xr.open_datatree(tmp_path / "a.zarr", engine="zarr")
    xr.testing.assert_equal(tree, as_tree(fit.to_arviz()))
    assert list(tree.posterior["g"].values) == ["<b>", "a,b", "größe"]
    assert tree.posterior["R"].dims == ("chain", "draw", "g", "g_2")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_arviz_opens_our_zarr(fit, tmp_path):
    fit.export(tmp_path / "a.zarr", log_likelihood=True, predictions=True)
    if az.__version__.startswith("0."):
        opened = az.from_datatree(xr.open_datatree(tmp_path / "a.zarr", engine="zarr"))
    else:
        opened = az.from_zarr(tmp_path / "a.zarr")
    expected = as_tree(fit.to_arviz(log_likelihood=True, predictions=True))
    for name, group in expected.children.items():
        for variable, values in group.data_vars.items():
            xr.testing.assert_equal(opened[name][variable], values)


def test_tables_of_draws_reload_bit_for_bit(fit, tmp_path):
    fit.export(tmp_path / "a.csv")
    fit.export(tmp_path / "a.parquet")
    assert_frame_equal(pd.read_parquet(tmp_path / "a.parquet"), fit.draws(), check_exact=True)
    text = pd.read_csv(tmp_path / "a.csv", engine="pyarrow")
    assert_frame_equal(text, fit.draws(), check_exact=True, check_dtype=False)


def test_rows_that_a_lag_skips_are_left_out(frame):
    model = "b ~ normal(0, 1)\ny ~ normal(b * lag(y, 2), 9)"
    extras = {"log_likelihood": True, "predictions": True}
    one = mw.sample(model, frame, seed=1).to_arviz(**extras)
    two = mw.sample(f"{model}\nday ~ normal(b, 9)", frame, seed=1).to_arviz(**extras)
    for name in ("observed_data", "log_likelihood", "posterior_predictive"):
        assert one[name]["row"].values.tolist() == list(range(3, len(frame) + 1))
        np.testing.assert_array_equal(two[name]["row_from_3"], one[name]["row"])
        assert two[name]["day"].sizes["row"] == len(frame)
        assert np.isfinite(one[name]["y"]).all() and np.isfinite(two[name]["y"]).all()
