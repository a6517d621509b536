"""Names, literals and single tests as each database needs them."""

import datetime
import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from sqlglot import exp

from rtree._export.outline import Condition, Interval, n_codes
from rtree._export.words import MICROSECONDS
from rtree._input.schema import Feature

_EPOCH = datetime.datetime(1970, 1, 1)
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "on"], "true")
_TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "off"], "false")


class Dialect:
    """DuckDB. Like PostgreSQL, it has NaN, infinity and types for time."""

    true, false = "TRUE", "FALSE"
    # What can make two names the same to `identity`.
    blind_spot = "in case"
    # The function that names a column's type, where that may be boolean.
    type_of: str | None = "typeof"

    def __init__(self, name: str) -> None:
        self.name = name
        # A large tree asks for the same names and levels again and again.
        self.identifier = cache(self._identifier)
        self.text = cache(self._text)
        self._level_columns: dict[str, str] = {}

    def identity(self, name: str) -> str | bytes:
        """What the database knows a column by. It folds the case of ASCII letters only."""
        return name.encode().lower()

    def _identifier(self, name: str) -> str:
        return exp.to_identifier(_sendable(name), quoted=True).sql(self.name)

    def _text(self, text: str) -> str:
        return exp.Literal.string(_sendable(text)).sql(self.name)

    def number(self, number: float) -> str:
        """Exactly this double. A bare decimal would be compared in the column's own precision."""
        if not math.isfinite(number):
            return _cast_to_double(number)
        return repr(number) if "e" in repr(number) else f"{number!r}e0"

    def literal(self, value: Any) -> str:
        """A level or a class."""
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, bool):
            return self.true if value else self.false
        return self.number(value) if isinstance(value, float) else str(value)

    def fails(self, test: str) -> str:
        """True where `test` is false or NULL."""
        return f"({test}) IS NOT {self.true}"

    def is_missing(self, feature: Feature) -> str:
        """True where the core sees a missing value, and never NULL."""
        if feature.kind == "number":
            return self.fails(self.meets(feature, Interval(None, None, False)))
        if feature.kind in ("category", "ordered"):
            return self.fails(self._is_among(feature, [], excluded=True))
        return f"{self.identifier(feature.name)} IS NULL"

    def meets(self, feature: Feature, condition: Condition) -> str:
        """True where a value is present and meets a branch's condition; else false or NULL."""
        if not isinstance(condition, Interval):
            return self._is_among(feature, condition.codes, condition.excluded)
        is_low = condition.above is None
        cut = condition.up_to if is_low else condition.above
        threshold = cut.value if cut else math.inf
        if feature.kind == "ordered":
            codes = (c for c in range(n_codes(feature)) if (c <= threshold) == is_low)
            return self._is_among(feature, codes, excluded=False)
        column = self.identifier(feature.name)
        if feature.kind == "number":
            return self._compare(column, is_low, threshold)
        if math.isinf(threshold):
            return f"{column} IS NOT NULL" if is_low == (threshold > 0) else self.false
        try:
            left, right = self._times(feature, column, _first_time_above(feature, threshold))
        except OverflowError:
            raise ValueError(
                f"to_sql cannot write a threshold of {feature.name!r} outside the years 1 to 9999"
            ) from None
        return f"{left} {'<' if is_low else '>='} {right}"

    def _compare(self, column: str, is_low: bool, threshold: float) -> str:
        sign = "<=" if is_low else ">"
        test = f"{column} {sign} {self.number(threshold)}"
        if 2**53 <= abs(threshold) < 2**64:
            # Compared with a double, an integer this large is rounded, perhaps onto the threshold.
            test = f"({test} {'AND' if is_low else 'OR'} {column} {sign} {int(threshold)})"
        return test if is_low else test + self._and_not_nan(column)

    def _and_not_nan(self, column: str) -> str:
        # NaN equals itself here, and is greater than every number.
        return f" AND {column} <> {self.number(math.nan)}"

    def _is_among(self, feature: Feature, codes: Iterable[int], excluded: bool) -> str:
        chosen, levels = set(codes), feature.levels
        column = self._level_column(feature)
        has_pool = bool(feature.pooled) and (len(levels) in chosen) != excluded
        # The pool takes every level that is not listed, so it is spelled by what it leaves out.
        if excluded != has_pool:
            chosen = set(range(len(levels))) - chosen
        listed = ", ".join(self.literal(levels[c]) for c in sorted(chosen - {len(levels)}))
        if not has_pool:
            return f"{column} IN ({listed})" if listed else self.false
        test = f"{column} NOT IN ({listed})" if listed else f"{column} IS NOT NULL"
        is_numeric = isinstance(feature.pooled[0], int | float)
        return test + (self._and_not_nan(column) if is_numeric else "")

    def _level_column(self, feature: Feature) -> str:
        """The column as it is compared with levels."""
        if feature.name not in self._level_columns:
            column = self.identifier(feature.name)
            is_text = {isinstance(level, str) for level in feature.levels + feature.pooled}
            if len(is_text) > 1:
                raise ValueError(
                    f"the levels of {feature.name!r} mix text and numbers, which no SQL column "
                    "does; make them all text and fit again"
                )
            if True in is_text:
                column = self._as_text(column, feature.levels + feature.pooled)
            self._level_columns[feature.name] = column
        return self._level_columns[feature.name]

    def _as_text(self, column: str, levels: Sequence[Any]) -> str:
        # An enum refuses to be compared with a level that it does not declare.
        text = f"CAST({column} AS TEXT)"
        spellings = {_TRUTHS.get(level.lower()): level for level in levels}
        if self.type_of is None or None in spellings or len(spellings) < len(levels):
            return text
        # DuckDB reads a file's "yes" and "no" as booleans, and PostgreSQL copies them into one.
        cases = " ".join(f"WHEN '{truth}' THEN {self.text(s)}" for truth, s in spellings.items())
        is_boolean = f"LOWER(CAST({self.type_of}({column}) AS TEXT)) = 'boolean'"
        return f"CASE WHEN {is_boolean} THEN CASE {text} {cases} END ELSE {text} END"

    def _times(self, feature: Feature, column: str, micros: int) -> tuple[str, str]:
        """The column and a time, as two sides of a comparison."""
        if feature.kind == "duration":
            seconds, fraction = divmod(abs(micros), 1_000_000)
            hours, seconds = divmod(seconds, 3600)
            clock = f"{hours}:{seconds // 60:02}:{seconds % 60:02}.{fraction:06}"
            return column, f"CAST('{'-' * (micros < 0)}{clock}' AS INTERVAL)"
        if feature.time_zone is not None:
            return column, f"CAST('{_iso(feature, micros)}+00' AS TIMESTAMPTZ)"
        sql_type = {"datetime": "TIMESTAMP", "date": "DATE", "time": "TIME"}[feature.kind]
        return column, f"CAST('{_iso(feature, micros)}' AS {sql_type})"


