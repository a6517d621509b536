"""Reads one column of a pandas, polars or pyarrow frame."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_polars, get_pyarrow, is_pandas_like_series

from .arrays import read_array
from .columns import Coded, Column, Numbers
from .objects import read_booleans, read_levels, read_numpy_times, read_objects

# Below this, a list of the values costs less than a library's own encoding.
_FEW_ROWS = 512


def read_series(native: Any, what: str) -> Column:
    """The column, sharing the series's memory if it holds plain numbers."""
    if is_pandas_like_series(native):
        dtype = native.dtype
        # Not through narwhals, which takes an object column for text if it starts with text.
        if isinstance(dtype, np.dtype):
            return read_array(native.to_numpy(), what)
        if dtype.name.startswith("period"):
            return read_array(native.dt.start_time.to_numpy(), what)
    return read_typed_series(nw.from_native(native, series_only=True), what)


def read_typed_series(series: nw.Series[Any], what: str) -> Column:
    """Like `read_series`, for a series whose dtype says what it holds."""
    dtype = series.dtype
    if isinstance(dtype, nw.Float64 | nw.Float32):
        return Numbers(series.to_numpy())
    if isinstance(dtype, nw.String) and len(series) < _FEW_ROWS:
        return read_objects(series.to_list(), what)
    if isinstance(dtype, nw.String | nw.Categorical | nw.Enum):
        return _read_categories(series)
    is_boolean = isinstance(dtype, nw.Boolean)
    if is_boolean or (dtype.is_integer() and not isinstance(dtype, nw.Int128 | nw.UInt128)):
        missing = None
        if series.null_count():
            # Converted with its nulls, the series would be rounded to floats.
            missing = series.is_null().to_numpy()
            series = series.fill_null(False if is_boolean else 0)
        return (read_booleans if is_boolean else Numbers)(series.to_numpy(), missing)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
        in_utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return read_numpy_times(in_utc.to_numpy(), what, dtype.time_zone)
    if isinstance(dtype, nw.Datetime | nw.Date | nw.Duration):
        return read_array(series.to_numpy(), what)
    return read_objects(series.to_list(), what)


def _read_categories(series: nw.Series[Any]) -> Coded:
    """narwhals has no call that gives codes, so this uses each library's own."""
    native, dtype = series.to_native(), series.dtype
    if series.implementation.is_polars():
        # The categories of a polars Categorical are shared among columns, and so declare nothing.
        is_enum = dtype == nw.Enum
        if not is_enum:
            native = native.cast(get_polars().Enum(native.unique().drop_nulls().cast(str)))
        codes = native.to_physical().cast(int).fill_null(-1).to_numpy()
        return Coded(codes, native.dtype.categories.to_list(), is_enum, is_enum)
    if series.implementation.is_pandas_like():
        if dtype == nw.String:
            codes, distinct = native.array.factorize()
            return read_levels(codes, np.asarray(distinct).tolist())
        if native.dtype.name == "category":
            codes, levels = native.array.codes, native.dtype.categories.tolist()
            return read_levels(codes, levels, is_declared=True, is_ordered=native.dtype.ordered)
        native = get_pyarrow().chunked_array(series.to_arrow())
    encoded = native.dictionary_encode().combine_chunks()
    return read_levels(
        encoded.indices.cast("int64").fill_null(-1).to_numpy(),
        encoded.dictionary.to_pylist(),
        is_declared=dtype != nw.String,
        is_ordered=encoded.type.ordered,
    )
