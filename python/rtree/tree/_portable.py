"""What trees and forests share: saving, pickling, and conversion for other libraries."""

import inspect
import os
import zlib
from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from numpy.typing import NDArray

from rtree._export import scikit
from rtree._export.extras import needs_package
from rtree._export.row import dense_codes
from rtree._export.saved.document import Saved, Settings
from rtree._export.saved.files import write_atomically
from rtree._input.rules import Rule, check_parameters
from rtree._input.sources import open_features
from rtree._native import Tree

from ._model import Model
from ._results import data_attributes

if TYPE_CHECKING:
    import onnx


class PortableMixin(Model):
    """For an estimator of one or several trees."""

    # The fitted attributes that are saved because the trees and the schema do not imply them.
    _saved_attributes: ClassVar[Mapping[str, Rule]]
    # The fitted state that `_set_saved` makes, apart from `data_attributes`.
    _rebuilt_attributes: ClassVar[tuple[str, ...]]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as JSON, for `rtree.io.load` in this or any later release.

        The file is replaced whole or not at all. A parameter that the format cannot hold raises
        `TypeError`. An instance of a subclass is saved only by pickle.
        """
        self._check_fitted()
        if not type(self).__module__.startswith("rtree."):
            raise TypeError(
                f"cannot save a {type(self).__name__}: loading builds only rtree's own classes. "
                "Pickle it instead"
            )
        check_parameters(self, self._rules)
        write_atomically(path, self._saved().to_bytes())

    def to_onnx(self) -> "onnx.ModelProto":
        """The model in ONNX, in double precision. It needs the onnx package.

        A classifier gives `label` and `probabilities`, a regressor `prediction`. If every feature
        is a number, the input is one matrix `X`; otherwise see `onnx_inputs`.
        """
        self._check_fitted()
        with needs_package("onnx"):
            from rtree._export.onnx import to_onnx
        return to_onnx(self._native_trees(), self._schema, self._outputs)

    def onnx_inputs(self, X: Any) -> dict[str, NDArray[Any]]:
        """`X` as the inputs of `to_onnx()`, for `onnxruntime.InferenceSession.run`.

        Unless every feature is a number, each column is an input of its own: text, with
        "<missing>" for a missing value, or doubles, with times in microseconds.
        """
        self._check_fitted()
        with needs_package("onnx"):
            from rtree._export.onnx.inputs import feed
        return feed(self._schema.features, dense_codes(self._encoder, open_features(X)))

    def to_sklearn(self, *, allow_rounding: bool = False) -> Any:
        """The same model as scikit-learn's own estimator, for tools such as shap and dtreeviz.

        Features must be numbers or booleans, and the tree not C4.5's. scikit-learn rounds its
        input to float32, so a value within about 1e-7 of a threshold may change sides. A tree in
        which a training value may do so is refused, unless `allow_rounding`.
        """
        self._check_fitted()
        cls, parameters = self._sklearn_equivalent()
        trees = self._native_trees()
        return scikit.to_sklearn(
            cls, parameters, trees, self._schema, self._outputs, allow_rounding
        )

    def __getstate__(self) -> dict[str, Any]:
        """The saved document, with whatever it does not hold left to pickle."""
        if not self.__sklearn_is_fitted__():
            return {"others": vars(self).copy()}
        saved, objects = self._saved(), list[Any]()
        held = {
            *saved.settings.parameters,
            *saved.settings.attributes,
            *self._rebuilt_attributes,
            *data_attributes(self._schema, self._outputs),
        }
        others = {name: value for name, value in vars(self).items() if name not in held}
        # A third of the size, for about as much time again as writing it took.
        document = _compress(saved.to_bytes(objects))
        return {"document": document, "objects": objects, "others": others}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state["others"])
        if "document" in state:
            self._restore(Saved.from_bytes(zlib.decompress(state["document"]), state["objects"]))
            self.__dict__.update(state["others"])

    def __copy__(self) -> Self:
        # Trees never change, so a shallow copy need not pass through the document.
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def _settings(self) -> Settings:
        held = vars(self)
        return Settings(
            type(self).__name__,
            {name: held[name] for name in _parameters(type(self)) if name in held},
            {name: held[name] for name in self._saved_attributes if name in held},
        )

    def _saved(self) -> Saved:
        members = self._member_settings()
        return Saved(self._settings(), members, self._native_trees(), self._schema, self._outputs)

    def _restore(self, saved: Saved) -> None:
        parameters = saved.settings.parameters
        self.__dict__.update(parameters)
        # Defaults stand in for parameters newer than the model and, for a moment, for those that
        # were set to nonsense after the fit.
        for name, parameter in _parameters(type(self)).items():
            rule = self._rules.get(name)
            if name not in vars(self) or (rule and not rule.allows(vars(self)[name])):
                self.__dict__[name] = parameter.default
        self._set_saved(saved)
        self.__dict__.update(parameters)

    def _member_settings(self) -> list[Settings]:
        """Those of a forest's trees, which need not be unpacked for this."""
        return []

    @abstractmethod
    def _native_trees(self) -> list[Tree]:
        """The trees whose values are averaged."""

    @abstractmethod
    def _set_saved(self, saved: Saved) -> None:
        """Makes `saved` the fitted state."""

    @abstractmethod
    def _sklearn_equivalent(self) -> tuple[type, dict[str, Any]]:
        """scikit-learn's class for this model, and parameters to give it if it takes them."""


def _compress(document: bytes) -> bytes:
    """A piece at a time, because Ctrl-C cannot stop a call to zlib."""
    packer, view, step = zlib.compressobj(level=1), memoryview(document), 2**22
    pieces = [packer.compress(view[start : start + step]) for start in range(0, len(view), step)]
    return b"".join([*pieces, packer.flush()])


@cache
def _parameters(cls: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(cls).parameters
