import datetime
import decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mixwell as mw

ORDER = ["low", "mid", "high"]
ONE_HOUR_AHEAD = datetime.timezone(datetime.timedelta(hours=1))


def levels(data):
    """The labels that a model sees in the column g."""
    model = "t[g] ~ normal(0, 1)\nlocal m = t[g]\ntarget += -0.1 * m^2"
    return [name[2:-1] for name in mw.sample(model, data, seed=1).summary("t").index]


def test_every_kind_of_table_gives_the_same_draws(frame, tmp_path):
    frame.to_csv(tmp_path / "d.csv.gz", sep=";", decimal=",")
    frame.to_parquet(tmp_path / "pandas.parquet")
    pl.from_pandas(frame).write_parquet(tmp_path / "polars.parquet")
    arrow = pa.Table.from_pandas(frame)
    sources = [
        frame.convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.astype(object),
        frame.to_dict("list"),
        {name: cells.to_numpy() for name, cells in frame.items()},
        pl.from_pandas(frame),
        pa.concat_tables([arrow[:13], arrow[13:]]),
        *tmp_path.iterdir(),
    ]
    expected = mw.fit("y ~ day + dose", frame, seed=1).draws()
    for source in sources:
        assert mw.fit("y ~ day + dose", source, seed=1).draws().equals(expected), source


def test_a_categorical_keeps_its_order():
    cells = ["mid", "high", "low"]
    pandas = pd.DataFrame({"g": pd.Categorical(cells, categories=[*ORDER, "unused"])})
    polars = pl.DataFrame({"g": pl.Series(cells, dtype=pl.Enum(ORDER))})
    for data in pandas, pa.Table.from_pandas(pandas), polars, {"g": pandas["g"].array}:
        assert levels(data) == ORDER
    assert levels(pl.DataFrame({"g": pl.Series(cells, dtype=pl.Categorical)})) == sorted(ORDER)


def test_an_ordinal_response_needs_an_order_that_was_stated(frame):
    stated = frame.assign(dose=pd.Categorical(frame["dose"], ORDER, ordered=True))
    predicted = mw.fit("dose ~ day", stated, family="ordinal", seed=1).predict()
    assert list(predicted.columns[1:4]) == ["p[low]", "p[mid]", "p[high]"]
    with pytest.raises(mw.Error, match="order"):
        mw.fit("dose ~ day", frame.astype({"dose": "category"}), family="ordinal")


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([2**53 + 1, 2**53, 10, 2], ["2", "10", str(2**53), str(2**53 + 1)]),
        ([True, False], ["FALSE", "TRUE"]),
        ([10.0, 2.5], ["2.5", "10"]),
        ([decimal.Decimal("1.50"), decimal.Decimal("-2.00")], ["-2", "1.5"]),
        ([datetime.date(2024, 2, 29), datetime.date(1969, 1, 1)], ["1969-01-01", "2024-02-29"]),
        (
            [datetime.datetime(2024, 1, 1, 9, 30), datetime.datetime(2024, 1, 2)],
            ["2024-01-01 09:30:00", "2024-01-02"],
        ),
        (
            [
                datetime.datetime(2024, 1, 1, 9, 30, 0, 500_000, ONE_HOUR_AHEAD),
                datetime.datetime(1969, 1, 1, 1, tzinfo=ONE_HOUR_AHEAD),
            ],
            ["1969-01-01", "2024-01-01 08:30:00.5"],
        ),
    ],
)
def test_labels_do_not_depend_on_the_kind_of_table(make, cells, expected):
    assert levels(make({"g": cells})) == expected


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "cells",
    [
        [1, None, 3],
        [1.5, None, 3.0],
        ["a", None, "b"],
        [True, None, False],
        [datetime.datetime(2024, 1, 1), None, datetime.datetime(2024, 1, 2)],
    ],
)
def test_a_missing_cell_is_named(make, cells):
    with pytest.raises(mw.Error, match="row 2, column `x`"):
        mw.fit("y ~ x", make({"x": cells, "y": [1.0, 2.0, 4.0]}))


def test_times_have_the_same_labels_however_pandas_holds_them():
    times = np.array(["2024-01-01T09:30:00.5", "2024-01-02"], "datetime64[ms]")
    objects = np.array(list(times), object)
    for cells in (times, objects, pd.Series(times).astype(object), pd.Categorical(times)):
        assert levels({"g": cells}) == ["2024-01-01 09:30:00.5", "2024-01-02"]


def test_a_masked_cell_is_missing():
    with pytest.raises(mw.Error, match="row 2, column `x`"):
        mw.fit("y ~ x", {"x": np.ma.array([1, 2, 3], mask=[0, 1, 0]), "y": [1.0, 2.0, 4.0]})


