"""Puts conditions, values and predictions into the data's own words."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from rtree._export.outline import Condition, Cut, Interval, Levels, Outline, Visit, n_codes
from rtree._input.schema import Feature
from rtree._table import printable

POOL = "(other)"
MICROSECONDS = {"D": 86_400_000_000, "m": 60_000_000, "s": 1_000_000, "ms": 1000, "us": 1}

# A level that could be misread as part of the sentence around it.
_AMBIGUOUS = re.compile(r'^$|^[\s"]|\s$|[,{}]| (and|or|->) |^missing$|^\(other\)$')


def level_text(level: object) -> str:
    """A level or a class as it was typed, in quotes if need be."""
    text = printable(str(level))
    return '"' + text.replace('"', '""') + '"' if _AMBIGUOUS.search(text) else text


def number_text(number: float) -> str:
    """The shortest text that reads back as `number`."""
    return repr(float(number)).removesuffix(".0")


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def count_text(count: float) -> str:
    """A number of rows, or their weight."""
    return number_text(round(count, 2) if count >= 1 else _rounded(count, 3))


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count_text(count)} {noun if count == 1 else plural or noun + 's'}"


def code_text(feature: Feature, code: float) -> str:
    """The value that a code stands for."""
    if feature.kind == "number" or math.isinf(code):
        return number_text(code)
    if feature.kind in ("category", "ordered"):
        return level_text(feature.levels[int(code)]) if code < len(feature.levels) else POOL
    micros = math.floor(code)
    days, clock = divmod(abs(micros) if feature.kind == "duration" else micros, MICROSECONDS["D"])
    unit = next(unit for unit in ("m", "s", "ms", "us") if clock % MICROSECONDS[unit] == 0)
    time = str(np.datetime64(clock, "us").astype(f"M8[{unit}]")).partition("T")[2]
    if feature.kind == "time":
        return time
    if feature.kind == "duration":
        parts = [counted(days, "day")] if days or not clock else []
        if clock:
            parts.append(time + ":00" * (unit == "m"))
        return "-" * (micros < 0) + " ".join(parts)
    date = str(np.datetime64(days, "D"))
    if feature.time_zone is not None:
        return f"{date} {time} UTC"
    return f"{date} {time}" if clock else date


def roundings(feature: Feature, cut: Cut, digits: int = 4) -> Iterator[float]:
    """Ever longer codes that part the same training values as `cut`. The last is exact."""
    if math.isfinite(cut.value) and feature.kind == "number":
        # A threshold that is short already is worth more than the digits saved.
        if _rounded(cut.value, digits + 2) != cut.value:
            rounded = (_rounded(cut.value, count) for count in range(digits, 17))
            yield from (code for code in rounded if abs(code - cut.value) < cut.margin / 10)
    elif math.isfinite(cut.value) and feature.kind != "ordered":
        for size in MICROSECONDS.values():
            code = math.floor(cut.value) // size * size
            if cut.value - code <= cut.margin or (feature.kind == "date" and size > 1):
                yield code
    yield cut.value


class Words:
    """Describes one tree. Level lists past `max_levels` are cut, and say so."""

    def __init__(
        self, outline: Outline, digits: int | None = 4, max_levels: int | None = None
    ) -> None:
        self.outline = outline
        self.digits = digits
        self.max_levels = max_levels

    def name(self, feature: int) -> str:
        return printable(self.outline.features[feature].name)

    def test(self, visit: Visit) -> str:
        """What the branch into the node asks of its feature, without the feature's name."""
        assert visit.branch is not None
        _, _, feature, condition, _ = visit.branch
        # Levels and missing values that an earlier test sent elsewhere are not worth naming.
        known = visit.known[feature]
        if isinstance(condition, Levels) and isinstance(known, Levels) and condition.excluded:
            remaining = _shortest(self.outline.features[feature], known)
            if not remaining.excluded and _is_short(len(remaining.codes), condition):
                condition = remaining
        return self.predicate(feature, replace(condition, missing=known.missing))

    def sentence(self, feature: int, condition: Condition) -> str:
        """A condition with its feature's name."""
        return f"{self.name(feature)} {self.predicate(feature, condition)}"

    def predicate(self, index: int, condition: Condition) -> str:
        feature = self.outline.features[index]
        if isinstance(condition, Interval):
            present = self._interval(feature, condition)
        else:
            present = self._levels(feature, _shortest(feature, condition))
        if present is None:
            return "is missing" if condition.missing else "is impossible"
        if not present:
            return "is anything" if condition.missing else "is not missing"
        return present + " or missing" * condition.missing

    def _interval(self, feature: Feature, interval: Interval) -> str | None:
        """None if no value meets it, and empty if all do."""
        if interval.is_empty:
            return None
        ends = []
        for sign, cut in ((">", interval.above), ("<=", interval.up_to)):
            if cut is not None and cut.value != math.inf:
                code = next(roundings(feature, cut, self.digits)) if self.digits else cut.value
                ends.append(f"{sign} {code_text(feature, code)}")
        return " and ".join(ends)

    def _levels(self, feature: Feature, levels: Levels) -> str | None:
        """None if no level meets it, and empty if all do."""
        if not levels.codes:
            return "" if levels.excluded else None
        codes = sorted(levels.codes)
        names = [code_text(feature, code) for code in codes[: self.max_levels]]
        if len(codes) == 1:
            return f"{'!=' if levels.excluded else '='} {names[0]}"
        if len(codes) > len(names):
            names.append(f"+{len(codes) - len(names)} more")
        return f"{'not in' if levels.excluded else 'in'} {{{', '.join(names)}}}"

    def number(self, output: int, value: float) -> str:
        """A regression value, with enough digits to tell the leaves apart."""
        if self.digits is None:
            return number_text(value)
        low, high = self.outline.value_ranges[output]
        largest = max(-low, high)
        spread = high / largest - low / largest if largest else 0.0
        shared_digits = max(0, int(-math.log10(spread))) if spread else 8
        # Zeros in place of whole digits would be no shorter.
        whole_digits = len(f"{abs(value):.0f}") if abs(value) < 1e16 else 0
        return number_text(_rounded(value, max(self.digits + shared_digits, whole_digits)))

    def label(self, output: int, index: int) -> str:
        classes = self.outline.outputs[output].classes
        assert classes is not None
        return level_text(classes[index])

    def per_output(self, texts: Iterable[str]) -> list[str]:
        """Puts each output's name before its text, if there are several."""
        outputs = self.outline.outputs
        if len(outputs) == 1:
            return list(texts)
        return [f"{printable(o.name)}: {text}" for o, text in zip(outputs, texts, strict=True)]

    def predictions(self, node: int, all_counts: bool = False) -> list[str]:
        """What the node predicts for each output, and on what evidence."""
        outputs = range(len(self.outline.outputs))
        return self.per_output(self._prediction(node, output, all_counts) for output in outputs)

    def _prediction(self, node: int, output: int, all_counts: bool) -> str:
        outline = self.outline
        n_rows, values = outline.arrays["n_rows"].item(node), outline.values[output][node]
        if not outline.is_classifier:
            return f"{self.number(output, values.item())} ({counted(n_rows, 'row')})"
        chosen, weight = (
            outline.node_classes[output].item(node),
            outline.arrays["weight"].item(node),
        )
        if n_rows == 0:
            evidence = "no rows"
        elif all_counts:
            evidence = ", ".join(
                f"{self.label(output, index)}: {count_text(values.item(index) * weight)}"
                for index in np.flatnonzero(values).tolist()
            )
        else:
            evidence = f"{count_text(values.item(chosen) * weight)} of {count_text(weight)}"
        return f"{self.label(output, chosen)} ({evidence})"

    def notes(self) -> list[str]:
        """The rules of routing that no single branch shows."""
        outline, notes = self.outline, []
        tested = [outline.features[feature] for feature in outline.tested_features]
        if outline.divides_rows:
            notes.append("A row with a missing value is divided among the branches by their rows.")
        if any(feature.levels and not feature.pooled for feature in tested):
            notes.append("A level not seen in training counts as missing.")
        if pooled := [printable(feature.name) for feature in tested if feature.pooled]:
            notes.append(f"In {', '.join(pooled)}, rare and unseen levels count as {POOL}.")
        return notes


def _shortest(feature: Feature, levels: Levels) -> Levels:
    """The same levels as a plain list, unless naming those left out is much shorter."""
    if levels.excluded and _is_short(n_codes(feature) - len(levels.codes), levels):
        return Levels(frozenset(range(n_codes(feature))) - levels.codes, False, levels.missing)
    return levels


def _is_short(n_listed: int, exclusion: Levels) -> bool:
    return n_listed <= max(len(exclusion.codes), 4)
