"""Where forests for classes and forests for numbers differ."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from rtree._input import Training
from rtree._input.rules import Rule
from rtree.tree import DecisionTreeClassifier, DecisionTreeRegressor
from rtree.tree._checks import CLASSIFICATION_CRITERION, REGRESSION_CRITERION, warn_if_deprecated
from rtree.tree._results import as_labels, as_logarithms, as_numbers, as_probabilities
from rtree.tree._scores import Classifier, Regressor, r_squared

from ._base import FOREST_RULES, BaseForest

if TYPE_CHECKING:
    from rtree._native import Floats


class ForestClassifier(Classifier, BaseForest):
    """A forest that averages its trees' class fractions."""

    _member_class = DecisionTreeClassifier
    _rules: ClassVar[dict[str, Rule]] = {"criterion": CLASSIFICATION_CRITERION, **FOREST_RULES}

    classes_: Any
    n_classes_: Any
    oob_decision_function_: "Floats"

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row; rows by outputs if there are several."""
        values = self._encode(X)
        return as_labels(self._forest.predict_classes(values, self._threads), self._outputs)

    def predict_proba(self, X: Any) -> "Floats | list[Floats]":
        """The mean of the trees' probabilities, by `classes_`; a list for several outputs."""
        values = self._encode(X)
        return as_probabilities(self._forest.predict(values, self._threads), self._outputs)

    def predict_log_proba(self, X: Any) -> "Floats | list[Floats]":
        """The natural logarithm of `predict_proba`."""
        return as_logarithms(self.predict_proba(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _read_out_of_bag(
        self, values: "Floats", training: Training
    ) -> tuple[dict[str, Any], NDArray[Any], NDArray[Any]]:
        widths = training.n_classes
        padded = np.zeros((len(values), max(widths), len(widths)))
        for output, part in enumerate(np.split(values, np.cumsum(widths)[:-1], axis=1)):
            padded[:, : widths[output], output] = part
        truth = training.targets[0].astype(np.intp)
        if len(widths) == 1:
            padded, truth = padded[..., 0], truth[:, 0]
        return {"oob_decision_function_": padded}, truth, padded.argmax(axis=1)

    def _default_metric(self, truth: NDArray[Any], predicted: NDArray[Any]) -> float:
        """Accuracy. With several outputs, a row must have them all right."""
        return float((truth == predicted).reshape(len(truth), -1).all(axis=1).mean())


class ForestRegressor(Regressor, BaseForest):
    """A forest that averages its trees' numbers."""

    _member_class = DecisionTreeRegressor
    _rules: ClassVar[dict[str, Rule]] = {"criterion": REGRESSION_CRITERION, **FOREST_RULES}

    oob_prediction_: "Floats"

    def predict(self, X: Any) -> "Floats":
        """The mean of the trees' predictions; rows by outputs if there are several."""
        values = self._encode(X)
        return as_numbers(self._forest.predict(values, self._threads))

    def _store(self, arguments: Mapping[str, Any]) -> None:
        warn_if_deprecated(arguments["criterion"])
        super()._store(arguments)

    def _read_out_of_bag(
        self, values: "Floats", training: Training
    ) -> tuple[dict[str, Any], NDArray[Any], NDArray[Any]]:
        predicted = as_numbers(values)
        return {"oob_prediction_": predicted}, as_numbers(np.asarray(training.targets)), predicted

    def _default_metric(self, truth: NDArray[Any], predicted: NDArray[Any]) -> float:
        return r_squared(truth, predicted)