@pytest.mark.parametrize("cells", [[1.5, 2, "3o", 4], ["1.5", "2", "3o", "4"]])
def test_a_stray_cell_never_makes_a_factor(cells):
    with pytest.raises(mw.Error, match="row 3, column `x`: `3o` is not a number"):
        mw.fit("y ~ x", pd.DataFrame({"x": cells, "y": [1.0, 2.0, 4.0, 3.0]}))


def test_two_spellings_of_a_label_are_remarked():
    with pytest.warns(mw.DataWarning, match="differ only in case"):
        levels({"g": ["setosa", "Setosa ", "setosa"]})


def test_a_column_of_any_type_is_at_fault_only_if_it_is_used(tmp_path):
    odd = {"lists": [[1, 2], [], [3]], "raw": [b"\xff"] * 3, "nulls": [None] * 3}
    table = pa.table({"x": [1, 2, 4], "y": [1.0, 3.0, 4.0], **odd})
    pq.write_table(table, tmp_path / "d.parquet")
    frames = table.to_pandas(), table.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(table)
    for source in table, table.to_pydict(), *frames, tmp_path / "d.parquet":
        assert seen(source) == [1, 2, 4]
        for name in "lists", "raw":
            with pytest.raises(mw.Error, match=f"`{name}` holds neither numbers nor labels"):
                mw.fit(f"y ~ {name}", source)
        with pytest.warns(mw.DataWarning, match="left out"):
            fit = mw.fit("y ~ . - nulls", source, prior_only=True, seed=1)
        with pytest.warns(mw.DataWarning, match="left out"):
            assert len(fit.simulate(source)) == 3


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ({"x": [1, 2], "y": [1]}, mw.Error, "`y` has 1 rows"),
        ({"y": np.zeros((3, 2))}, mw.Error, "one value for each row"),
        ("absent.csv", mw.Error, "cannot read absent.csv"),
        (np.zeros(3), TypeError, "not ndarray"),
    ],
)
def test_what_is_not_a_table(data, error, message):
    with pytest.raises(error, match=message):
        mw.fit("y ~ 1", data)


def seen(data):
    """The numbers that a model sees in the column x."""
    fit = mw.sample("m ~ normal(0, 1e6)\nx ~ normal(m, 1)", data, seed=1)
    return fit.to_arviz().observed_data["x"].values.tolist()


def every_source(table, folder):
    pq.write_table(table, folder / "d.parquet")
    frame = table.to_pandas()
    frame.to_csv(folder / "d.csv")
    backed = table.to_pandas(types_mapper=pd.ArrowDtype)
    return [table, table.to_pydict(), frame, backed, pl.from_arrow(table), *folder.iterdir()]


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_a_duration_is_seconds_from_every_source(unit, tmp_path):
    cells = [datetime.timedelta(seconds=90), datetime.timedelta(days=2)]
    table = pa.table({"x": pa.array(cells, pa.duration(unit))})
    book = openpyxl.Workbook()
    for cell in ["x", *cells]:
        book.active.append([cell])
    book.save(tmp_path / "d.xlsx")
    for source in every_source(table, tmp_path):
        assert seen(source) == [90, 172_800], source


def test_a_date_is_days_from_every_source(tmp_path):
    days = [0, 3, 4, 9, 60]
    dates = [datetime.date(1970, 1, 1) + datetime.timedelta(day) for day in days]
    y = [1.0, 2.0, 2.5, 3.0, 9.0]
    expected = mw.model_text("y ~ x", {"x": days, "y": y})
    for source in every_source(pa.table({"x": dates, "y": y}), tmp_path):
        assert mw.model_text("y ~ x", source) == expected, source


@pytest.mark.parametrize("ordered", [True, False])
def test_a_categorical_keeps_its_order_in_parquet_and_under_arrow(ordered, tmp_path):
    frame = pd.DataFrame({"g": pd.Categorical(["high", "mid", "low"], ORDER, ordered=ordered)})
    frame.to_parquet(tmp_path / "pandas.parquet", row_group_size=1)
    polars = pl.DataFrame({"g": pl.Series(["high", "mid", "low"], dtype=pl.Enum(ORDER))})
    polars.write_parquet(tmp_path / "polars.parquet", row_group_size=1)
    backed = pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype)
    for source in backed, {"g": backed["g"].array}, *tmp_path.iterdir():
        assert levels(source) == ORDER, source


