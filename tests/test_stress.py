"""Threads, processes, signals, and arrays that are laid out or treated badly."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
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

from rtree import _native
from rtree._input import count_threads
from rtree.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from rtree.impurity import split_table
from rtree.pruning import CostComplexity
from rtree.tree import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and timer signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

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
def test_layouts_in_a_forest(lay_out):
    def results(X, y, weights):
        forest = RandomForestRegressor(20, max_depth=3, oob_score=True, random_state=0)
        importances = forest.fit(X, y, weights).oob_permutation_importance(X, y)["importance"]
        return np.concatenate([forest.predict(X), forest.oob_prediction_, importances])

    arrays = X[:300], Y[:300].astype(float), 1 + X[:300, 5] / 10
    assert_array_equal(results(*map(lay_out, arrays)), results(*arrays))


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
def alarm(handler, seconds, interval=0.0):
    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, seconds, interval)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def ctrl_c_after(seconds):
    return alarm(signal.default_int_handler, seconds)


@posix_only
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit_and_changes_nothing(n_jobs, expected):
    tree = DecisionTreeClassifier(max_depth=5, n_jobs=n_jobs).fit(X, Y).set_params(max_depth=None)
    # Alternating classes grow a chain, which would take hours at this length.
    rows = np.arange(1_000_000)
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.3):
        tree.fit(rows[:, np.newaxis], rows % 2)
    assert_array_equal(tree.predict_proba(X), expected)


@pytest.fixture(scope="module")
def long_calls():
    """Calls that would each keep one core busy for many seconds."""
    rows = np.arange(3000)
    chain = DecisionTreeClassifier(n_jobs=1).fit(rows[:, np.newaxis], rows % 2)
    forest = RandomForestClassifier(500, n_jobs=1).fit(X[:200, :1], Y[:200])
    deepest = np.broadcast_to(3000.0, (5_000_000, 1))
    leave_one_out = DecisionTreeClassifier(pruning=CostComplexity(cv=2000), max_depth=6, n_jobs=1)
    return {
        "tree": lambda: chain.predict(deepest),
        "forest": lambda: forest.predict(deepest),
        "extra_trees": lambda: ExtraTreesClassifier(10_000, n_jobs=1).fit(X, Y),
        "cross_validation": lambda: leave_one_out.fit(X, Y),
        "split_table": lambda: split_table(np.broadcast_to(X[:, :1], (len(X), 5000)), Y, n_jobs=1),
    }


@posix_only
@pytest.mark.parametrize(
    "name", ["tree", "forest", "extra_trees", "cross_validation", "split_table"]
)
def test_ctrl_c_stops_a_long_call_at_once(name, long_calls):
    # Counted in processor time, which a busy machine does not stretch.
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.2):
        long_calls[name]()
    assert time.process_time() - start < 0.2 + 0.5


@posix_only
def test_saving_and_loading_heed_signals_between_trees():
    trees = [DecisionTreeRegressor().fit(X[:3000], X[:3000, 0])._tree] * 60
    writing, reading = [], []
    with alarm(lambda *_: writing.append(None), 1e-3, 1e-3):
        document = _native.write_document("{}", trees)
    with alarm(lambda *_: reading.append(None), 1e-3, 1e-3):
        _native.read_document(document)
    assert min(len(writing), len(reading)) > 5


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


@pytest.mark.usefixtures("every_engine_path")
@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(3, max_depth=6, max_features=3),
        ExtraTreesClassifier(3, max_depth=6),
        DecisionTreeClassifier(max_depth=6, pruning=CostComplexity(cv=3)),
    ],
    ids=["bagged", "extra", "folds"],
)
def test_values_that_change_while_many_trees_grow_give_some_model(model):
    changing = X[:5000].copy()
    with scribbling(changing, [np.nan, np.inf, -1e300, 0, 0.5]):
        predictions = model.fit(changing, Y[:5000]).predict(changing)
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


# For a fresh interpreter, whose memory the other tests have not touched.
PRELUDE = """
import os, pickle, resource
import numpy as np, pytest
from rtree.ensemble import RandomForestClassifier
from rtree.tree import C45Classifier, DecisionTreeClassifier

def usage():
    with open("/proc/self/statm") as file:
        mapped, resident = (int(n) * resource.getpagesize() for n in file.read().split()[:2])
    return np.array([mapped, resident, len(os.listdir("/proc/self/task"))])

MODELS = [
    DecisionTreeClassifier(pruning="cost_complexity", n_jobs=2),
    C45Classifier(n_jobs=2),
    RandomForestClassifier(5, n_jobs=2),
]
"""


def run_alone(script):
    result = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


@linux_only
def test_refusals_need_little_memory():
    run_alone("""
resource.setrlimit(resource.RLIMIT_AS, (int(usage()[0]) + 2**28,) * 2)
rows = np.arange(200_000)
for model in MODELS:
    for X, y, message in [
        (np.broadcast_to(np.int8(0), (2**31, 1)), np.broadcast_to(0, 2**31), "rows, but the limit"),
        (np.broadcast_to(np.int8(0), (99, 2**24 + 1)), rows[:99] % 2, "features, but the limit"),
        (rows[:, np.newaxis], rows + 0.5, "continuous"),
        (rows[:, np.newaxis], rows, "continuous"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, y)
    model.fit(rows[:40, np.newaxis], rows[:40] % 2)
    with pytest.raises(MemoryError, match="predict in batches"):
        model.predict(np.broadcast_to(0.0, (10**9, 1)))
""")


@linux_only
def test_repeated_fits_leak_neither_memory_nor_threads():
    run_alone("""
random = np.random.default_rng(0)

def usage_after(n_rounds):
    for model in MODELS * n_rounds:
        X, y = random.normal(size=(2000, 6)), random.integers(3, size=2000)
        pickle.loads(pickle.dumps(model.fit(X, y))).predict_proba(X)
    return usage()

before = usage_after(10)
_, n_bytes, n_threads = usage_after(40) - before
# Keeping only each fit's X would take 11 MB.
assert n_bytes < 4e6 and n_threads <= 0, (n_bytes, n_threads)
""")


@linux_only
def test_a_call_does_not_wait_for_a_long_fit_in_another_thread():
    run_alone("""
import threading, time
rows = np.arange(1_000_000)

def start_fit(**options):
    fit = DecisionTreeClassifier(n_jobs=1, **options).fit
    thread = threading.Thread(target=fit, args=(rows[:, np.newaxis], rows % 2), daemon=True)
    thread.start()
    return thread

start = time.process_time()
start_fit()  # A chain, which would take hours.
while time.process_time() < start + 0.5:
    time.sleep(0.05)
stump = start_fit(max_depth=1)
stump.join(30)
assert not stump.is_alive()
""")
