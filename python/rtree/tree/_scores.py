"""`score`, for every target that `fit` takes. scikit-learn's metrics take fewer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from rtree._input.targets import read_numbers


class Classifier(ClassifierMixin):
    """Also scores fractions that were declared as classes, and numbers held as objects."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, by weight, whose class is predicted; of several outputs, all."""
        found = self.predict(X)
        if found.dtype.kind in "biuf":
            given = np.asarray(y)
            given = np.array(given.tolist()) if given.dtype == object else given
            is_numeric = given.dtype.kind in "biuf" and np.isfinite(given).all()
            if is_numeric and given.shape == found.shape:
                y = (given == found).all(axis=tuple(range(1, found.ndim)))
                found = np.ones_like(y)
        return float(accuracy_score(y, found, sample_weight=sample_weight))


class Regressor(RegressorMixin):
    """Also scores targets whose squares would overflow or vanish."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R²; of several outputs, its mean."""
        found = self.predict(X)
        given, _ = read_numbers(y, len(found))
        return r_squared(given, found, sample_weight)


def r_squared(given: NDArray[Any], found: NDArray[Any], weights: Any = None) -> float:
    """R², on numbers brought near 1 by a power of two, which changes no digit."""
    if given.size == found.size > 0:
        _, exponent = np.frexp(np.abs(given).max(axis=0))
        given, found = (np.ldexp(v.reshape(given.shape), -exponent) for v in (given, found))
    return float(r2_score(given, found, sample_weight=weights))
