"""What all forests share: the steps of a fit, the fitted state, and what can be asked of it."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import ensemble
from sklearn.base import MultiOutputMixin
from sklearn.utils import check_random_state

from rtree import _native
from rtree._export.saved.document import Saved, Settings
from rtree._input import CategoryRules, Encoder, Output, Schema, Training
from rtree._input.messages import warn
from rtree._input.progress import progress_bar
from rtree._input.rules import BOOLEAN, Rule, check_parameters, either, int_from, optional, real_in
from rtree._input.sparse import compress
from rtree._table import Table
from rtree.tree._checks import CART_RULES
from rtree.tree._params import cart_categories, cart_params
from rtree.tree._portable import PortableMixin
from rtree.tree._results import as_indicator

from ._members import Member, Members
from ._sampling import (
    Sampling,
    are_samplings,
    balance_classes,
    count_draws,
    list_bags,
    list_samples,
)

if TYPE_CHECKING:
    from rtree._native import Bag, Floats, Integers, Values

MAX_TREES = 1_000_000

FOREST_RULES = {
    **CART_RULES,
    "n_estimators": Rule(
        lambda count: int_from(1).allows(count) and count <= MAX_TREES,
        f"an int in the range [1, {MAX_TREES}]",
    ),
    "bootstrap": BOOLEAN,
    "oob_score": either(BOOLEAN, Rule(callable, "a callable")),
    "warm_start": BOOLEAN,
    "max_samples": optional(
        either(int_from(1), real_in("(0.0, inf)", lambda share: 0 < share < np.inf))
    ),
}
_FLOATS = Rule(lambda value: isinstance(value, np.ndarray) and value.dtype == float, "floats")
# These the forest applies itself, and does not hand to its trees.
_NOT_FOR_MEMBERS = {"class_weight", "random_state", "verbose"}


class BaseForest(MultiOutputMixin, PortableMixin):
    """Trees that are grown on random rows or with random splits, and averaged."""

    _member_class: ClassVar[type[Member]]
    _splitter: ClassVar[Literal["best", "random"]]

    _set_by_some_fits = (
        "feature_names_in_",
        "oob_score_",
        "oob_decision_function_",
        "oob_prediction_",
    )
    _saved_attributes: ClassVar[Mapping[str, Rule]] = {
        "_samplings": Rule(are_samplings, "a list of samplings"),
        "oob_score_": Rule(
            lambda score: isinstance(score, Real) or _FLOATS.allows(score), "a score"
        ),
        "oob_decision_function_": _FLOATS,
        "oob_prediction_": _FLOATS,
    }
    _rebuilt_attributes = ("_forest", "_trees", "_schema", "_outputs", "_encoder")

    n_estimators: int
    criterion: str
    max_depth: int | None
    min_samples_split: int | float
    min_samples_leaf: int | float
    min_weight_fraction_leaf: float
    max_features: int | float | str | None
    max_leaf_nodes: int | None
    min_impurity_decrease: float
    bootstrap: bool
    oob_score: bool | Callable[..., Any]
    random_state: Any
    warm_start: bool
    ccp_alpha: float
    max_samples: int | float | None
    monotonic_cst: Any
    min_category_count: int | Literal["auto"]

    oob_score_: float
    _forest: _native.Forest
    _trees: Members
    # The fields of a `Sampling` for each call to `fit` that added trees, as they are saved.
    _samplings: list[list[Any]]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grows the trees. A fit that fails or is interrupted changes nothing.

        `X` and `y` are as for a single tree. With `bootstrap`, a row's weight is its chance of
        being drawn. With `warm_start`, the columns and classes of the first fit stay in force.
        """
        is_continued = self._check_settings()
        read = self._match_training if is_continued else self._read_training
        training = read(X, y, sample_weight)
        if self._balances_classes and not self._balances_samples:
            training.weights = balance_classes(training)

        members = list(self._trees.settings) if is_continued else []
        samplings = list(self._samplings) if is_continued else []
        if self.n_estimators > len(members):
            seeds = self._draw_seeds()[len(members) :]
            sampling = self._sampling(len(seeds), training)
            forest = self._grow(training, sampling, seeds)
            forest = self._forest.joined(forest) if is_continued else forest
            members += self._describe_members(seeds)
            samplings.append(list(sampling))
        else:
            warn("Warm-start fitting without increasing n_estimators does not fit new trees.")
            forest = self._forest

        state: dict[str, Any] = {"_samplings": samplings}
        if self.oob_score:
            bags = list_bags(samplings, _seeds(members))
            state |= self._score_out_of_bag(forest, bags, training)
        self._set_fitted(forest, members, training.schema, training.outputs, state)
        return self

    def apply(self, X: Any) -> "Integers":
        """The number of the leaf that each row reaches in each tree, as rows by trees."""
        values = self._encode(X)
        return self._forest.apply(values, self._threads)

    def decision_path(self, X: Any) -> tuple[Any, "Integers"]:
        """A sparse matrix of rows by all the trees' nodes, and where each tree's columns start."""
        values = self._encode(X)
        paths = [
            as_indicator(tree.decision_paths(values, self._threads), tree.n_nodes)
            for tree in map(self._forest.tree, range(len(self)))
        ]
        return sparse.hstack(paths, "csr"), np.cumsum([0, *(path.shape[1] for path in paths)])

    def oob_permutation_importance(self, X: Any, y: Any) -> Table:
        """How much worse a tree predicts the rows that it left out once a feature is shuffled.

        Unlike `feature_importances_`, this gives a column of noise about zero. `X` and `y` must be
        those of `fit`. The error is the share of wrong classes, or in regression the criterion's.

        Returns
        -------
        Table
            For each `feature`, in column order: its `importance`, which is the mean rise in error
            over the trees, and the `standard_error` of that mean.
        """
        self._check_fitted()
        bags = list_bags(self._samplings, _seeds(self._trees.settings))
        rows = self._match_training(X, y, None, by_rows=True)
        with progress_bar(self.verbose, len(bags), "tree") as advance:
            means, errors = self._forest.permutation_importances(
                rows.values, rows.targets, bags, self._threads, advance
            )
        names = [feature.name for feature in self._schema.features]
        return Table({"feature": names, "importance": means, "standard_error": errors})

    @property
    def estimators_(self) -> Members:
        """The trees, as a read-only sequence of ordinary fitted estimators."""
        self._check_fitted()
        return self._trees

    @property
    def estimator_(self) -> Member:
        """An unfitted tree with the parameters of the forest's first."""
        parameters = self.estimators_.settings[0].parameters.copy()
        parameters["random_state"] = None
        return self._member_class(**parameters)

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """For each tree, the numbers of its rows in order, each as often as it was drawn."""
        seeds = _seeds(self.estimators_.settings)
        return list_samples(self._samplings, seeds)

    @property
    def feature_importances_(self) -> "Floats":
        """Each feature's share of the decrease in impurity, averaged over the trees."""
        self._check_fitted()
        return self._forest.feature_importances(self._threads)

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: int) -> Member:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Member]:
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        return True

    def _store(self, arguments: Mapping[str, Any]) -> None:
        """Keeps a constructor's arguments, as scikit-learn requires: unchecked and unchanged."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _check_settings(self) -> bool:
        """Refuses parameters that contradict each other. Tells whether to keep the old trees."""
        check_parameters(self, self._rules)
        if not self.bootstrap and self.max_samples is not None:
            raise ValueError("max_samples cannot be set if bootstrap=False; change one of them")
        if not self.bootstrap and self.oob_score:
            raise ValueError("Out of bag estimation only available if bootstrap=True")
        is_continued = bool(self.warm_start) and self.__sklearn_is_fitted__()
        if is_continued and self.n_estimators < len(self):
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={len(self)} when warm_start==True"
            )
        return is_continued

    @property
    def _balances_classes(self) -> bool:
        presets = ("balanced", "balanced_subsample")
        return isinstance(self.class_weight, str) and self.class_weight in presets

    @property
    def _balances_samples(self) -> bool:
        return self._balances_classes and self.class_weight != "balanced" and bool(self.bootstrap)

    def _row_class_weight(self) -> Any:
        return None if self._balances_classes else self.class_weight

    def _category_rules(self) -> CategoryRules:
        return cart_categories(self)

    def _algorithm_params(self, training: Training) -> dict[str, Any]:
        params = cart_params(self, training, self._splitter)
        # Even with every feature in play, a random order keeps ties from favouring early columns.
        params["max_features"] = params["max_features"] or len(training.schema.features)
        return params

    def _draw_seeds(self) -> list[int]:
        """A seed for each tree. The first ones do not depend on how many follow."""
        random = check_random_state(self.random_state)
        seeds: list[int] = random.randint(2**32, size=self.n_estimators, dtype=np.uint32).tolist()
        return seeds

    def _sampling(self, n_trees: int, training: Training) -> Sampling:
        if not self.bootstrap:
            return Sampling(n_trees, training.n_rows, None, None)
        n_draws = count_draws(self.max_samples, training)
        # The weights may be the caller's own array.
        return Sampling(n_trees, training.n_rows, n_draws, copy(training.weights))

    def _grow(self, training: Training, sampling: Sampling, seeds: list[int]) -> _native.Forest:
        params = self._params(training)
        with progress_bar(self.verbose, len(seeds), "tree") as advance:
            return _native.grow_forest(
                (training.values, training.targets, training.weights),
                training.n_levels,
                params,
                seeds,
                bagging=sampling.bagging(),
                balances_samples=self._balances_samples,
                ccp_alpha=self.ccp_alpha,
                threads=self._threads,
                progress=advance,
            )

    def _describe_members(self, seeds: list[int]) -> list[Settings]:
        cls = self._member_class
        names = [n for n in cls._get_param_names() if n in vars(self) and n not in _NOT_FOR_MEMBERS]
        shared = {name: copy(getattr(self, name)) for name in names} | {"splitter": self._splitter}
        if self.criterion == "friedman_mse":
            shared["criterion"] = "squared_error"
        return [Settings(cls.__name__, shared | {"random_state": seed}, {}) for seed in seeds]

    def _score_out_of_bag(
        self, forest: _native.Forest, bags: list["Bag"], training: Training
    ) -> dict[str, Any]:
        values = forest.predict_out_of_bag(_by_rows(training.values), bags, self._threads)
        is_predicted = ~np.isnan(values[:, 0])
        if not is_predicted.all():
            warn(
                f"Some inputs do not have OOB scores: {np.count_nonzero(~is_predicted):,} rows are "
                "in every tree's sample, so they get NaN and do not count; use more trees"
            )
        counts = is_predicted if training.weights is None else is_predicted & (training.weights > 0)
        attributes, truth, predicted = self._read_out_of_bag(values, training)
        metric = self.oob_score if callable(self.oob_score) else self._default_metric
        score = metric(truth[counts], predicted[counts]) if counts.any() else np.nan
        return attributes | {"oob_score_": score}

    @abstractmethod
    def _read_out_of_bag(
        self, values: "Floats", training: Training
    ) -> tuple[dict[str, Any], NDArray[Any], NDArray[Any]]:
        """The attribute that shows these values, and the targets and predictions to score."""

    @abstractmethod
    def _default_metric(self, truth: NDArray[Any], predicted: NDArray[Any]) -> float: ...

    def _set_fitted(
        self,
        forest: _native.Forest,
        members: list[Settings],
        schema: Schema,
        outputs: tuple[Output, ...],
        state: Mapping[str, Any],
    ) -> None:
        trees = Members(forest, members, schema, outputs)
        encoder = Encoder(schema, type(self).__name__)
        self._replace_fitted(encoder, outputs, **state, _forest=forest, _trees=trees)

    def _member_settings(self) -> list[Settings]:
        return self._trees.settings

    def _native_trees(self) -> list[_native.Tree]:
        return list(map(self._forest.tree, range(len(self))))

    def _set_saved(self, saved: Saved) -> None:
        state, cls = saved.settings.attributes, self._member_class
        if sum(n_trees for n_trees, *_ in state.get("_samplings", [])) != len(saved.trees):
            raise ValueError("its samplings are not those of its trees")
        if not saved.members or any(
            name != cls.__name__ or type(parameters.get("random_state")) is not int
            for name, parameters, _ in saved.members
        ):
            raise ValueError(f"each of its members must be a {cls.__name__} with a seed")
        forest = _native.Forest(saved.trees, self._threads)
        self._set_fitted(forest, saved.members, saved.schema, saved.outputs, state)

    def _sklearn_equivalent(self) -> tuple[type, dict[str, Any]]:
        own = next(c for c in type(self).__mro__ if c.__module__.startswith("rtree.ensemble"))
        parameters = self._settings().parameters | {"n_estimators": len(self)}
        return getattr(ensemble, own.__name__), parameters


def _by_rows(values: "Values") -> "Values":
    """Growth reads a sparse matrix by columns, but prediction by rows."""
    if not isinstance(values, tuple):
        return values
    shape, _, starts, indices, data = values
    return compress(sparse.csc_array((data, indices, starts), shape), by_rows=True)


def _seeds(members: list[Settings]) -> list[int]:
    return [member.parameters["random_state"] for member in members]
