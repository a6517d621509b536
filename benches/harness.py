"""Times calls side by side and prints their ratios against targets."""

import statistics
import time
from collections.abc import Callable, Iterable

import sklearn.tree

import rtree.tree


def trees_for(y, **params):
    """Our tree and scikit-learn's: regressors if `y` holds floats."""
    name = "DecisionTreeRegressor" if y.dtype.kind == "f" else "DecisionTreeClassifier"
    return [getattr(library.tree, name)(**params) for library in (rtree, sklearn)]


def best_time(call: Callable[[], object], budget: float = 2.0, most_runs: int = 2000) -> float:
    """The least seconds that `call` took, over as many runs as start within `budget` seconds."""
    times: list[float] = []
    while len(times) < most_runs and sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def outcome(value: float, limit: float) -> str:
    return "met" if value <= limit else "MISSED"


def verdict(ratio: float, target: float | None) -> str:
    if target is None:
        return f"{ratio:.3g}x"
    return f"{ratio:.3g}x (target {target:g}x: {outcome(target, ratio)})"


def compare(
    name: str,
    ours: Callable[[], object],
    peer: Callable[[], object],
    target: float | None = None,
    peer_name: str = "scikit-learn",
    budget: float = 2.0,
) -> float:
    """Prints and returns how many times faster `ours` is than `peer`."""
    return report(name, best_time(ours, budget), best_time(peer, budget), target, peer_name)


def report(
    name: str, ours: float, peer: float, target: float | None, peer_name: str = "scikit-learn"
) -> float:
    """Like `compare`, for times that are already measured."""
    times = f"rtree {duration(ours):>9}   {peer_name} {duration(peer):>9}"
    print(f"{name:<44} {times}   {verdict(peer / ours, target)}", flush=True)
    return peer / ours


def report_mean(name: str, ratios: Iterable[float], target: float | None = None) -> None:
    print(f"{name}: geometric mean {verdict(statistics.geometric_mean(ratios), target)}")
