"""Notices text that was not meant as categories, and levels that are spelled in two ways."""

import re
from collections.abc import Iterable

from .messages import some, warn
from .schema import Level

_MISSING_MARKS = re.compile(
    r"[-\u2013\u2014?.*]*|#?n[./]?[ad]\.?|nan|null|none|nil|missing|unknown|<na>|#\w+[/0!?]+|\\n"
)
_DIGITS = r"(\d{1,3}([ ,.'\u00a0\u202f]\d{2,3})+|\d+)"
_NUMBER = re.compile(
    rf"[-+\u2212(]?[$€£¥]? ?-?(({_DIGITS}([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf) ?[%$€£)]?"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    rf"|\d\d?[- ]?{_MONTH}[- ]?(\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}"
)
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(:?\d\d)?)?"
_DATE = re.compile(rf"({_DAY})([t ]{_CLOCK})?|{_CLOCK}")
_DIGIT = re.compile(r"\d")

_LEVELS_EXAMINED = 500
_LONGEST_NUMBER_OR_DATE = 40
# So few whole numbers are as likely to be codes, and lose nothing as categories.
_FEW_CODES = 20


def check_is_categorical(levels: list[str], what: str) -> None:
    """Refuses a text column whose sorted levels are numbers or dates, but for a few strays."""
    step = -(-len(levels) // _LEVELS_EXAMINED) or 1
    if not _DIGIT.search("".join(levels[::step])):
        return
    examined = [level for level in levels[::step] if not _is_missing_mark(level)]
    as_categories = "if they are categories, name the column in categorical_features"
    if dates := _nearly_all(_DATE, examined):
        raise ValueError(
            f"{what} holds dates or times as text, such as {some(dates[:3])}; parse them (with "
            f"pandas.to_datetime or polars's str.to_datetime) or, {as_categories}"
        )
    if numbers := _nearly_all(_NUMBER, examined):
        found = f"{what} holds numbers as text, such as {some(numbers[:3])}"
        if strays := [level for level in levels if not _matches(_NUMBER, level)]:
            found += f", beside {some(strays)}"
        is_whole = all(number.strip().lstrip("-").isdecimal() for number in numbers)
        if is_whole and len(levels) <= _FEW_CODES and len(examined) == len(levels):
            warn(f"{found}; they are read as categories. Convert them or, {as_categories}")
            return
        raise ValueError(
            f"{found}; convert them (a CSV reader can be told the decimal mark, the thousands mark "
            f"and the words for a missing value) or, {as_categories}"
        )


def spellings(levels: Iterable[Level]) -> dict[str, list[str]]:
    """The text levels, grouped by what they are without regard to case and spaces."""
    groups: dict[str, list[str]] = {}
    for level in levels:
        if isinstance(level, str):
            groups.setdefault(fold(level), []).append(level)
    return groups


def fold(text: str) -> str:
    """The text in lower case, with single spaces and none at its ends."""
    return " ".join(text.casefold().split())


def _is_missing_mark(level: str) -> bool:
    return _matches(_MISSING_MARKS, level)


def _matches(pattern: re.Pattern[str], level: str) -> bool:
    text = level.strip().lower()
    return len(text) <= _LONGEST_NUMBER_OR_DATE and pattern.fullmatch(text) is not None


def _nearly_all(pattern: re.Pattern[str], levels: list[str]) -> list[str]:
    """The levels that match, if all but two or a tenth do; otherwise none."""
    matching = [level for level in levels if _matches(pattern, level)]
    n_strays = len(levels) - len(matching)
    return matching if n_strays < len(matching) and n_strays <= max(2, len(levels) // 10) else []
