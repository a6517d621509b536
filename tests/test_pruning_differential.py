"""Each pruner of the core against the reference and, where it claims to be optimal, brute force."""

from dataclasses import replace
from itertools import product
from math import fsum
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from differential import as_nodes, assert_same_tree
from problems import (
    CLASS_IMPURITIES,
    NUMBER_IMPURITIES,
    c45_problems,
    constrained,
    examples,
    limited,
    problems,
    seeds,
)
from rtree import _native
from rtree.reference import Criterion
from rtree.reference import pruning as reference


def cart(impurities, **options):
    return st.one_of([problems(name, output_counts=(1, 1, 2), **options) for name in impurities])


def classification(**options):
    c45 = c45_problems(**options).map(lambda p: p.with_params(tie_order=[*range(p.n_classes[0])]))
    return limited(cart(CLASS_IMPURITIES, **options)) | problems("entropy", "id3", **options) | c45


def any_task(**options):
    return classification(**options) | limited(cart(NUMBER_IMPURITIES, **options))


SMALL = {"rows": (8, 18), "level_counts": (0, 0, 3)}
WHOLE_ROWS = cart(CLASS_IMPURITIES + NUMBER_IMPURITIES, **SMALL) | problems(
    "entropy", "id3", **SMALL
)
# With weights such as 0.1 + 0.2 and 0.3, rounding picks a leaf's class, and so its held-out errors.
CLEAR_TIES = ("none", "equal", "whole", "continuous")
RISKS = st.sampled_from(["error", "impurity"])


def one_thread():
    return 1


def sample(problem):
    return problem.values(), problem.targets(), problem.weights


def criterion(problem):
    return Criterion(problem.params["impurity"], problem.n_classes)


def node_risk(problem, risk):
    counts_errors = problem.n_classes and risk == "error"
    return reference.misclassified if counts_errors else reference.weighted_impurity


def without_zero_weights(problem):
    return problem if problem.weights is None else problem.take(problem.weights > 0)


def halves(problem):
    problem = without_zero_weights(problem)
    rows = np.arange(len(problem.y))
    return problem.take(rows[::2]), problem.take(rows[len(rows) > 1 :: 2])


def errors_on(problem, root):
    """Each node's error on the problem's rows, which go down the tree whole."""
    errors = dict.fromkeys(root.walk(), 0.0)
    for row in problem.rows():
        node = root
        while node:
            errors[node] += row.weight * reference.loss(criterion(problem), node.value, row)
            node = node.split and node.children[node.split.branch(row.x)]
    return errors


def all_subtrees(node):
    """The leaves of each subtree that has this root."""
    below = product(*map(all_subtrees, node.children)) if node.children else []
    return [[node], *([leaf for part in parts for leaf in part] for parts in below)]


def assert_smallest_optimum(pruned, root, cost):
    """`cost(leaves)` must be the least of any subtree, and no smaller subtree may tie with it."""
    candidates = [(cost(leaves), leaves) for leaves in all_subtrees(root)]
    limit = min(total for total, _ in candidates) + 1e-11 * cost([root])
    for leaf in min((leaves for total, leaves in candidates if total <= limit), key=len):
        leaf.make_leaf()
    assert_same_tree(as_nodes(pruned), root)


@examples(150)
@given(any_task(), RISKS)
def test_cost_complexity_path(problem, risk):
    tree = problem.core_tree()
    path = _native.Path(tree, risk, None, one_thread)
    expected = reference.cost_complexity_path(as_nodes(tree), node_risk(problem, risk))
    assert path.alphas() == pytest.approx([step.alpha for step in expected], rel=1e-7)
    assert path.risks() == pytest.approx([step.risk for step in expected])
    assert path.n_leaves().tolist() == [len(step.tree.leaves()) for step in expected]
    for index, step in enumerate(expected):
        assert_same_tree(as_nodes(path.subtree(index)), step.tree)
        assert path.step_at(path.alphas()[index]) == index


