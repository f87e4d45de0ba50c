"""Data on its way in: a path, a data frame, an Arrow stream or a dict of arrays.

NumPy and pandas are imported on first use, which the command never makes.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sized
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ._native import Column, Error, Reader, Table

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from ._native import Destination


class ArrowStream(Protocol):
    """A table that offers the Arrow C stream interface, as those of Polars and PyArrow do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


PathLike: TypeAlias = "str | os.PathLike[str]"
Data: TypeAlias = "PathLike | pd.DataFrame | ArrowStream | Mapping[str, Any]"
Companions: TypeAlias = "Mapping[str, Data | NDArray[Any]]"
Marks: TypeAlias = "str | float | Iterable[str | float]"

_EXACT_INTEGERS = 2**53
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def paths_among(*sources: object) -> list[str]:
    """The sources that are files, which no output may then replace."""
    return [
        os.path.abspath(os.path.expanduser(path))
        for path in sources
        if isinstance(path, str | os.PathLike)
    ]


def destination(path: PathLike, force: bool, inputs: list[str]) -> Destination:
    return os.path.expanduser(path), force, inputs


def index_of(data: object) -> pd.Index[Any] | None:
    """The index of a pandas data frame."""
    pandas = sys.modules.get("pandas")
    return data.index if pandas is not None and isinstance(data, pandas.DataFrame) else None


def reader_for(texts: list[str], missing: Marks | None, encoding: str | None) -> Reader:
    """A reader of the columns that a formula or a model may use."""
    if missing is not None and (isinstance(missing, str) or not isinstance(missing, Iterable)):
        missing = [missing]
    return Reader(texts, None if missing is None else [str(mark) for mark in missing], encoding)


def to_table(data: Any, reader: Reader) -> Table:
    if isinstance(data, str | os.PathLike):
        return reader.read(os.path.expanduser(data))
    # pandas offers Arrow only if PyArrow is installed, and its own arrays are quicker to take.
    if isinstance(data, Mapping):
        data = _with_scalars_repeated(data)
    if isinstance(data, Mapping) or index_of(data) is not None:
        return reader.table([_column(str(name), cells, reader) for name, cells in data.items()])
    polars = sys.modules.get("polars")
    if polars is not None and isinstance(data, polars.DataFrame):
        return reader.table([_polars_column(cells, reader) for cells in data.get_columns()])
    # A series offers a stream too, which is no table's.
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "to_frame"):
        return reader.table(reader.arrow(data.__arrow_c_stream__()))
    raise TypeError(
        "data must be a path, a pandas, Polars or Arrow table, or a dict of arrays, "
        f"not {type(data).__name__}"
    )


def _with_scalars_repeated(columns: Mapping[str, Any]) -> Mapping[str, Any]:
    """As in a data frame, a single value stands for every row."""
    import numpy as np

    single = {name for name, cells in columns.items() if np.isscalar(cells)}
    sized = (cells for name, cells in columns.items() if name not in single)
    rows = next((len(cells) for cells in sized if isinstance(cells, Sized)), 1)
    return {name: [cells] * rows if name in single else cells for name, cells in columns.items()}


def to_companion(data: Any, reader: Reader) -> Table:
    """A further table. It may be a matrix: a 2-D array, or a frame whose index has its labels."""
    import numpy as np
    import pandas as pd

    if hasattr(data, "toarray"):
        data = data.toarray()
    if isinstance(data, np.ndarray | list):
        matrix = np.asanyarray(data)
        if matrix.ndim != 2:
            raise Error(f"an array in data2 must have two dimensions, not shape {matrix.shape}")
        # The rows of an `np.matrix` have two dimensions too.
        turned = np.asarray(matrix).T if isinstance(matrix, np.matrix) else matrix.T
        data = {f"V{number}": cells for number, cells in enumerate(turned, 1)}
    elif isinstance(data, pd.DataFrame):
        is_labelled = len(data) == len(data.columns) and not isinstance(data.index, pd.MultiIndex)
        named = {_label(name): cells for name, cells in data.items()}
        if len(named) == len(data.columns):
            data = {"rownames": data.index, **named} if is_labelled else named
    return to_table(data, reader)


