"""The reference on its own, against answers that were worked by hand or by other programs."""

from math import inf, nan

import pytest

import oracles
from rtree.reference import Criterion, Row, Settings, grow_c45, grow_cart, grow_id3


def cart(x, y, weights=None, criterion="gini", n_levels=0, **settings):
    rows = [Row([a], [b], w) for a, b, w in zip(x, y, weights or [1] * len(x), strict=True)]
    n_classes = [max(y) + 1] if criterion == "gini" else []
    return grow_cart(rows, Settings(Criterion(criterion, n_classes), [n_levels], **settings))


def loss(tree):
    return sum(leaf.weight * leaf.impurity for leaf in tree.leaves())


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([2e-9, 4e-9, 6e-9, 8e-9], [0, 0, 1, 1]),
        ([1.5e308, 1.7e308], [0, 1]),
        ([-inf, -2, 5, inf], [0, 1, 1, 2]),
        ([7, nan, 7, nan], [0, 1, 0, 1]),
        ([1, 2, 8, 9, nan], [0, 0, 1, 1, 0]),
        ([1, 2, 8, 9, nan], [0, 0, 1, 1, 1]),
    ],
)
def test_fits_awkward_features(x, y):
    tree = cart(x, y)
    assert [tree.predict([value])[0].index(1.0) for value in x] == y


@pytest.mark.parametrize("weight", [1, 0.1, 1e-170, 1e170])
def test_a_tie_goes_to_the_lowest_threshold(weight):
    assert cart(range(6), [0, 0, 1, 0, 1, 1], [weight] * 6, max_depth=1).split.threshold == 1.5


def test_a_row_of_no_weight_places_no_threshold():
    assert cart([0, 1, 9, 10], [2, 2, 99, 8], [1, 1, 0, 1], "squared_error").split.threshold == 5.5


def test_variance_far_from_zero():
    tree = cart(range(8), [1e8] * 5 + [1e8 + 1] * 3, criterion="squared_error")
    assert (tree.impurity, len(tree.leaves())) == (15 / 64, 2)


def test_weighted_medians():
    tree = cart(range(6), [4, 4, 9, 4, 7, 7], [5, 2, 3, 1, 2, 2], "absolute_error", max_depth=1)
    assert (tree.split.threshold, loss(tree)) == (1.5, 9)


def test_a_subset_that_ordering_by_mean_misses():
    x, y = [0, 0, 0, 1, 1, 1, 2, 2, 2], [0, 0, 90, 10, 10, 10, 0, 0, 0]
    tree = cart(x, y, criterion="absolute_error", n_levels=3, max_depth=1)
    assert (tree.split.levels, loss(tree)) == (({0, 2}, {1}), 90)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_many_levels_need_one_leaf_for_each_class(n_classes):
    tree = cart(range(30), [level % n_classes for level in range(30)], n_levels=30)
    assert len(tree.leaves()) == n_classes


def test_a_split_of_no_gain_leads_to_xor():
    rows = [Row([a, b], [a ^ b]) for a in (0, 1) for b in (0, 1)]
    assert loss(grow_cart(rows, Settings(Criterion("gini", [2]), [0, 0]))) == 0


def test_random_splits_need_draws():
    with pytest.raises(ValueError, match="need draws"):
        cart([0, 1], [0, 1], random_splits=True)


@pytest.mark.parametrize("case", oracles.cases("*.id3") + oracles.cases("*.j48-unpruned"))
def test_weka_trees(case):
    expected = oracles.expected(case)
    data = oracles.dataset(expected["dataset"])
    grow, least = (grow_id3, 1) if expected["algorithm"] == "id3" else (grow_c45, 2)
    criterion = Criterion("entropy", [len(data.classes)])
    tree = grow(data.rows, Settings(criterion, data.n_levels, min_samples_leaf=least))

    for node, weka in zip(tree.walk(), oracles.preorder(expected["tree"]), strict=True):
        test = (data.features[node.split.feature], node.split.threshold) if node.split else None
        assert test == ((weka["feature"], weka.get("threshold")) if "feature" in weka else None)
        assert [node.weight * p for p in node.value[0]] == pytest.approx(weka["class_weights"])
    for row, probabilities in zip(data.rows, expected["predictions"], strict=True):
        assert tree.predict(row.x)[0] == pytest.approx(probabilities, abs=1e-9)


@pytest.mark.parametrize("case", oracles.cases("[ik]*.rpart-*") + oracles.cases("*.rpart-anova-*"))
def test_rpart_trees_are_the_top_of_ours(case):
    expected = oracles.expected(case)
    data, options = oracles.dataset(expected["dataset"]), expected["options"]
    name = {"gini": "gini", "information": "entropy", "anova": "squared_error"}[
        options["criterion"]
    ]
    settings = Settings(
        Criterion(name, [len(data.classes)] if data.classes else []),
        data.n_levels,
        min_samples_split=options["minsplit"],
        min_samples_leaf=options["minbucket"],
    )
    pending = [(grow_cart(data.rows, settings), expected["tree"])]
    while pending:
        node, rpart = pending.pop()
        assert node.weight == rpart["weight"]
        if "children" not in rpart:
            continue
        assert data.features[node.split.feature] == rpart["feature"]
        children = rpart["children"]
        if "threshold" in rpart:
            assert node.split.threshold == pytest.approx(rpart["threshold"])
        else:
            left = {data.levels[rpart["feature"]][code] for code in node.split.levels[0]}
            assert left in (set(rpart["left_levels"]), set(rpart["right_levels"]))
            children = children if left == set(rpart["left_levels"]) else children[::-1]
        pending.extend(zip(node.children, children, strict=True))


def test_classification_error_keeps_the_digits_of_a_light_class():
    rows = [Row([0.0], [0], 1.0), Row([0.0], [1], 1e-20)]
    assert Criterion("classification_error", [2]).impurity(rows) == pytest.approx(1e-20, abs=1e-32)