class PostgreSQL(Dialect):
    """PostgreSQL cuts long names short, and reads even `1e0` as a decimal."""

    blind_spot = "after its first 63 bytes"
    type_of = "pg_typeof"

    def identity(self, name: str) -> str:
        return name.encode()[:63].decode(errors="ignore")

    def number(self, number: float) -> str:
        return _cast_to_double(number)


class SQLite(Dialect):
    """SQLite stores NaN as NULL, and times as ISO 8601 text."""

    # In a table that has a column of that name, TRUE or FALSE would mean the column.
    true, false = "1", "0"
    type_of = None

    def _identifier(self, name: str) -> str:
        # A name in double quotes that is not a column would pass for a string, in silence.
        return exp.to_identifier(_sendable(name), quoted=True).sql("mysql")

    def number(self, number: float) -> str:
        if math.isinf(number):
            return "9e999" if number > 0 else "-9e999"
        # SQLite's parser can miss the last bit of the shortest digits, and of any tiny number.
        if 0 < abs(number) < 1e-250:
            return f"({self.number(number * 2.0**300)} * {self.number(2.0**-300)})"
        text = f"{number:.19g}"
        return text if "." in text or "e" in text else text + ".0"

    def literal(self, value: Any) -> str:
        if isinstance(value, int | np.integer) and not -(2**63) <= int(value) < 2**63:
            raise ValueError(f"SQLite would round the integer {value}; fit on it as text instead")
        return super().literal(value)

    def _and_not_nan(self, column: str) -> str:
        return ""

    def _times(self, feature: Feature, column: str, micros: int) -> tuple[str, str]:
        if feature.kind == "duration":
            raise ValueError(
                f"SQLite has no type for the durations in {feature.name!r}; fit on numbers instead"
            )
        bound = _iso(feature, micros)
        if feature.kind != "date":
            # Without its trailing zeros, a time sorts at or before every spelling of itself.
            date, space, clock = bound.rpartition(" ")
            bound = (date + space + clock.rstrip("0:.")).rstrip()
        if feature.time_zone is None:
            return f"REPLACE({column}, 'T', ' ')", self.text(bound)
        # DATETIME moves a time to UTC but rounds it, so the fraction goes around it.
        tail = f"SUBSTR({column}, 20)"
        offset = f"LTRIM({tail}, '.0123456789')"
        seconds = f"DATETIME(SUBSTR({column}, 1, 19) || {offset})"
        return f"{seconds} || REPLACE({tail}, {offset}, '')", self.text(bound)


def dialect_named(name: str) -> Dialect:
    if name == "sqlite":
        return SQLite(name)
    if name in ("postgres", "postgresql"):
        return PostgreSQL("postgres")
    if name == "duckdb":
        return Dialect(name)
    raise ValueError(f"dialect must be 'duckdb', 'postgres' or 'sqlite', but got {name!r}")


def _cast_to_double(number: float) -> str:
    text = repr(number).replace("inf", "Infinity").replace("nan", "NaN")
    return f"CAST('{text}' AS DOUBLE PRECISION)"


def _sendable(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"to_sql cannot write {text!r}: SQL text cannot hold a NUL character")
    return text


def _first_time_above(feature: Feature, threshold: float) -> int:
    """The first microsecond, or for a date the first midnight, whose code is above `threshold`."""
    micros = math.floor(threshold) + 1
    step = MICROSECONDS["D"] if feature.kind == "date" else 1
    return -(-micros // step) * step


def _iso(feature: Feature, micros: int) -> str:
    date, clock = (_EPOCH + datetime.timedelta(microseconds=micros)).isoformat().split("T")
    return {"date": date, "time": clock}.get(feature.kind, f"{date} {clock}")
