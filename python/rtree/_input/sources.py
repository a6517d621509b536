"""Opens a table of any supported library, so that its columns can be read one at a time."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_pyarrow, is_into_series, is_pandas_like_dataframe
from numpy.typing import NDArray
from scipy.sparse import issparse

from .arrays import as_array, read_array
from .columns import Column
from .messages import some
from .series import read_series, read_typed_series

# Below this, copying a column costs less than asking pandas for it.
_FEW_ROWS = 4096


@dataclass(slots=True)
class Source:
    """A table that has not been read yet."""

    n_rows: int
    n_columns: int
    # Takes a column's position, and what to call it in an error. A sparse matrix has no columns.
    read: Callable[[int, str], Column]
    # The whole table, if it is a sparse matrix or an array of numbers or booleans.
    matrix: Any = None
    labels: list[str] | None = None
    # Whether the labels are more than the 0, 1, 2, ... that pandas gives by default.
    has_names: bool = False


def open_features(X: Any) -> Source:
    """A table of rows by features."""
    if type(X) is not np.ndarray:
        if issparse(X):
            _check_is_table(X)
            return Source(X.shape[0], X.shape[1], _refuse_sparse_column, X)
        if (frame := _open_frame(X, "X")) is not None:
            return frame
        if is_into_series(X):
            raise ValueError(
                "Expected a 2D table of rows by features, but X is a series. Reshape your data: "
                "df[['name']] is one feature, and df[i : i + 1] is one row."
            )
        if isinstance(X, Mapping):
            raise TypeError("X is a dict; make a data frame of it")
        X = as_array(X, "X")
    _check_is_table(X)
    return _open_array(X)


def open_vectors(data: Any, what: str) -> Source:
    """One value for each row, or a table of several."""
    if type(data) is not np.ndarray:
        if issparse(data):
            raise TypeError(f"{what} is sparse, but dense data is required; use .toarray()")
        if isinstance(data, str):
            raise TypeError(
                f"{what} must have a value for each row, but is {some([data])}; pass the column "
                "itself, not its name"
            )
        data = _with_container(data)
        if is_into_series(data):
            name = getattr(data, "name", None)
            labels = [name] if isinstance(name, str) and name else None
            return Source(
                len(data), 1, lambda _, what: read_series(data, what), None, labels, bool(labels)
            )
        if (frame := _open_frame(data, what)) is not None:
            return frame
    array = as_array(data, what)
    if array.ndim not in (1, 2):
        found = f"has the shape {array.shape}" if array.ndim else f"is {some([data])}"
        raise (ValueError if array.ndim else TypeError)(
            f"{what} must have at least 1 dimension and at most 2, but {found}"
        )
    return _open_array(array if array.ndim == 2 else array[:, np.newaxis])


def refuse_duplicates(labels: list[str]) -> None:
    """Refuses a name that would stand for two columns."""
    if len(set(labels)) < len(labels):
        repeated = [label for label, count in Counter(labels).items() if count > 1]
        raise ValueError(f"X has duplicate columns named {some(repeated)}; rename or drop them")


def _with_container(data: Any) -> Any:
    """A bare array or batch as a series or table. NumPy would lose its levels and its nulls."""
    pandas, pyarrow = get_pandas(), get_pyarrow()
    if pandas and isinstance(data, pandas.Index | pandas.api.extensions.ExtensionArray):
        return pandas.Series(data)
    if pyarrow and isinstance(data, pyarrow.Array):
        return pyarrow.chunked_array([data])
    if pyarrow and isinstance(data, pyarrow.RecordBatch):
        return pyarrow.Table.from_batches([data])
    return data


def _open_array(array: NDArray[Any]) -> Source:
    is_plain = array.dtype.kind in "fiub" and type(array) is np.ndarray
    n_rows, n_columns = array.shape
    return Source(
        n_rows,
        n_columns,
        lambda i, what: read_array(array[:, i], what),
        array if is_plain else None,
    )


def _open_frame(data: Any, what: str) -> Source | None:
    if isinstance(data, list | tuple | np.ndarray):
        return None
    if is_pandas_like_dataframe(data):
        return _open_pandas(data)
    frame = nw.from_native(_with_container(data), pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{what} is a lazy frame; collect or compute it first")
    if not isinstance(frame, nw.DataFrame):
        return None
    labels = frame.columns

    def read(i: int, what: str) -> Column:
        return read_typed_series(frame.get_column(labels[i]), what)

    return Source(len(frame), len(labels), read, None, labels, has_names=True)


def _open_pandas(frame: Any) -> Source:
    """Unlike other frames, these may have labels that repeat or are not text."""
    if _is_cheap_as_array(frame):
        source = _open_array(frame.to_numpy())
    else:
        n_rows, n_columns = frame.shape
        source = Source(n_rows, n_columns, lambda i, what: read_series(frame.iloc[:, i], what))
    labels = frame.columns.tolist()
    source.labels, source.has_names = list(map(str, labels)), labels != list(range(len(labels)))
    return source


def _is_cheap_as_array(frame: Any) -> bool:
    """Whether a pandas frame has one NumPy dtype, and is short or is a view of one array."""
    dtypes = set(frame.dtypes.tolist())
    if len(dtypes) != 1 or not isinstance(dtypes.pop(), np.dtype):
        return False
    if len(frame) < _FEW_ROWS:
        return True
    row = frame.iloc[:1]
    return np.may_share_memory(row.to_numpy(), row.iloc[:, 0].to_numpy())


def _check_is_table(X: Any) -> None:
    if X.ndim == 0:
        raise TypeError(
            f"X must be an array, a list of rows, a sparse matrix or a data frame, but is "
            f"{some([X.item()])}"
        )
    if X.ndim == 1 and (X.dtype.names or (X.dtype == object and X.size and type(X[0]) is dict)):
        raise TypeError("X is a sequence of records; make a data frame of it")
    if X.ndim != 2:
        raise ValueError(
            f"Expected a 2D array of rows by features, but X has the shape {X.shape}. Reshape your "
            "data: X.reshape(-1, 1) is one feature, and X.reshape(1, -1) is one row."
        )


def _refuse_sparse_column(position: int, what: str) -> Column:
    raise TypeError(
        "a sparse X can hold only numbers, but some features are categories, dates or times; "
        "pass a dense array or a data frame"
    )