def test_parquet_types_that_need_care(tmp_path):
    path = tmp_path / "d.parquet"
    for cells, expected in ([3, 1, 2], ["1", "2", "3"]), ([True, False], ["FALSE", "TRUE"]):
        pd.DataFrame({"g": pd.Categorical(cells), "h": [[1]] * len(cells)}).to_parquet(path)
        assert levels(path) == expected
    table = pa.table({"g": [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 1)]})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert levels(path) == ["1500-01-01", "9999-12-31"]


def test_float16_and_brotli(tmp_path):
    table = pa.table({"x": np.array([0.5, -2], np.float16)})
    pq.write_table(table, tmp_path / "d.parquet", compression="brotli")
    assert seen(tmp_path / "d.parquet") == [0.5, -2]


def test_a_folder_of_parts(tmp_path):
    for part in range(12):
        columns = {"x": [part if part < 11 else 11.5], "g": ["a" if part else None]}
        pq.write_table(pa.table(columns), tmp_path / f"part.{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert seen(tmp_path) == [*range(11), 11.5]
    with pytest.raises(mw.Error, match="row 1, column `g`"):
        levels(tmp_path)
    pq.write_table(pa.table({"x": ["a"], "g": ["a"]}), tmp_path / "part.12.parquet")
    with pytest.raises(mw.Error, match=r"part\.12\.parquet: its column `x` differs in type"):
        seen(tmp_path)


def test_a_partitioned_folder_has_its_keys_as_columns(tmp_path):
    frame = pd.DataFrame({"g": ["a b/c", "d", "d"], "x": [2023, 2023, 2024], "y": 1})
    frame.to_parquet(tmp_path, partition_cols=["g", "x"])
    assert (levels(tmp_path), seen(tmp_path)) == (["a b/c", "d"], [2023, 2023, 2024])


def test_stated_marks_hold_in_frames_and_for_new_rows():
    data = pd.DataFrame({"x": [1, 2, -99, 4, 5], "y": ["1.1", "2", "3", "refused", "5.2"]})
    fit = mw.fit(
        "y ~ x", data, missing=[-99, "refused"], drop_missing=True, prior_only=True, seed=1
    )
    assert "(3 rows)" in repr(fit)
    with pytest.warns(mw.DataWarning, match="no prediction: 1, from row 2"):
        assert fit.predict({"x": [1, -99]})["mean"].isna().tolist() == [False, True]


def test_further_tables_are_frames_or_arrays():
    model = "u[levels(A)] ~ multi_normal(0, A)\ny ~ normal(u[g], 1)"
    matrix = np.array([[1, 0.5], [0.5, 2]])
    labelled = pd.DataFrame(matrix, index=["a", "b"], columns=["a", "b"])[["b", "a"]]
    by_label = mw.sample(model, {"y": [1.0], "g": ["b"]}, data2={"A": labelled}, seed=1).summary()
    by_place = mw.sample(model, {"y": [1.0], "g": [2]}, data2={"A": matrix}, seed=1).summary()
    assert list(by_label.index) == ["u[a]", "u[b]"]
    assert list(by_label["mean"]) == list(by_place["mean"])
    with pytest.raises(mw.Error, match="two dimensions"):
        mw.sample(model, {"y": [1.0], "g": [2]}, data2={"A": matrix[0]})


def test_a_larger_matrix_predicts_a_new_level() -> None:
    model = "u[levels(A)] ~ correlated_normal(A, 1)\ny ~ normal(u[g], 1)"
    fit = mw.sample(model, {"y": [4.0], "g": [1]}, data2={"A": np.eye(1)}, seed=1)
    larger = fit.with_data2({"A": np.array([[1, 0.5], [0.5, 1]])})
    new = larger.summary().loc["u[2]"]
    assert abs(larger.predict({"g": [2]})["mean"][0] - 1) < 4 * new["mcse_mean"]


def test_slips_of_habit_get_an_answer_or_a_reason(tmp_path):
    data = pd.DataFrame({"x": [1.0, 2, 3, 4], "z": [0.0, 1, 0, 3], "y": [1.1, 2.3, 2.8, 4.4]})
    fit = mw.fit("y ~ x + z", data, prior="sigma ~ lognormal(0, 0.3)", seed=1)
    pd.testing.assert_frame_equal(
        fit.predict({"x": [1, 2], "z": 5}), fit.predict({"x": [1, 2], "z": [5, 5]})
    )
    assert list(fit.summary(["b", "sigma"]).index) == ["b[x]", "b[z]", "sigma"]
    with pytest.raises(TypeError, match="not Series"):
        fit.predict(data.iloc[0])
    with pytest.raises(TypeError, match="formula comes first"):
        mw.fit(data, "y ~ x")
    with pytest.raises(mw.Error, match="drop_missing=True"):
        mw.fit("y ~ x", data.assign(x=[1, 2, None, 4]))
