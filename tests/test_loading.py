"""Old files open, and damaged ones get a `ValueError` that says why."""

import copy
import json
import pickle
import random
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest

from kept import SAVED, answers, rows_for
from problems import EFFORT
from rtree.io import load

KEPT = sorted(SAVED.glob("*/*.json"))
every_kept_model = pytest.mark.parametrize("path", KEPT, ids=lambda p: f"{p.parent.name}/{p.stem}")


@every_kept_model
def test_a_kept_model_opens_and_gives_the_same_answers(path):
    expected = json.loads(path.with_suffix(".answers").read_text())
    assert answers(load(path)) == expected
    assert answers(pickle.loads(path.with_suffix(".pickle").read_bytes())) == expected


def test_each_class_is_kept_in_the_current_version(tmp_path):
    load(KEPT[0]).save(tmp_path / "now.json")
    version = json.loads((tmp_path / "now.json").read_text())["version"]
    assert len({type(load(path)) for path in SAVED.glob(f"{version}/*.json")}) == 8


def damaged(name, place, value):
    document = json.loads((SAVED / "1" / f"{name}.json").read_text())
    *parents, last = (int(key) if key.isdigit() else key for key in place.split("."))
    reduce(getitem, parents, document)[last] = value
    return json.dumps(document).encode()


HUGE_ARRAY = {"array": {"dtype": "<U99999999", "shape": [3], "data": ["a", "b", "c"]}}


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("cart", "format", "other", "its format is not"),
        ("cart", "version", 2, "version 2 is newer"),
        ("cart", "trees", [], "0 trees"),
        ("cart", "model.class", "os.system", "its class 'os.system' is not one of"),
        ("cart", "model.class", "DecisionTreeRegressor", "class_weight|criterion"),
        ("cart", "model.parameters.max_depth", -1, "max_depth"),
        ("cart", "model.parameters.pruning", {"Popen": {}}, "not a value that the format holds"),
        ("cart", "model.parameters.pruning", {"pickled": 0}, "not a value that the format holds"),
        ("cart", "model.attributes.predict", 1, "no attribute 'predict'"),
        ("cart", "model.features.1", "number", "same name"),
        ("cart", "model.features", {"count": 2**40, "booleans": False}, "features"),
        ("cart", "model.outputs.0.classes", None, "outputs and classes"),
        ("cart", "model.outputs.0.classes", HUGE_ARRAY, "oversized"),
        # The format has no links, so there is nowhere to write a cycle.
        ("cart", "trees.0.nodes.children", [0], "unknown field `children`"),
        ("cart", "trees.0.nodes.feature.0", 9, "unknown feature"),
        ("cart", "trees.0.nodes.value", [1], '"value" has 1 entries'),
        ("cart", "trees.0.nodes.value.0", 7, "do not sum to 1"),
        ("cart", "trees.0.nodes.weight.1", 1e9, "not the sum of its children"),
        ("cart", "trees.0.splits.missing.0", 2, "cannot route"),
        ("cart", "trees.0.splits.test.0", {"levels": 2**32 - 1}, "lacks some of its children"),
        ("cart_of_a_matrix", "trees.0.splits.test.0", {"subsets": [[0], [1]]}, "not suit|another"),
        ("c45", "trees.0.tie_order", [0, 0, 1], "tie order"),
        ("regression", "model.attributes.pruning_table_", {"table": {}}, "table"),
        ("random_forest", "model.members.1.parameters.max_depth", "deep", "max_depth"),
        ("random_forest", "model.members.1.class", "ID3Classifier", "unexpected keyword"),
        ("random_forest", "model.attributes._samplings", [], "samplings"),
    ],
)
def test_damage_is_named(name, place, value, message, tmp_path):
    (tmp_path / "bad.json").write_bytes(damaged(name, place, value))
    with pytest.raises(ValueError, match=rf"cannot load '.*bad\.json': .*({message})"):
        load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"[1, 2]",
        b"[" * 100_000,
        pickle.dumps({}),
        KEPT[0].read_bytes()[:-1],
        KEPT[0].read_bytes() * 2,
        KEPT[0].read_bytes().replace(b"null", b"[" * 100_000 + b"]" * 100_000, 1),
    ],
    ids=["empty", "list", "brackets", "pickle", "cut", "twice", "nested"],
)
def test_what_is_not_a_model(content, tmp_path):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(ValueError, match="cannot load"):
        load(tmp_path / "bad.json")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(ValueError, match=r"oversized.*raise max_bytes"):
        load(tmp_path / "huge.json")


JUNK = [None, True, 0, 1, 2, -1, 0.5, 1e308, 2**32 - 1, 10**30, "", "inf", "date", [], {}, [[]]]
N_MUTATIONS = 150 * EFFORT


def mutated(text, chance):
    """The document with a part replaced, dropped or repeated, or with one byte changed."""

    def pick(container):
        while True:
            key = chance.choice(
                list(container if type(container) is dict else range(len(container)))
            )
            if not (isinstance(container[key], list | dict) and container[key]):
                return container, key
            if chance.random() < 0.1:
                return container, key
            container = container[key]

    document = json.loads(text)
    part = document[chance.choice(["model", "trees"])]
    (container, key), (other, other_key) = pick(part), pick(part)
    match chance.randrange(5):
        case 0:
            del container[key]
        case 1:
            container[key] = copy.deepcopy(other[other_key])
        case 2:
            place = chance.randrange(len(text))
            return text[:place] + bytes([chance.choice(b'0189-e",:[]{}\xff')]) + text[place + 1 :]
        case _:
            container[key] = chance.choice(JUNK)
    return json.dumps(document).encode()


def load_and_use(path):
    """Whether the file loads. If it does, the model must work, or refuse with a `ValueError`."""
    try:
        model = load(path)
    except ValueError:
        return False
    pickle.loads(pickle.dumps(model))
    model.save(path)
    tree = getattr(model, "estimators_", [model])[0]
    assert tree.to_text()
    assert tree.to_dot()
    assert tree.rules().n_rows == tree.get_n_leaves()
    assert len(model.feature_importances_) == model.n_features_in_
    for use in (
        lambda: model.predict(rows_for(model)),
        lambda: tree.explain(rows_for(model)[:1]),
        tree.to_sql,
        model.to_onnx,
        model.to_sklearn,
    ):
        with suppress(ValueError):
            use()
    return True


@pytest.mark.filterwarnings("ignore::UserWarning")
@every_kept_model
def test_a_mutated_file_is_refused_or_works(path, tmp_path):
    chance, text, n_loaded = random.Random(path.stem), path.read_bytes(), 0
    for _ in range(N_MUTATIONS):
        (tmp_path / "mutant.json").write_bytes(mutated(text, chance))
        n_loaded += load_and_use(tmp_path / "mutant.json")
    assert 0 < n_loaded < N_MUTATIONS / 2
