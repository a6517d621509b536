"""The type of every result that is a table."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Table", "printable"]

_ROWS_AT_EACH_END = 30
_DIGITS = 6


class Table(dict[str, NDArray[Any]]):
    """Columns of one length, by name.

    It is a `dict` of read-only arrays, so `pandas.DataFrame(table)`, `polars.DataFrame(table)`
    and `pyarrow.table(table)` all work. `print(table)` shows every row; a prompt or a notebook
    shows the two ends of a long table.
    """

    def __init__(self, columns: Mapping[str, ArrayLike]) -> None:
        super().__init__({name: np.array(column) for name, column in columns.items()})
        shapes = {name: column.shape for name, column in self.items()}
        if len(set(shapes.values())) != 1 or any(len(shape) != 1 for shape in shapes.values()):
            raise ValueError(f"a table needs 1-D columns of one length, but got {shapes}")
        for column in self.values():
            column.flags.writeable = False

    @property
    def n_rows(self) -> int:
        """The length of each column."""
        return len(next(iter(self.values())))

    def __str__(self) -> str:
        return self._text(shorten=False)

    def __repr__(self) -> str:
        return self._text(shorten=True)

    def _repr_html_(self) -> str:
        def row(tag: str, cells: tuple[str, ...]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        names, *rows = zip(*self._cells(shorten=True), strict=True)
        body = "".join(row("td", cells) for cells in rows)
        # The classes stop notebooks from reading dollar signs as mathematics.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead>{row('th', names)}</thead><tbody>{body}</tbody></table>"
        )

    def _text(self, shorten: bool) -> str:
        padded = []
        for column, cells in zip(self.values(), self._cells(shorten), strict=True):
            width = max(map(len, cells))
            pad = str.rjust if column.dtype.kind in "iuf" else str.ljust
            padded.append([pad(cell, width) for cell in cells])
        return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))

    def _cells(self, shorten: bool) -> list[list[str]]:
        """Each column as text, under its name."""
        columns = []
        for name, column in self.items():
            if shorten and len(column) > 2 * _ROWS_AT_EACH_END + 1:
                values = [*column[:_ROWS_AT_EACH_END], "...", *column[-_ROWS_AT_EACH_END:]]
            else:
                values = list(column)
            digits = _digits(column)
            columns.append([_show(value, digits) for value in [name, *values]])
        return columns


def _digits(column: NDArray[Any]) -> int:
    """Enough significant digits to show how numbers differ whose first digits are the same."""
    finite = column[np.isfinite(column)] if column.dtype.kind == "f" else np.zeros(0)
    if not (largest := np.abs(finite).max(initial=0)):
        return _DIGITS
    spread = float(np.ptp(finite / largest))
    # Less than this is rounding.
    return max(_DIGITS, 3 - int(np.log10(spread))) if spread > 1e-12 else _DIGITS


def _show(value: object, digits: int) -> str:
    if not isinstance(value, float | np.floating):
        return printable(str(value))
    value = float(value)
    # An exponent would be no shorter than the whole digits that it hides.
    n_whole = len(f"{abs(value):.0f}") if abs(value) < 1e15 else 0
    return f"{value:.{max(digits, n_whole)}g}"


def printable(text: str) -> str:
    """The text with line breaks and control codes spelled out, so that they do not act."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
