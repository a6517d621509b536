"""Opens the models that `save` wrote."""

import os
from typing import Any

from sklearn.base import is_classifier

from rtree import ensemble, tree
from rtree._export.saved.document import Saved, Settings
from rtree._input.rules import check_parameters

__all__ = ["load"]

_CLASSES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        tree.C45Classifier,
        tree.DecisionTreeClassifier,
        tree.DecisionTreeRegressor,
        tree.ID3Classifier,
    )
}


def load(path: str | os.PathLike[str], *, max_bytes: int = 2**31) -> Any:
    """The fitted tree or forest in the file at `path`.

    Loading runs no code from the file. A file that is damaged, is from a newer release, or is
    longer than `max_bytes` (2 GiB) raises a `ValueError` that says why.
    """
    with open(os.fspath(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > max_bytes:
            raise ValueError(
                f"cannot load {os.fspath(path)!r}: it is oversized, with {size:,} bytes where the "
                f"limit is {max_bytes:,}; raise max_bytes if it really is a model"
            )
        document = file.read(size)
    try:
        return _build(Saved.from_bytes(document))
    # Damaged values fail in the constructors that they are given to, each in its own way.
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise ValueError(f"cannot load {os.fspath(path)!r}: {error}") from error


def _build(saved: Saved) -> Any:
    model = _unfitted(saved.settings, saved)
    # A forest builds its members only when they are asked for, which is too late to refuse one.
    for member in saved.members:
        _unfitted(member, saved)
    model._restore(saved)
    return model


def _unfitted(settings: Settings, saved: Saved) -> Any:
    """The estimator that `settings` describe, once they are seen to be sound."""
    name, parameters, attributes = settings
    if name not in _CLASSES:
        raise ValueError(f"its class {name!r} is not one of {', '.join(_CLASSES)}")
    model = _CLASSES[name](**parameters)
    check_parameters(model, model._rules)
    if is_classifier(model) != saved.trees[0].is_classifier:
        raise ValueError(f"its trees are not those of a {name}")
    for attribute, value in attributes.items():
        if attribute not in model._saved_attributes:
            raise ValueError(f"a {name} has no attribute {attribute!r}")
        allows, wording = model._saved_attributes[attribute]
        if not allows(value):
            raise ValueError(f"its {attribute} is not {wording}")
    return model
