"""Quinlan's ID3 and C4.5, which give each level of a category its own branch."""

from typing import Any, ClassVar

from sklearn.exceptions import DataConversionWarning

from rtree._input import CategoryRules, Training
from rtree._input.messages import warn
from rtree._input.rules import Rule, int_from

from ._base import BaseTreeClassifier
from ._checks import COMMON_RULES
from ._params import as_count


class _Multiway(BaseTreeClassifier):
    max_depth: int | None

    def _category_rules(self) -> CategoryRules:
        return CategoryRules(self.categorical_features, is_multiway=True)

    def _read_training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        training = super()._read_training(X, y, sample_weight)
        if len(training.outputs) > 1:
            raise ValueError(
                f"y should be a 1d array, but has {len(training.outputs)} outputs; "
                f"{type(self).__name__} takes one, and DecisionTreeClassifier takes several"
            )
        if getattr(y, "ndim", 1) == 2:
            warn(
                "A column-vector y was passed when a 1d array was expected; pass the column itself",
                DataConversionWarning,
            )
        return training

    def _algorithm_params(self, training: Training) -> dict[str, Any]:
        return {"impurity": "entropy", "max_depth": as_count(self.max_depth)}


class ID3Classifier(_Multiway):
    """ID3: the test of greatest information gain, with a branch for each level.

    Numbers are cut at a threshold. Missing and unseen values go down the branch that scores best.

    Parameters
    ----------
    max_depth : int, optional
        The most tests on any path.
    pruning : pruner or str, optional
        One of `rtree.pruning`, or its short name.
    class_weight, categorical_features, n_jobs, verbose
        As in `DecisionTreeClassifier`, whose fitted attributes it shares too.
    """

    _rules: ClassVar[dict[str, Rule]] = COMMON_RULES

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        pruning: Any = None,
        class_weight: Any = None,
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.max_depth = max_depth
        self.pruning = pruning
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _algorithm_params(self, training: Training) -> dict[str, Any]:
        return {**super()._algorithm_params(training), "algorithm": "id3"}


class C45Classifier(_Multiway):
    """C4.5: gain ratio, a branch for each level, and error-based pruning.

    The defaults give the tree of Weka's J48. A row with a missing value goes down every branch in
    part. Weights count as cases, after a mean weight below 1 is raised to 1.

    Parameters
    ----------
    min_samples_leaf : int, default=2
        The least weight that at least two branches of a test must get.
    pruning : pruner, str or None, default="error_based"
        One of `rtree.pruning`, or its short name. None is J48's unpruned tree.
    max_depth : int, optional
        The most tests on any path.
    class_weight, categorical_features, n_jobs, verbose
        As in `DecisionTreeClassifier`, whose fitted attributes it shares too.
    """

    _rules: ClassVar[dict[str, Rule]] = {**COMMON_RULES, "min_samples_leaf": int_from(1)}

    def __init__(
        self,
        *,
        min_samples_leaf: int = 2,
        pruning: Any = "error_based",
        max_depth: int | None = None,
        class_weight: Any = None,
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.min_samples_leaf = min_samples_leaf
        self.pruning = pruning
        self.max_depth = max_depth
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _algorithm_params(self, training: Training) -> dict[str, Any]:
        return {
            **super()._algorithm_params(training),
            "algorithm": "c45",
            "min_samples_leaf": as_count(self.min_samples_leaf),
            "declared_classes": training.n_declared_classes,
            "tie_order": list(training.declared_order or range(training.n_classes[0])),
        }
