"""Notices text that was not meant as categories, and levels that are spelled in two ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from .messages import some, warn
from .schema import Level

_MISSING_MARK = re.compile(
    r"[-\u2013\u2014?.*]*|#?n[./]?[ad]\.?|nan|null|none|nil|missing|unknown|<na>|#\w+[/0!?]+|\\n"
)
_DIGITS = r"(\d{1,3}([ ,.'\u2019]\d{2,3})+|\d+)"
_UNSIGNED = rf"({_DIGITS}([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?"
_SIGN = r"[-+\u2212\u2013]"
_SYMBOL = r"[$£¥\u20a0-\u20bf]"
_MONEY = rf"([a-z]{{0,2}}{_SYMBOL}|(usd|eur|gbp|chf|jpy|cny|inr|cad|aud|sek|nok|dkk|kr\.?|rs\.?) )"
_NUMBER = re.compile(rf"({_SIGN}|\()?{_MONEY}? ?-?({_UNSIGNED}|inf) ?({_SYMBOL}|[%)])?")
_WHOLE_NUMBER = re.compile(r"-?\d+")
_MEASURE = re.compile(
    rf"([<>]=?|[~≈≤≥])? ?{_SIGN}?{_MONEY}? ?{_UNSIGNED} ?(?P<unit>[^\d\s.,:][^\d,:]{{0,9}})?"
)
# Whatever stands around it, a fraction or a leading number with a unit is seldom a code.
_QUANTITY = re.compile(r"\D*\d+[.,]\d+(?![.,]?\d).*|-?\d+[ '°].+")
_NUMERAL = re.compile(r"-?\d+([.,]\d+)*")

_MONTH = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
    r"|ene|f[eé]v|mär|mrz|a[bv]r|m[ae]i|jui|ago|aoû|okt|d[ié]c|dez)[^\W\d_]*\.?"
)
_WEEKDAY = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_NTH = r"\d\d?(st|nd|rd|th|\.)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](\d\d){1,2}|\d\d?\. ?\d\d?\. ?\d{4}"
    rf"|\d\d\.\d\d\.\d\d|{_NTH}( of| de)?[-/ ]?{_MONTH}(,| de)?[-/ ]?(\d\d){{1,2}}"
    rf"|{_MONTH}[-/ ]{_NTH},?[-/ ]\d{{4}}|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?|\d{{4}}年\d\d?月\d\d?日"
)
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[a-z]{2,3}t)? ?([-+]\d\d(:?\d\d)?)?"
_DATE = re.compile(
    rf"({_WEEKDAY})?(({_DAY})(([t_:]|,? (at )?)\d\d?[-:.]\d\d.*)?|{_MONTH} \d\d? {_CLOCK} ?\d{{4}})"
    rf"|(-?\d+ days?,? \+?)?{_CLOCK}|(19|20)\d{{6}}t\d{{4,6}}z?"
)
_PERIOD = re.compile(
    rf"(19|20)\d\d([-/](0[1-9]|1[0-2])|[- ]?(q[1-4]|w\d\d|{_MONTH}))"
    rf"|({_MONTH}|q[1-4]|0?[1-9]|1[0-2])[-/ ](19|20)\d\d|{_MONTH}[- ]\d\d?|\d\d?[- ]{_MONTH}"
)
_INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
# What a spreadsheet or a second export leaves around a value.
_QUOTES = "=\"' "
_DIGIT = re.compile(r"\d")

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>"}

_LEVELS_EXAMINED = 250
_LONGEST_NUMBER_OR_DATE = 48
# Up to this many sizes or months lose little as categories, and are often meant as such.
_FEW_LEVELS = 20
_FEW_PERIODS = 36
# Seats and ordinals also end in letters, but in more kinds than this.
_MOST_UNITS = 3
_AS_CATEGORIES = "if they are categories, name the column in categorical_features"


def check_is_categorical(levels: list[str], what: str) -> None:
    """Refuses a text column whose sorted levels are numbers or dates, but for some strays."""
    examined = _examined(levels)
    dates = (_most if len(levels) > _FEW_LEVELS else _nearly_all)(_DATE, examined)
    if not dates and len(levels) > _FEW_PERIODS:
        dates = _nearly_all(_PERIOD, examined)
    if dates:
        raise ValueError(
            f"{what} holds dates or times as text, such as {some(dates[:3])}; parse them (with "
            f"pandas.to_datetime or polars's str.to_datetime) or, {_AS_CATEGORIES}"
        )
    if numbers := _numbers(examined):
        found = f"{what} holds numbers as text, such as {some(numbers[:3])}"
        pattern = _NUMBER if _match(_NUMBER, numbers[0]) else _MEASURE
        if strays := [level for level in levels if not _match(pattern, level)]:
            found += f", beside {some(strays)}"
        if not _may_be_codes(numbers, examined, levels):
            raise ValueError(
                f"{found}; convert them (a CSV reader can be told the decimal mark, the thousands "
                f"mark and the words for a missing value) or, {_AS_CATEGORIES}"
            )
        warn(f"{found}; they are read as categories. Convert them or, {_AS_CATEGORIES}")
    elif quantities := _of_one_form(examined):
        warn(
            f"{what} seems to hold numbers within text, such as {some(quantities[:3])}; they are "
            f"read as categories. Extract the numbers or, {_AS_CATEGORIES}"
        )


def find_quantities(levels: list[str]) -> list[str]:
    """Some of the levels, if they are many and are numbers that cannot be codes."""
    if len(levels) <= _FEW_LEVELS:
        return []
    numbers = _nearly_all(_NUMBER, _examined(levels))
    return [number for number in numbers if not _match(_WHOLE_NUMBER, number)]


def find_blanks(levels: list[str]) -> list[str]:
    """The levels that are what a file has in place of a value."""
    return [level for level in levels if fold(level) in _BLANKS]


def words_first(levels: list[str]) -> list[str]:
    """The levels, led by those that are not numbers: one of them has made all the rest text."""
    return sorted(levels, key=lambda level: _match(_NUMBER, level) is not None)


def spellings(levels: Iterable[Level]) -> dict[str, list[str]]:
    """The text levels, grouped by what they are without regard to case and spaces."""
    groups: dict[str, list[str]] = {}
    for level in levels:
        if isinstance(level, str):
            groups.setdefault(fold(level), []).append(level)
    return groups


def find_twins(levels: Iterable[Level]) -> list[str]:
    """The first levels that differ from each other only in case or spaces, if any do."""
    return next((group for group in spellings(levels).values() if len(group) > 1), [])


def fold(text: str) -> str:
    """The text in lower case, with single spaces and none at its ends, in one Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.casefold().split())


