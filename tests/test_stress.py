"""Threads, processes, signals, and arrays that are laid out or treated badly."""

import gc
import multiprocessing
import os
import signal
import threading
import time
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from rtree._input import count_threads
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and timer signals")

# Large enough that both growth and prediction use the thread pool.
X = np.random.default_rng(0).normal(size=(20_000, 12))
Y = (X[:, 0] * X[:, 1] + X[:, 2] > 0).astype(int)


def probabilities(X=X, y=Y, n_jobs=2):
    return DecisionTreeClassifier(max_depth=5, n_jobs=n_jobs).fit(X, y).predict_proba(X)


@pytest.fixture(scope="module")
def expected():
    return probabilities(n_jobs=1)


def misaligned(array):
    buffer = np.zeros(array.nbytes + 1, np.uint8)
    moved = buffer[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    assert not moved.flags.aligned
    return moved


def packed(array):
    """Strides that are no multiple of the item's size."""
    records = np.zeros(array.shape, [("value", array.dtype), ("padding", np.uint8)])
    records["value"] = array
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "read-only": lambda array: np.broadcast_to(array, array.shape),
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "misaligned": misaligned,
    "packed": packed,
}


@pytest.mark.parametrize("lay_out", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("Tree", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_layouts(Tree, lay_out):
    arrays = X[:300], Y[:300].astype(float), np.abs(X[:300, 5])
    odd = [lay_out(array) for array in arrays]
    tree, plain = Tree(max_depth=4).fit(*odd), Tree(max_depth=4).fit(*arrays)
    assert_array_equal(tree.tree_.value, plain.tree_.value)
    assert_array_equal(tree.predict(odd[0]), plain.predict(arrays[0]))
    for after, before in zip(odd, arrays, strict=True):
        assert_array_equal(after, before)


def test_memory_mapped_arrays(tmp_path, expected):
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", Y)
    mapped = [np.load(tmp_path / name, mmap_mode="r") for name in ("X.npy", "y.npy")]
    assert_array_equal(probabilities(*mapped), expected)


def test_threads_fit_their_own_and_share_a_model(expected):
    shared = DecisionTreeClassifier(max_depth=5).fit(X, Y)
    with ThreadPoolExecutor(8) as pool:
        fits = [pool.submit(probabilities, n_jobs=n_jobs) for n_jobs in range(1, 7)]
        predictions = [pool.submit(shared.predict_proba, X) for _ in range(16)]
    for future in fits + predictions:
        assert_array_equal(future.result(), expected)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.filterwarnings("ignore:.*fork:RuntimeWarning")
def test_fits_before_and_after_a_fork(expected):
    assert_array_equal(probabilities(), expected)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(probabilities).get(timeout=60), expected)
    assert_array_equal(probabilities(), expected)


def test_a_model_goes_to_a_new_process_and_back(expected):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        tree = pool.submit(DecisionTreeClassifier(max_depth=5).fit, X, Y).result(timeout=120)
        assert_array_equal(pool.submit(tree.predict_proba, X).result(timeout=120), expected)


def test_joblib_workers_keep_to_their_share_of_the_cores(expected):
    tasks = [
        joblib.delayed(count_threads)(None),
        joblib.delayed(DecisionTreeClassifier(max_depth=5).fit)(X, Y),
    ]
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        threads, tree = joblib.Parallel(2)(tasks)
    assert threads == 1
    assert_array_equal(tree.predict_proba(X), expected)


@contextmanager
def ctrl_c_after(seconds):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@posix_only
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit_and_changes_nothing(n_jobs, expected):
    tree = DecisionTreeClassifier(max_depth=5, n_jobs=n_jobs).fit(X, Y).set_params(max_depth=None)
    # Alternating classes grow a chain, which would take hours at this length.
    rows = np.arange(1_000_000)
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.3):
        tree.fit(rows[:, np.newaxis], rows % 2)
    assert_array_equal(tree.predict_proba(X), expected)


@contextmanager
def scribbling(array, values):
    """Another thread keeps writing these values all over the array."""
    done = threading.Event()

    def scribble():
        random = np.random.default_rng(0)
        while not done.is_set():
            array.flat[random.integers(array.size, size=2000)] = random.choice(values, 2000)
            time.sleep(1e-4)

    thread = threading.Thread(target=scribble)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.usefixtures("every_engine_path")
@pytest.mark.parametrize("Tree", [DecisionTreeClassifier, DecisionTreeRegressor, C45Classifier])
@pytest.mark.parametrize("container", [np.array, sparse.csc_array])
def test_values_that_change_during_a_fit_give_some_tree(Tree, container):
    changing = container(X[:5000])
    cells = changing.data if sparse.issparse(changing) else changing
    with scribbling(cells, [np.nan, np.inf, -1e300, 0, 0.5]):
        tree = Tree(max_depth=6).fit(changing, Y[:5000])
        predictions = tree.predict(changing)
    assert ((predictions >= 0) & (predictions <= 1)).all()


@pytest.mark.parametrize("Tree", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_targets_that_change_during_a_fit_give_a_tree_or_an_error(Tree):
    y = Y.copy()
    with scribbling(y, [-5, 0, 1, 1000]):
        for _ in range(5):
            with suppress(ValueError, IndexError):
                assert Tree(max_depth=2).fit(X, y).get_depth() <= 2
    assert Tree(max_depth=2).fit(X, Y).get_depth() == 2


def test_a_model_holds_neither_its_data_nor_itself():
    data = X[:100].copy()
    tree = DecisionTreeClassifier().fit(data, Y[:100])
    tree.predict(data)
    references = weakref.ref(data), weakref.ref(tree)
    gc.disable()
    try:
        del data
        assert references[0]() is None
        del tree
        assert references[1]() is None
    finally:
        gc.enable()
