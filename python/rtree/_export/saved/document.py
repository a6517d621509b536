"""The part of a saved model that is not its trees. docs/format.md describes the whole."""

import json
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, NamedTuple, get_args

import numpy as np

from rtree._export.saved.consistency import check_consistency
from rtree._export.saved.values import Reader, Writer
from rtree._input.limits import MAX_FEATURES
from rtree._input.schema import Feature, Kind, NumberedFeatures, Output, Schema
from rtree._native import Tree, read_document, write_document


class Settings(NamedTuple):
    """What an estimator is, besides its trees and the description of its data."""

    class_name: str
    parameters: dict[str, Any]
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Saved:
    """A fitted model. A forest has `members`, one for each tree."""

    settings: Settings
    members: list[Settings]
    trees: list[Tree]
    schema: Schema
    outputs: tuple[Output, ...]

    def to_bytes(self, objects: list[Any] | None = None) -> bytes:
        """The document. For `objects`, see `Writer`."""
        writer = Writer(objects)
        model = {
            **_write_settings(writer, self.settings),
            "members": [_write_settings(writer, member) for member in self.members],
            "has_names": self.schema.has_names,
            "features": _write_features(writer, self.schema.features),
            "outputs": [
                {"name": output.name, "classes": writer.write(output.classes, "the classes")}
                for output in self.outputs
            ],
        }
        return write_document(json.dumps(model, allow_nan=False), self.trees)

    @classmethod
    def from_bytes(cls, document: bytes, objects: list[Any] | None = None) -> "Saved":
        """Reads a document, and checks that its parts fit one another."""
        text, trees = read_document(document)
        reader = Reader(len(text), objects)
        match json.loads(text):
            case {
                "members": list(members),
                "has_names": bool(has_names),
                "features": features,
                "outputs": [_, *_] as outputs,
                **settings,
            }:
                saved = cls(
                    _read_settings(reader, settings),
                    [_read_settings(reader, member) for member in members],
                    trees,
                    Schema(_read_features(reader, features, has_names), has_names),
                    tuple(_read_output(reader, output) for output in outputs),
                )
            case _:
                raise ValueError("its model lacks members, has_names, features or outputs")
        if len(trees) != max(len(members), 1):
            raise ValueError(f"it has {len(trees)} trees for {len(members)} members")
        check_consistency(trees, saved.schema, saved.outputs)
        return saved


def _write_settings(writer: Writer, settings: Settings) -> dict[str, Any]:
    return {
        "class": settings.class_name,
        "parameters": writer.write_fields(settings.parameters, "the parameter "),
        "attributes": writer.write_fields(settings.attributes, "the attribute "),
    }


def _read_settings(reader: Reader, saved: Any) -> Settings:
    match saved:
        case {"class": str(name), "parameters": dict(given), "attributes": dict(held), **rest}:
            if not rest:
                return Settings(name, reader.read_fields(given), reader.read_fields(held))
    raise ValueError(f"{reprlib.repr(saved)} is not just a class, parameters and attributes")


def _write_features(writer: Writer, features: Sequence[Feature]) -> Any:
    if isinstance(features, NumberedFeatures):
        return {"count": len(features), "booleans": features[0].kind == "category"}
    return [_write_feature(writer, feature) for feature in features]


def _read_features(reader: Reader, saved: Any, has_names: bool) -> Sequence[Feature]:
    match saved:
        case {"count": int(count), "booleans": bool(booleans)} if len(saved) == 2 and not has_names:
            if not 0 < count <= MAX_FEATURES:
                raise ValueError(f"it has {count:,} features, not 1 to {MAX_FEATURES:,}")
            return (
                NumberedFeatures(count, "category", (False, True))
                if booleans
                else NumberedFeatures(count)
            )
        case [_, *_]:
            features = tuple(_read_feature(reader, each) for each in saved)
            if len({feature.name for feature in features}) < len(features):
                raise ValueError("two of its features have the same name")
            return features
    raise ValueError(f"its features, {reprlib.repr(saved)}, are damaged")


def _write_feature(writer: Writer, feature: Feature) -> Any:
    if feature.kind == "number":
        return feature.name
    return {
        "name": feature.name,
        "kind": feature.kind,
        "levels": writer.write(list(feature.levels), f"a level of {feature.name!r}"),
        "pooled": writer.write(list(feature.pooled), f"a level of {feature.name!r}"),
        "time_zone": feature.time_zone,
    }


def _read_feature(reader: Reader, saved: Any) -> Feature:
    match saved:
        case str(name):
            return Feature(name)
        case {
            "name": str(name),
            "kind": kind,
            "levels": list(levels),
            "pooled": list(pooled),
            "time_zone": str() | None as zone,
        } if len(saved) == 5 and kind in get_args(Kind):
            feature = Feature(
                name, kind, tuple(reader.read(levels)), tuple(reader.read(pooled)), zone
            )
            if (
                _are_distinct_scalars(feature.levels + feature.pooled)
                and (not levels or kind in ("category", "ordered"))
                and (not pooled or kind == "category")
                and (zone is None or kind == "datetime")
            ):
                return feature
    raise ValueError(f"the feature {reprlib.repr(saved)} is damaged")


def _read_output(reader: Reader, saved: Any) -> Output:
    match saved:
        case {"name": str(name), "classes": classes} if len(saved) == 2:
            classes = reader.read(classes)
            if classes is None or (
                isinstance(classes, np.ndarray)
                and classes.ndim == 1
                and _are_distinct_scalars(labels := classes.tolist())
                and labels == sorted(labels)
            ):
                return Output(name, classes)
    raise ValueError(f"the output {reprlib.repr(saved)} is damaged")


def _are_distinct_scalars(values: Sequence[Any]) -> bool:
    return all(
        isinstance(value, str | Number | np.bool_) and value == value for value in values
    ) and len(set(values)) == len(values)