def _examined(levels: list[str]) -> list[str]:
    """An even sample of the levels, without marks for missing values; none if it has no digit."""
    sample = levels[:: -(-len(levels) // _LEVELS_EXAMINED) or 1]
    if not _DIGIT.search("".join(sample)):
        return []
    return [level for level in sample if not _match(_MISSING_MARK, level)]


def _numbers(levels: list[str]) -> list[str]:
    """The levels that are numbers, if enough are. Among many levels, they may have a unit."""
    if (numbers := _nearly_all(_NUMBER, levels)) or len(levels) <= _FEW_LEVELS:
        return numbers
    measures = list(filter(None, (_match(_MEASURE, level) for level in levels)))
    if len({measure["unit"] for measure in measures} - {None}) <= _MOST_UNITS:
        return _most(_MEASURE, levels)
    return _most(_NUMBER, levels)


def _of_one_form(levels: list[str]) -> list[str]:
    """The levels that are quantities with the same text around them, if most of many are."""
    if len(levels) <= _FEW_LEVELS or not (quantities := _most(_QUANTITY, levels)):
        return []
    forms = Counter(_NUMERAL.sub("0", level) for level in quantities)
    return quantities if 2 * max(forms.values()) > len(levels) else []


def _may_be_codes(numbers: list[str], examined: list[str], levels: list[str]) -> bool:
    """Whether these are whole numbers that no stray word can have forced a reader to keep as text.

    Then they were made text on purpose, as postcodes are, or are codes among others with letters.
    """
    if not all(_match(_WHOLE_NUMBER, number) for number in numbers):
        return False
    if any(number.startswith("0") and len(number.strip()) > 1 for number in numbers):
        return True
    strays = [level for level in levels if not _match(_WHOLE_NUMBER, level)]
    if any(_match(_MISSING_MARK, stray) for stray in strays):
        return False
    return not strays or len(levels) <= _FEW_LEVELS or not _nearly_all(_NUMBER, examined)


def _match(pattern: re.Pattern[str], level: str) -> re.Match[str] | None:
    text = fold(level)
    if text.startswith(tuple(_QUOTES)):
        text = text.strip(_QUOTES)
    return pattern.fullmatch(text) if len(text) <= _LONGEST_NUMBER_OR_DATE else None


def _most(pattern: re.Pattern[str], levels: list[str]) -> list[str]:
    """The levels that match, if over half do; otherwise none."""
    matching = [level for level in levels if _match(pattern, level)]
    return matching if 2 * len(matching) > len(levels) else []


def _nearly_all(pattern: re.Pattern[str], levels: list[str]) -> list[str]:
    """Like `_most`, if all but two or a tenth match."""
    matching = _most(pattern, levels)
    return matching if len(levels) - len(matching) <= max(2, len(levels) // 10) else []
