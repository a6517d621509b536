"""The main table: one tree's fit and prediction against scikit-learn and the other peers."""

import argparse
import subprocess
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path

import datasets
import onnxruntime
import peers
from chart import draw
from harness import best_time, compare, duration, report, report_mean, trees_for
from sklearn.datasets import load_breast_cancer, load_iris

LIBRARIES = ["scikit-learn", "ydf", "scikit-learn-intelex", "xgboost-cpu", "lightgbm"]
LIBRARIES += ["onnxruntime", "numpy"]


def fits(options):
    results = {}
    for name, X, y, depth in datasets.eight_fits():
        ours, theirs = (partial(tree.fit, X, y) for tree in trees_for(y, max_depth=depth))
        times = {"rtree": best_time(ours), "scikit-learn": best_time(theirs)}
        report(name, *times.values(), target=20)
        if options.peers:
            others = {peer: best_time(fit) for peer, fit in peers.for_fit(X, y, depth).items()}
            fastest = min(others, key=others.__getitem__)
            report("", times["rtree"], others[fastest], 3, fastest)
            print("    " + ", ".join(f"{peer} {duration(time)}" for peer, time in others.items()))
            times["fastest other peer"] = others[fastest]
        results[name] = times
    for peer, target in [("scikit-learn", 50), ("fastest other peer", 6)][: 1 + options.peers]:
        report_mean(peer, (times[peer] / times["rtree"] for times in results.values()), target)
    if options.chart:
        draw(results, options.chart)


def mid(_):
    ratios = []
    for name, load in datasets.MID_SIZED.items():
        X, y = load()
        for depth in (8, None):
            ours, theirs = (partial(tree.fit, X, y) for tree in trees_for(y, max_depth=depth))
            label = f"{name} {X.shape}, {'depth 8' if depth else 'full'}"
            ratios.append(compare(label, ours, theirs, target=10, budget=0.5))
    report_mean("mid-sized", ratios, 25)


def small(_):
    for name, load, target in [("breast cancer", load_breast_cancer, 10), ("iris", load_iris, 3)]:
        X, y = load(return_X_y=True)
        compare(name, *(partial(tree.fit, X, y) for tree in trees_for(y)), target)


def predict(_):
    """onnxruntime runs scikit-learn's tree, in its quickest form: float32 and one output."""
    import skl2onnx  # Here, because it cannot be imported beside scikit-learn 1.10.

    for name, X, y, depth in datasets.eight_fits():
        n_fitted = 10_000 if name.startswith("images") else 100_000
        ours, theirs = (t.fit(X[:n_fitted], y[:n_fitted]) for t in trees_for(y, max_depth=depth))
        is_regression = y.dtype.kind == "f"
        model = skl2onnx.to_onnx(
            theirs, X[:1], options=None if is_regression else {"zipmap": False}
        )
        session = onnxruntime.InferenceSession(model.SerializeToString())
        first_output = [session.get_outputs()[0].name]
        for label, rows in [(f"{len(X):,} rows", X), ("one row", X[:1])]:
            time = best_time(partial(ours.predict, rows), 0.5)
            peer = best_time(partial(session.run, first_output, {"X": rows}), 0.5)
            report(f"{name}: {label}", time, peer, 2, "onnxruntime")
            report("", time, best_time(partial(theirs.predict, rows), 0.5), None)


def threads(_):
    ratios = []
    for name, X, y, depth in datasets.eight_fits():
        two, one = (
            partial(trees_for(y, max_depth=depth)[0].set_params(n_jobs=n).fit, X, y) for n in (2, 1)
        )
        ratios.append(compare(f"{name}: two threads", two, one, 1.8, "one thread", budget=3))
    report_mean("two threads", ratios, 1.8)


def memory(_):
    subprocess.run([sys.executable, Path(__file__).with_name("scaling.py"), "memory"], check=True)


PARTS = {part.__name__: part for part in (fits, mid, small, predict, threads, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default all")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="scikit-learn only")
    parser.add_argument("--chart", type=Path, help="where to draw the eight fits")
    options = parser.parse_args()
    print(", ".join(f"{library} {version(library)}" for library in LIBRARIES))
    for part in options.parts or PARTS:
        print(f"\n{part}", flush=True)
        PARTS[part](options)
