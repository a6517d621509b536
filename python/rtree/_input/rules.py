"""Rules for what a parameter may be.

scikit-learn's own checks are private, and take longer than a small fit.
"""

from collections.abc import Callable, Mapping
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class Rule(NamedTuple):
    """A test of a parameter's value, and the words that finish "must be ..."."""

    allows: Callable[[Any], bool]
    wording: str


def is_int(value: object) -> bool:
    """Whether the value is an integer of Python or NumPy."""
    return isinstance(value, int | Integral)


def one_of(*options: str) -> Rule:
    """One of these words."""
    wording = f"one of {', '.join(map(repr, options))}"
    return Rule(lambda value: isinstance(value, str) and value in options, wording)


def int_from(low: int) -> Rule:
    """An integer of at least `low`."""
    return Rule(lambda value: is_int(value) and value >= low, f"an int in the range [{low}, inf)")


def real_in(span: str, contains: Callable[[Any], bool]) -> Rule:
    """A number that passes `contains`, which `span` puts in words."""
    return Rule(
        lambda value: isinstance(value, float | Real) and contains(value),
        f"a float in the range {span}",
    )


def either(first: Rule, second: Rule) -> Rule:
    """What passes one of two rules."""
    return Rule(
        lambda value: first.allows(value) or second.allows(value),
        f"{first.wording} or {second.wording}",
    )


def optional(rule: Rule) -> Rule:
    """None, or what passes the rule."""
    return Rule(lambda value: value is None or rule.allows(value), f"{rule.wording} or None")


FRACTION = real_in("(0.0, 1.0]", lambda value: not is_int(value) and 0 < value <= 1)
NOT_NEGATIVE = real_in("[0.0, inf)", lambda value: 0 <= value < inf)
BOOLEAN = Rule(lambda value: isinstance(value, bool | np.bool_), "True or False")


def check_parameters(estimator: object, rules: Mapping[str, Rule]) -> None:
    """Refuses the first parameter of the estimator that breaks its rule."""
    for name, (allows, wording) in rules.items():
        if not allows(value := getattr(estimator, name)):
            raise ValueError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {wording}. "
                f"Got {value!r} instead."
            )
