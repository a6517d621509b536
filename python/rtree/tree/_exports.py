"""The methods that show a single tree, or write it as SQL."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rtree._export import explanation, text
from rtree._export.explanation import Explanation
from rtree._export.extras import needs_package
from rtree._export.outline import Outline
from rtree._export.picture import dot
from rtree._export.picture.content import MAX_DEPTH, MAX_LEAVES, MAX_LEVELS, Picture
from rtree._export.row import read_row
from rtree._export.saved.document import Saved
from rtree._export.words import Words
from rtree._input.rules import Rule, int_from, optional
from rtree._native import Tree
from rtree._table import Table

from ._portable import PortableMixin

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PRUNING_COLUMNS = {
    "alpha": "f",
    "n_leaves": "i",
    "train_risk": "f",
    "cv_risk": "f",
    "cv_se": "f",
    "chosen": "b",
}
_LEAST = {"max_depth": 0, "max_leaves": 2, "digits": 1, "decimals": 0, "precision": 0, "spacing": 1}


def _is_pruning_table(table: object) -> bool:
    if not isinstance(table, Table) or table.n_rows == 0:
        return False
    return {name: column.dtype.kind for name, column in table.items()} == _PRUNING_COLUMNS


def check_limits(**limits: int | None) -> None:
    """Refuses a limit on what is shown that is neither None nor a large enough integer."""
    for name, value in limits.items():
        allows, wording = optional(int_from(_LEAST[name]))
        if not allows(value):
            raise ValueError(f"{name} must be {wording}, but got {value!r}")


class ExportsMixin(PortableMixin):
    """For a single tree. Everything here routes each row as `predict` does."""

    _saved_attributes: ClassVar[Mapping[str, Rule]] = {
        "max_features_": int_from(1),
        "pruning_table_": Rule(_is_pruning_table, "a pruning table"),
    }
    _set_by_some_fits = ("feature_names_in_", "pruning_table_", "_outline")
    _rebuilt_attributes = ("_tree", "_schema", "_outputs", "_encoder", "_view", "_outline")

    _tree: Tree

    if TYPE_CHECKING:

        def _set_fitted(self, tree: Tree, schema: Any, outputs: Any, **extras: Any) -> None: ...

    def to_text(
        self, *, max_depth: int | None = None, digits: int | None = 4, node_ids: bool = False
    ) -> str:
        """The tree as indented text, with a line for each branch.

        Parameters
        ----------
        max_depth : int, optional
            Deeper parts are left out, and the text says so.
        digits : int or None, default=4
            Significant digits. A threshold gets more if it needs them to part the same training
            values. None shows every number exactly.
        node_ids : bool, default=False
            Starts each line with its node's number, as `apply` and `tree_` count them.
        """
        check_limits(max_depth=max_depth, digits=digits)
        return text.to_text(Words(self._outline, digits), max_depth, node_ids)

    def rules(self, *, digits: int | None = 4) -> Table:
        """A table with a rule for each leaf, which has one condition for each feature.

        Its columns are `leaf`, `rule`, `prediction`, for classes `confidence` (the predicted
        class's share of the leaf), `support` (the leaf's share of the training weight) and
        `n_rows`. `digits` is as in `to_text`.
        """
        check_limits(digits=digits)
        return text.rules(Words(self._outline, digits))

    def explain(self, row: Any) -> Explanation:
        """Why one row gets its prediction: its path, its leaf, and what each feature adds.

        `row` is a dict, a pandas series, a list or array of values, or a table of one row.
        """
        words = Words(self._outline, max_levels=2 * MAX_LEVELS)
        return explanation.explain(words, read_row(self._encoder, row))

    def plot(
        self,
        *,
        highlight: Any = None,
        max_leaves: int | None = MAX_LEAVES,
        max_depth: int | None = MAX_DEPTH,
        node_ids: bool = False,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draws the tree with matplotlib, and returns the axes.

        Parameters
        ----------
        highlight : row, optional
            Marks the path of this row, given as to `explain`.
        max_leaves, max_depth : int or None, default=64 and 12
            A larger tree is cut to its heaviest parts, and the picture says so.
        node_ids : bool, default=False
            Shows each node's number.
        ax : matplotlib axes, optional
            The picture shrinks to fit them. By default a new figure is made to fit the picture.
        """
        picture = self._picture(highlight, max_leaves, max_depth, node_ids)
        with needs_package("matplotlib"):
            from rtree._export.picture.figure import draw
        return draw(picture, ax).ax

    def to_dot(
        self,
        *,
        highlight: Any = None,
        max_leaves: int | None = MAX_LEAVES,
        max_depth: int | None = MAX_DEPTH,
        node_ids: bool = False,
    ) -> str:
        """The picture of `plot`, with the same arguments, in Graphviz's DOT language."""
        return dot.to_dot(self._picture(highlight, max_leaves, max_depth, node_ids))

    def plot_pruning(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draws `pruning_table_`: risk against size, with the 1-SE line and the choice."""
        self._check_fitted()
        if (table := vars(self).get("pruning_table_")) is None:
            raise ValueError(
                "this tree has no pruning_table_ to plot; fit it with pruning='cost_complexity'"
            )
        with needs_package("matplotlib"):
            from rtree._export.picture.pruning import draw_pruning
        return draw_pruning(table, ax)

    def to_sql(
        self,
        dialect: str = "duckdb",
        output: Literal["prediction", "class", "probability", "leaf"] = "prediction",
        *,
        label: Any = None,
        target: int | str | None = None,
    ) -> str:
        """One SQL expression, for `SELECT <expression> FROM t`. It needs sqlglot.

        Parameters
        ----------
        dialect : {"duckdb", "postgres", "sqlite"}, default="duckdb"
        output : {"prediction", "class", "probability", "leaf"}, default="prediction"
            What `predict` (the first two), `predict_proba` or `apply` gives.
        label : class, optional
            Whose probability to give. Of two classes, the second by default.
        target : int or str, optional
            The position or name of the output, if there are several.
        """
        with needs_package("sqlglot"):
            from rtree._export.sql import to_sql
        return to_sql(self._outline, dialect, output, label, target)

    @cached_property
    def _outline(self) -> Outline:
        """Kept, so that explaining a row costs its path and not the whole tree."""
        self._check_fitted()
        return Outline(self._tree, self._schema, self._outputs)

    def _picture(
        self, highlight: Any, max_leaves: int | None, max_depth: int | None, node_ids: bool
    ) -> Picture:
        check_limits(max_leaves=max_leaves, max_depth=max_depth)
        words = Words(self._outline, max_levels=MAX_LEVELS)
        path = {} if highlight is None else read_row(self._encoder, highlight).reach(self._tree)
        return Picture(words, path, max_leaves, max_depth, node_ids)

    def _native_trees(self) -> list[Tree]:
        return [self._tree]

    def _set_saved(self, saved: Saved) -> None:
        if saved.members:
            raise ValueError(f"a {type(self).__name__} has no members")
        self._set_fitted(saved.trees[0], saved.schema, saved.outputs, **saved.settings.attributes)

    def _sklearn_equivalent(self) -> tuple[type, dict[str, Any]]:
        cls = DecisionTreeClassifier if self._tree.is_classifier else DecisionTreeRegressor
        # ID3 has no such parameter.
        return cls, {"criterion": "entropy"} | self._settings().parameters
