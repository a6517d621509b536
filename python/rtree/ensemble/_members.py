"""A forest's `estimators_`."""

from collections.abc import Sequence
from typing import Any, overload

from rtree import _native
from rtree._export.saved.document import Settings
from rtree._input import Output, Schema
from rtree.tree import DecisionTreeClassifier, DecisionTreeRegressor

Member = DecisionTreeClassifier | DecisionTreeRegressor


class Members(Sequence[Member]):
    """The trees as ordinary fitted estimators. The forest holds them packed, in a fraction of the
    memory, so each is unpacked only when it is first asked for."""

    def __init__(
        self,
        forest: _native.Forest,
        settings: list[Settings],
        schema: Schema,
        outputs: tuple[Output, ...],
    ) -> None:
        self.settings = settings
        self._forest, self._schema, self._outputs = forest, schema, outputs
        self._unpacked: dict[int, Member] = {}

    def __len__(self) -> int:
        return len(self.settings)

    @overload
    def __getitem__(self, index: int) -> Member: ...
    @overload
    def __getitem__(self, index: slice) -> list[Member]: ...
    def __getitem__(self, index: int | slice) -> Member | list[Member]:
        found = range(len(self))[index]
        if isinstance(found, range):
            return [self[each] for each in found]
        if found not in self._unpacked:
            tree = self._forest.tree(found)
            cls = DecisionTreeClassifier if tree.is_classifier else DecisionTreeRegressor
            member = cls(**self.settings[found].parameters)
            member._set_fitted(tree, self._schema, self._outputs)
            self._unpacked.setdefault(found, member)
        return self._unpacked[found]

    def __repr__(self) -> str:
        return f"<{len(self)} fitted {self.settings[0].class_name}s>"

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)
