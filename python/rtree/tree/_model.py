"""What trees and forests share: reading data, and holding what a fit has learnt about it."""

from abc import ABCMeta, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from rtree._input import (
    CategoryRules,
    Encoder,
    Output,
    Schema,
    Training,
    count_threads,
    match_training,
    read_training,
)
from rtree._input.rules import Rule, check_parameters

from ._results import data_attributes

if TYPE_CHECKING:
    from rtree._native import Values


class Model(BaseEstimator, metaclass=ABCMeta):
    """An estimator of one or several trees."""

    _rules: ClassVar[Mapping[str, Rule]]
    # The fitted attributes that a later fit may not replace, and so must remove.
    _set_by_some_fits: ClassVar[tuple[str, ...]]
    # The core's `Tuning`. Tests set it, so that small inputs take every path of the engine.
    _tuning: ClassVar[Mapping[str, int]] = {}

    categorical_features: Any
    class_weight: Any = None
    n_jobs: int | None
    verbose: int

    n_features_in_: int
    n_outputs_: int
    feature_names_in_: NDArray[Any]
    _schema: Schema
    _outputs: tuple[Output, ...]
    _encoder: Encoder

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Whether each feature is a category, ordered or not; None if none is."""
        self._check_fitted()
        if self._schema.is_all(lambda feature: not feature.is_categorical):
            return None
        return np.array([feature.is_categorical for feature in self._schema.features])

    def __sklearn_is_fitted__(self) -> bool:
        return "_schema" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @classmethod
    @cache
    def _get_param_names(cls) -> Any:
        """Ensembles clone a tree for each round, and reading a signature takes as long as a fit."""
        return super()._get_param_names()

    @abstractmethod
    def _category_rules(self) -> CategoryRules:
        """Which columns are categories, and how this algorithm splits them."""

    @abstractmethod
    def _algorithm_params(self, training: Training) -> dict[str, Any]:
        """The fields of the core's `Params` that this algorithm sets."""

    def _params(self, training: Training) -> dict[str, Any]:
        params = self._algorithm_params(training)
        if self._tuning:
            params["tuning"] = dict(self._tuning)
        return params

    def _read_training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        """Checks the parameters, and reads data for a new fit."""
        check_parameters(self, self._rules)
        return read_training(
            X,
            y,
            sample_weight,
            is_classification=isinstance(self, ClassifierMixin),
            class_weight=self._row_class_weight(),
            rules=self._category_rules(),
        )

    def _match_training(self, X: Any, y: Any, sample_weight: Any, **options: bool) -> Training:
        """Reads labelled data in the fitted model's terms; `options` are `match_training`'s."""
        self._check_fitted()
        return match_training(
            X,
            y,
            sample_weight,
            self._encoder,
            self._outputs,
            class_weight=self._row_class_weight(),
            rules=self._category_rules(),
            **options,
        )

    def _row_class_weight(self) -> Any:
        """The `class_weight` that multiplies the rows' weights as they are read."""
        return self.class_weight

    def _replace_fitted(self, encoder: Encoder, outputs: tuple[Output, ...], **state: Any) -> None:
        """Replaces all fitted state in one assignment, which Ctrl-C cannot cut in two."""
        self.__dict__ = {
            **{name: v for name, v in vars(self).items() if name not in self._set_by_some_fits},
            **self._fitted_attributes(encoder.schema, outputs),
            **state,
            "_schema": encoder.schema,
            "_outputs": outputs,
            "_encoder": encoder,
        }

    def _fitted_attributes(self, schema: Schema, outputs: tuple[Output, ...]) -> dict[str, Any]:
        return data_attributes(schema, outputs)

    def _check_fitted(self) -> None:
        if "_schema" not in self.__dict__:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )

    def _encode(self, X: Any) -> "Values":
        self._check_fitted()
        return self._encoder.encode(X)

    def _threads(self) -> int:
        return count_threads(self.n_jobs)
