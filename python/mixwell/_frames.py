"""Results on their way out: pandas data frames, and ArviZ's tree of arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray


def _array(cells: _native.Cells) -> NDArray[Any]:
    import numpy as np

    if isinstance(cells, list):
        return np.array([label or None for label in cells], dtype=object)
    return np.frombuffer(cells[1], cells[0])


def to_frame(columns: _native.Columns, *, labelled: int = 0) -> pd.DataFrame:
    """A data frame, whose first `labelled` columns become its index."""
    import pandas as pd

    names = [name for name, _ in columns]
    arrays = [_array(cells) for _, cells in columns]
    index: pd.Index[Any] | None = None
    if labelled == 1:
        index = pd.Index(arrays[0], name=names[0])
    elif labelled:
        index = pd.MultiIndex.from_arrays(arrays[:labelled], names=names[:labelled])
    frame = pd.DataFrame(dict(enumerate(arrays[labelled:])), index=index)
    frame.columns = pd.Index(names[labelled:])
    return frame


def to_arviz(groups: list[_native.Group]) -> Any:
    """The groups in the container that the installed ArviZ works on."""
    try:
        import arviz
        import xarray as xr
    except ImportError as error:
        raise ImportError("to_arviz() needs ArviZ: pip install 'mixwell[arviz]'") from error

    def variables(arrays: list[_native.Labelled]) -> dict[str, Any]:
        return {
            name: ([own for own, _ in dims], _array(cells).reshape([size for _, size in dims]))
            for name, dims, cells in arrays
        }

    origin = {"inference_library": "mixwell", "inference_library_version": _native.VERSION}
    datasets = {
        name: xr.Dataset(variables(arrays), variables(coordinates), origin)
        for name, coordinates, arrays in groups
    }
    # ArviZ 1 needs Python 3.12, so earlier ones have ArviZ 0.
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**datasets)
    return xr.DataTree.from_dict(datasets)
