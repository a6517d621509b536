"""`save`, `load` and pickles."""

import copy
import errno
import json
import os
import pickle
import resource
import signal
import zlib

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, RepeatedStratifiedKFold

from mixed import AWKWARD, DECIMALS, column
from rtree.ensemble import ExtraTreesRegressor, RandomForestClassifier
from rtree.io import load
from rtree.pruning import CostComplexity, ErrorBased
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor
from shipping import assert_same_model

X, y = load_iris(return_X_y=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    model.save(path)
    return load(path)


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(class_weight={0: 2, 1: 0.5, 2: 1}, max_depth=np.int64(3)),
        DecisionTreeClassifier(max_features="sqrt", categorical_features=np.array([1])),
        DecisionTreeClassifier(pruning=CostComplexity(cv=KFold(3, shuffle=True, random_state=1))),
        DecisionTreeClassifier(pruning=CostComplexity(cv=RepeatedStratifiedKFold(n_repeats=1))),
        DecisionTreeClassifier(pruning=CostComplexity(cv=list(KFold(2).split(X)))),
        DecisionTreeClassifier(pruning=CostComplexity(max_leaves=3), criterion="entropy"),
        DecisionTreeClassifier(pruning="reduced_error", criterion="classification_error"),
        DecisionTreeRegressor(monotonic_cst=(1, 0, -1, 0), ccp_alpha=np.float32(0.001)),
        DecisionTreeRegressor(criterion="poisson"),
        DecisionTreeRegressor(criterion="absolute_error"),
        C45Classifier(pruning=ErrorBased(confidence=0.1)),
        RandomForestClassifier(30, oob_score=True, class_weight="balanced", random_state=0),
        ExtraTreesRegressor(30, oob_score=True, bootstrap=True, max_depth=2, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_parameters_and_attributes_come_back(model, path):
    model.fit(X, y)
    for twin in (reloaded(model, path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert_same_model(twin, model, X)
        for name in model._saved_attributes:
            np.testing.assert_equal(vars(twin).get(name), vars(model).get(name))


def test_a_loaded_forest_has_its_trees_and_can_grow_more(path):
    model = RandomForestClassifier(3, warm_start=True, random_state=0).fit(X, y, y + 1)
    twin = reloaded(model, path)
    assert_same_model(twin.estimators_[2], model.estimators_[2], X)
    np.testing.assert_equal(twin.estimators_samples_, model.estimators_samples_)
    assert_same_model(*(f.set_params(n_estimators=5).fit(X, y) for f in (twin, model)), X)


def test_a_random_state_goes_on_where_it_stopped(path):
    model = DecisionTreeClassifier(max_features=1, random_state=np.random.RandomState(3)).fit(X, y)
    assert reloaded(model, path).random_state.random() == model.random_state.random()


@pytest.mark.parametrize(
    "labels",
    [
        np.array(AWKWARD),
        np.array([*AWKWARD, "\0x", "\U0001f332"], object),
        np.array([False, True]),
        np.uint64([0, 2**64 - 1]),
        np.float32([1, 2]),
        np.array(DECIMALS),
        np.array([1, 2], ">i2"),
    ],
    ids=lambda labels: labels.dtype.str,
)
def test_labels_and_levels_keep_their_types(labels, path):
    frame = pd.DataFrame({"x": pd.Categorical(pd.Series(labels.tolist(), dtype=object))})
    model = DecisionTreeClassifier().fit(frame, labels)
    for twin in (reloaded(model, path), pickle.loads(pickle.dumps(model))):
        assert_same_model(twin, model, frame)
        assert repr(twin.classes_) == repr(model.classes_)


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_numbers_of_any_size_are_strict_json(scale, path):
    x = column([-np.inf, -2, 5, np.inf, np.nan])
    model = DecisionTreeRegressor().fit(x, np.arange(5) * scale, np.arange(1, 6) * scale)
    assert_same_model(reloaded(model, path), model, x)
    assert json.loads(path.read_text(), parse_constant=pytest.fail)["version"] == 1


def test_rows_too_light_to_divide_exactly(path):
    X = np.array([[0, 3], [1, np.nan], [1, 1], [2, np.nan], [1, 0]])
    model = C45Classifier(min_samples_leaf=1, pruning=None, categorical_features=[0])
    model.fit(X, [0, 1, 2, 3, 4], sample_weight=[1e300, 2, 2, 1.79e308, 1e-9]).save(path)
    assert model.get_depth() == 2
    assert_same_model(load(path), model, X)


def test_a_loaded_tree_saves_the_same_bytes_and_can_be_pruned(path, tmp_path):
    model = DecisionTreeClassifier().fit(X, y)
    twin = reloaded(model, path)
    twin.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == path.read_bytes()
    assert_same_model(*(each.prune("cost_complexity", X, y) for each in (twin, model)), X)


def test_a_pickle_from_a_newer_release_is_refused():
    state = DecisionTreeClassifier().fit(X, y).__getstate__()
    newer = zlib.decompress(state["document"]).replace(b'"version":1', b'"version":2')
    with pytest.raises(ValueError, match="version 2 is newer"):
        DecisionTreeClassifier().__setstate__(state | {"document": zlib.compress(newer)})


def test_looking_at_a_model_does_not_change_its_pickle():
    model = DecisionTreeClassifier().fit(X, y)
    before = joblib.hash(model)
    model.explain(X[0])
    assert joblib.hash(model) == before


class Folds(KFold):
    pass


class Subclass(DecisionTreeClassifier):
    def __init__(self, depth=2):
        super().__init__(max_depth=depth)
        self.depth = depth


def test_what_only_pickle_can_hold(path):
    for model, message in [
        (DecisionTreeClassifier(pruning=CostComplexity(cv=Folds())), "parameter pruning__cv"),
        (RandomForestClassifier(30, oob_score=accuracy_score), "parameter oob_score"),
        (Subclass(depth=1), "cannot save a Subclass"),
    ]:
        model.fit(X, y).note = {"trained by": {"me"}}
        with pytest.raises(TypeError, match=message):
            model.save(path)
        twin = pickle.loads(pickle.dumps(model))
        assert_same_model(twin, model, X)
        assert (twin.note, twin.max_depth) == (model.note, model.max_depth)
    assert not path.exists()


def test_an_unfitted_model_pickles_but_does_not_save(path):
    assert pickle.loads(pickle.dumps(DecisionTreeClassifier(max_depth=3))).max_depth == 3
    with pytest.raises(NotFittedError):
        DecisionTreeClassifier().save(path)


def test_a_parameter_spoilt_after_the_fit_pickles_but_does_not_save(path):
    model = DecisionTreeClassifier().fit(X, y).set_params(max_features="all")
    assert_same_model(pickle.loads(pickle.dumps(model)), model, X)
    with pytest.raises(ValueError, match="max_features"):
        model.save(path)


def test_a_write_that_runs_out_of_room_leaves_the_old_file(path):
    model = DecisionTreeClassifier().fit(X, y)
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match=path.name) as caught:
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert caught.value.errno == errno.EFBIG
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "disk full"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_at_the_last_step_leaves_the_old_file(error, path, monkeypatch):
    def fail(_):
        raise error

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(error)):
        DecisionTreeClassifier().fit(X, y).save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_saving_keeps_a_link_and_the_files_permissions(path, tmp_path):
    path.touch(0o600)
    link = tmp_path / "latest.json"
    link.symlink_to(path)
    DecisionTreeClassifier().fit(X, y).save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert load(path).score(X, y) == 1


def test_a_bad_place_is_named(tmp_path):
    model = DecisionTreeClassifier().fit(X, y)
    with pytest.raises(FileNotFoundError, match=r"absent/model\.json"):
        model.save(tmp_path / "absent" / "model.json")
    with pytest.raises(ValueError, match="not a regular file"):
        model.save(tmp_path)
