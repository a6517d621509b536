"""Parameters, labels and other Python values as JSON, and back.

None, booleans, integers, finite floats, strings and lists are themselves. Anything else is an
object with one key, which names its type. Reading builds only the types listed here.
"""

import inspect
import math
import re
import reprlib
from decimal import Decimal
from typing import Any

import numpy as np
from sklearn import model_selection

from rtree._table import Table
from rtree.pruning import PRUNERS

_SPLITTERS = [
    "GroupKFold",
    "GroupShuffleSplit",
    "KFold",
    "LeaveOneGroupOut",
    "LeaveOneOut",
    "LeavePGroupsOut",
    "LeavePOut",
    "PredefinedSplit",
    "RepeatedKFold",
    "RepeatedStratifiedKFold",
    "ShuffleSplit",
    "StratifiedGroupKFold",
    "StratifiedKFold",
    "StratifiedShuffleSplit",
    "TimeSeriesSplit",
]

# Classes that their constructor's arguments describe in full.
_CONFIGURABLE: dict[str, type] = {
    cls.__name__: cls
    for cls in [*PRUNERS.values(), *(getattr(model_selection, name) for name in _SPLITTERS)]
}
_DECIMAL = re.compile(r"-?\d+(\.\d+)?(E[-+]\d{1,3})?")
_DTYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248]|U[1-9]\d{0,7}|O)")


class Writer:
    """Turns values into JSON. It refuses one that JSON cannot hold, unless there is a list of
    `objects` for pickle to carry: then that value joins the list, and so do arrays."""

    def __init__(self, objects: list[Any] | None = None) -> None:
        self.objects = objects

    def write(self, value: Any, name: str) -> Any:
        """`name` says what the value is, in an error."""
        # Exact types only: a subclass would come back as its base.
        cls = type(value)
        if value is None or cls in (bool, int, str):
            return value
        if cls is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if cls is Decimal and _DECIMAL.fullmatch(str(value)):
            return {"decimal": str(value)}
        if cls in (list, tuple):
            items = [self.write(item, name) for item in value]
            return items if cls is list else {"tuple": items}
        if cls is dict:
            return {"dict": [self.write(list(pair), name) for pair in value.items()]}
        if cls is Table:
            return {"table": self.write_fields(value, f"{name}: ")}
        if _CONFIGURABLE.get(cls.__name__) is cls:
            return {cls.__name__: self.write_fields(_arguments(value), f"{name}__")}
        if self.objects is not None:
            self.objects.append(value)
            return {"pickled": len(self.objects) - 1}
        return self._write_unpickled(value, name)

    def write_fields(self, fields: dict[str, Any], prefix: str) -> dict[str, Any]:
        return {key: self.write(value, prefix + key) for key, value in fields.items()}

    def _write_unpickled(self, value: Any, name: str) -> Any:
        cls = type(value)
        if cls is np.ndarray or isinstance(value, np.generic):
            array = np.asarray(value)
            if _DTYPE.fullmatch(array.dtype.str):
                data = self.write(array.ravel().tolist(), name)
                fields = {"dtype": array.dtype.str, "shape": array.shape, "data": data}
                return {"array" if cls is np.ndarray else "scalar": fields}
        if cls is np.random.RandomState and value.get_state(False)["bit_generator"] == "MT19937":
            return {"RandomState": self.write(list(value.get_state()[1:]), name)}
        raise TypeError(
            f"cannot save {name}: the format does not hold {reprlib.repr(value)}, of type "
            f"{cls.__name__}. Replace it with a plain value, or pickle the model"
        )


def _arguments(instance: Any) -> dict[str, Any]:
    # Repeated splitters keep some of their arguments in `cvargs`.
    held = getattr(instance, "cvargs", {}) | vars(instance)
    return {name: held[name] for name in inspect.signature(type(instance)).parameters}


class Reader:
    """The inverse of `Writer`, for JSON of `length` characters that may be damaged."""

    def __init__(self, length: int, objects: list[Any] | None = None) -> None:
        self.objects = objects or []
        # A string dtype pads every cell, so a few characters could ask for any amount of memory.
        self.spare_bytes = 2**28 + 16 * length

    def read(self, saved: Any) -> Any:
        if isinstance(saved, list):
            return [self.read(item) for item in saved]
        if not isinstance(saved, dict):
            return saved
        match list(saved.items()):
            case [("float", "nan" | "inf" | "-inf" as text)]:
                return float(text)
            case [("decimal", str(text))] if _DECIMAL.fullmatch(text):
                return Decimal(text)
            case [("tuple", list(items))]:
                return tuple(self.read(items))
            case [("dict", list(pairs))]:
                return dict(self.read(pairs))
            case [("table", dict(columns))]:
                return self._table(self.read_fields(columns))
            case [("array", array)]:
                return self._array(array)
            case [("scalar", {"shape": []} as array)]:
                return self._array(array)[()]
            case [("RandomState", [keys, int(position), int(has_gauss), float(gauss)])]:
                # NumPy indexes its keys by the position without checking it.
                if 0 <= position <= 624:
                    state = np.random.RandomState(0)
                    state.set_state(
                        ("MT19937", self._array(keys["array"]), position, has_gauss, gauss)
                    )
                    return state
            case [("pickled", int(index))] if 0 <= index < len(self.objects):
                return self.objects[index]
            case [(name, dict(arguments))] if name in _CONFIGURABLE:
                return _CONFIGURABLE[name](**self.read_fields(arguments))
        raise ValueError(f"{reprlib.repr(saved)} is not a value that the format holds")

    def read_fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {key: self.read(value) for key, value in fields.items()}

    @staticmethod
    def _table(columns: dict[str, Any]) -> Table:
        if not all(isinstance(column, np.ndarray) for column in columns.values()):
            raise ValueError("a table's columns must be arrays")
        return Table(columns)

    def _array(self, saved: Any) -> Any:
        match saved:
            case {"dtype": str(code), "shape": list(shape), "data": list(data)} if _DTYPE.fullmatch(
                code
            ):
                dtype, cells = np.dtype(code), self.read(data)
            case _:
                raise ValueError(f"{reprlib.repr(saved)} is not an array that the format holds")
        self.spare_bytes -= dtype.itemsize * len(cells)
        if self.spare_bytes < 0:
            raise ValueError(f"an array of dtype {code} is oversized for the file that holds it")
        with np.errstate(over="ignore"):
            array = np.fromiter(cells, dtype, len(cells))
        # NumPy would cut a string, round a number or parse text in silence.
        if dtype.kind != "O" and any(
            type(got) is not type(cell) or (got != cell and cell == cell)
            for got, cell in zip(array.tolist(), cells, strict=True)
        ):
            raise ValueError(f"an array holds values that are not of its dtype, {code}")
        return array.reshape(shape)
