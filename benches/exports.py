"""Each export's time for each byte that it writes, as the tree grows; and saving and loading.

Usage: python benches/exports.py [NODES]
"""

import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

from datasets import regression
from harness import best_time, duration, outcome

from rtree.io import load
from rtree.tree import DecisionTreeRegressor

# How much longer a byte may take in a tree 16 times the size, and the time to save or to load.
MOST_GROWTH, MOST_SECONDS = 1.5, 1.0

# For each export, how to make it and how to count its bytes.
EXPORTS = {
    "to_text": (lambda tree: tree.to_text(), len),
    "rules": (lambda tree: tree.rules(), lambda table: sum(map(len, table["rule"]))),
    "to_dot": (lambda tree: tree.to_dot(max_leaves=None, max_depth=None), len),
    "to_sql": (lambda tree: tree.to_sql(), len),
    "to_onnx": (lambda tree: tree.to_onnx(), lambda model: model.ByteSize()),
    "to_sklearn": (lambda tree: tree.to_sklearn(), lambda model: len(pickle.dumps(model))),
    "pickle": (pickle.dumps, len),
}


def full_tree(n_nodes):
    """Every row gets a leaf of its own."""
    return DecisionTreeRegressor().fit(*regression(n_nodes // 2))


def time_exports(trees):
    print(f"{'a byte, at nodes':<18}", *(f"{tree.tree_.node_count:>10,}" for tree in trees))
    for name, (export, count_bytes) in EXPORTS.items():
        sizes = [count_bytes(export(tree)) for tree in trees]
        times = [best_time(partial(export, tree), budget=0.5) for tree in trees]
        rates = [time / size for time, size in zip(times, sizes, strict=True)]
        growth = rates[-1] / rates[0]
        print(
            f"{name:<18}",
            *(f"{duration(rate):>10}" for rate in rates),
            f"  {sizes[-1] / 1e6:6.1f} MB in {duration(times[-1]):>8}",
            f"  growth {growth:.2f}x (at most {MOST_GROWTH}x: {outcome(growth, MOST_GROWTH)})",
            flush=True,
        )


def time_saving(tree):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "tree.json")
        for name, call in {"save": tree.save, "load": load}.items():
            seconds = best_time(partial(call, path))
            print(
                f"{name} {tree.tree_.node_count:,} nodes, {path.stat().st_size / 1e6:.1f} MB: "
                f"{duration(seconds)} (at most {MOST_SECONDS} s: {outcome(seconds, MOST_SECONDS)})"
            )


if __name__ == "__main__":
    largest = int(sys.argv[1]) if len(sys.argv) > 1 else 600_000
    trees = [full_tree(largest // part) for part in (16, 4, 1)]
    time_exports(trees)
    time_saving(trees[-1])
    row = regression(1)[0]
    print("explain one row:", duration(best_time(partial(trees[-1].explain, row))))