def _polars_column(cells: Any, reader: Reader) -> Column:
    """Polars has types that Arrow's interface refuses, and one would spoil a whole stream."""
    if not reader.wants(cells.name):
        return Column.unread(cells.name, len(cells))
    if cells.null_count() == len(cells):
        return _column(cells.name, [None] * len(cells), reader)
    try:
        return reader.arrow(cells.to_frame().__arrow_c_stream__())[0]
    except (Error, IndexError):
        return _column(cells.name, cells.to_list(), reader)


def _column(name: str, cells: Any, reader: Reader) -> Column:
    import numpy as np
    import pandas as pd

    if isinstance(cells, Sized) and not reader.wants(name):
        return Column.unread(name, len(cells))
    if isinstance(cells, np.ma.MaskedArray):
        cells = cells.tolist()
    if not isinstance(cells, list) and np.ndim(cells) != 1:
        raise Error(
            f"column `{name}` must have one value for each row, not shape {np.shape(cells)}"
        )
    if not isinstance(cells, pd.Series | np.ndarray):
        # Unlike NumPy, pandas keeps None, and does not turn the numbers beside a word into text.
        is_array = isinstance(cells, pd.api.extensions.ExtensionArray | pd.Index)
        cells = pd.Series(cells) if is_array else pd.Series(list(cells), dtype=object)
    dtype = cells.dtype
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow as pa

        return reader.arrow(pa.table({name: cells.array}).__arrow_c_stream__())[0]
    if isinstance(dtype, pd.CategoricalDtype):
        # Categories in sorted order are pandas' default, which is no statement of an order.
        stated = dtype.ordered or not dtype.categories.is_monotonic_increasing
        labels = [_label(value) for value in dtype.categories]
        return _coded(name, labels, cells.array.codes, "ordered" if stated else "categories")
    if dtype.kind == "M":
        return _times(name, cells)
    if dtype.kind == "m":
        return _numbers(name, np.asarray(cells) / np.timedelta64(1, "s"))
    if dtype.kind in "iuf":
        masked = not isinstance(dtype, np.dtype)
        values = cells.to_numpy(float, na_value=np.nan) if masked else np.asarray(cells, float)
        if dtype.kind == "f" or not (np.abs(values) >= _EXACT_INTEGERS).any():
            return _numbers(name, values)
    return _by_distinct_values(name, cells, reader)


def _by_distinct_values(name: str, cells: Any, reader: Reader) -> Column:
    import numpy as np
    import pandas as pd

    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:
        return Column.unusable(name, len(cells))
    held = pd.api.types.infer_dtype(distinct)
    if held in ("floating", "decimal", "mixed-integer-float", "empty"):
        return _numbers(name, np.append(np.asarray(distinct, float), np.nan)[codes])
    if held in ("timedelta", "timedelta64"):
        return _numbers(name, np.append(pd.to_timedelta(distinct).total_seconds(), np.nan)[codes])
    if held != "integer":
        try:
            texts = distinct.tolist() if held == "string" else [_label(each) for each in distinct]
        except UnicodeDecodeError:
            return Column.unusable(name, len(cells))
        return reader.strings(name, texts, codes.astype("=i4").tobytes())
    integers = [int(value) for value in distinct]
    if max(map(abs, integers), default=0) < _EXACT_INTEGERS:
        return _numbers(name, np.array([*integers, np.nan])[codes])
    order = sorted(range(len(integers)), key=integers.__getitem__)
    ranks = np.append(np.argsort(order), -1)
    return _coded(name, [str(integers[place]) for place in order], ranks[codes], "numbers")


def _label(value: object) -> str:
    """A value spelt as the reader of files would spell it, so that new data matches old."""
    import numpy as np
    import pandas as pd

    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, datetime | np.datetime64):
        time = pd.Timestamp(value)
        text = str(time.tz_convert(None) if time.tz else time)
        return text.rstrip("0") if "." in text else text.removesuffix(" 00:00:00")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _numbers(name: str, values: NDArray[Any]) -> Column:
    return Column.numbers(name, values.astype("=f8", copy=False).tobytes())


def _times(name: str, cells: Any) -> Column:
    import pandas as pd

    index = pd.DatetimeIndex(cells)
    times = (index.tz_convert(None) if index.tz else index).to_numpy()
    return Column.times(name, times.tobytes(), _TICKS_A_SECOND[index.unit])


def _coded(name: str, labels: list[str], codes: NDArray[Any], sort: str) -> Column:
    return Column.coded(name, labels, codes.astype("=i4").tobytes(), sort)