@examples(100)
@given(any_task(rows=(6, 40), weight_kinds=CLEAR_TIES), seeds)
def test_cross_validation(problem, seed):
    problem = without_zero_weights(problem)
    fold_of = np.random.default_rng(seed).permutation(len(problem.y)) % 3
    trainings = [problem.take(fold_of != fold) for fold in range(3)]
    is_poisson = problem.params["impurity"] == "poisson"
    if len(problem.y) < 3 or (is_poisson and not all(t.y.any(axis=0).all() for t in trainings)):
        return

    def reference_path(problem):
        root = as_nodes(problem.core_tree())
        return reference.cost_complexity_path(root, node_risk(problem, "error"))

    folds = [
        (reference_path(training), problem.take(fold_of == fold).rows())
        for fold, training in enumerate(trainings)
    ]
    expected = reference.cross_validate(reference_path(problem), folds, criterion(problem))
    risks, errors, _ = _native.Path(problem.core_tree(), "error", None, one_thread).cross_validate(
        sample(problem),
        problem.n_levels,
        problem.params,
        [(None, np.flatnonzero(fold_of == fold).astype(np.uint32)) for fold in range(3)],
        max_leaves=None,
        n_errors=1.0,
        threads=one_thread,
        progress=None,
    )
    assert risks == pytest.approx([risk for risk, _ in expected])
    assert errors == pytest.approx([error for _, error in expected], abs=1e-6 * risks.max())


@examples(150)
@given(any_task(rows=(2, 60), weight_kinds=CLEAR_TIES))
def test_reduced_error(problem):
    training, validation = halves(problem)
    tree = training.core_tree()
    expected = as_nodes(tree)
    reference.prune_reduced_error(expected, validation.rows(), criterion(problem))
    pruned = _native.prune_reduced_error(tree, sample(validation), one_thread)
    assert_same_tree(as_nodes(pruned), expected)


@examples(150)
@given(classification(rows=(1, 80)))
def test_pessimistic(problem):
    tree = problem.core_tree()
    expected = as_nodes(tree)
    reference.prune_pessimistic(expected)
    assert_same_tree(as_nodes(_native.prune_pessimistic(tree, None, one_thread)), expected)


@examples(250)
@given(classification(rows=(1, 80)), st.sampled_from([0.25, 0.02, 0.5]), st.booleans())
def test_error_based(problem, confidence, raises):
    tree = problem.core_tree()
    expected = as_nodes(tree)
    reference.prune_error_based(expected, problem.rows(), criterion(problem), confidence, raises)
    prune = _native.prune_with_raising if raises else _native.prune_error_based
    z = NormalDist().inv_cdf(1 - confidence)
    pruned = prune(tree, confidence, z, sample(problem) if raises else None, one_thread)
    assert_same_tree(as_nodes(pruned), expected)


@examples(100)
@given(any_task())
def test_the_training_rows_are_recognised(problem):
    tree = problem.core_tree()
    backwards = problem.take(np.arange(len(problem.y))[::-1])
    assert _native.is_training_set(tree, sample(backwards), False, one_thread)
    heavier = replace(problem, weights=np.array([2 * row.weight for row in problem.rows()]))
    assert not _native.is_training_set(tree, sample(heavier), False, one_thread)


@examples(60)
@given(WHOLE_ROWS, RISKS)
def test_no_subtree_beats_cost_complexity(problem, risk):
    tree = problem.core_tree()
    path, of_node = _native.Path(tree, risk, None, one_thread), node_risk(problem, risk)
    alphas = path.alphas()
    for alpha in [*alphas, *(alphas[:-1] + np.diff(alphas) / 2), alphas[-1] + 1]:
        root = as_nodes(tree)
        costs = {node: of_node(node) / root.weight + alpha for node in root.walk()}
        pruned = path.subtree(path.step_at(alpha))
        assert_smallest_optimum(pruned, root, lambda leaves, c=costs: fsum(map(c.get, leaves)))


@examples(100)
@given(WHOLE_ROWS, seeds)
def test_no_subtree_beats_reduced_error(problem, seed):
    random = np.random.default_rng(seed)
    is_noise = random.random((len(problem.y), 1)) < 0.4
    validation = replace(problem, y=np.where(is_noise, random.permutation(problem.y), problem.y))
    tree = problem.core_tree()
    root = as_nodes(tree)
    errors = errors_on(validation, root)
    pruned = _native.prune_reduced_error(tree, sample(validation), one_thread)
    assert_smallest_optimum(pruned, root, lambda leaves: fsum(map(errors.get, leaves)))


@examples(60)
@given(constrained(problems("gini", class_counts=(2,)) | problems("squared_error")))
def test_a_constrained_trees_risk_is_that_of_its_clipped_predictions(problem):
    path = _native.Path(problem.core_tree(), "error", sample(problem), one_thread)
    total = fsum(row.weight for row in problem.rows())
    for step, risk in enumerate(path.risks()):
        root = as_nodes(path.subtree(step))
        errors = errors_on(problem, root)
        assert risk == pytest.approx(fsum(map(errors.get, root.leaves())) / total)
