"""How a fit grows with its rows, the memory that it adds, and its serial share. For Linux."""

import argparse
import math
import multiprocessing
import os
import re
import statistics
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import datasets
import numpy as np
from harness import best_time, duration, outcome, trees_for


def table(n_rows, n_features, is_regression):
    random = np.random.default_rng(1)
    X = random.standard_normal((n_rows, n_features), np.float32)
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + random.normal(0, 0.3, n_rows)
    return X, y if is_regression else (y > 0).astype(np.int64)


def status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def fit_once(n_rows, n_features, is_regression, depth):
    """The fit's seconds, the most bytes that it added, and the bytes of X."""
    X, y = table(n_rows, n_features, is_regression)
    tree = trees_for(y, max_depth=depth)[0]
    # This resets the peak to what the process holds now.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = status_bytes("VmRSS"), time.perf_counter()
    tree.fit(X, y)
    return time.perf_counter() - start, status_bytes("VmHWM") - before, X.nbytes


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(fit_once, *arguments).result()


def task_name(is_regression, depth):
    return f"{'regression' if is_regression else 'two classes'}, {'depth 8' if depth else 'full'}"


def memory():
    for task in [(False, 8), (False, None), (True, 8), (True, None)]:
        _, added, size = in_new_process(2_000_000, 40, *task)
        share = f"{added / size:.2f} of X: {outcome(added, size)}"
        print(f"{task_name(*task):<24} adds {added / 1e6:4.0f} MB, {share}")


def rows():
    for task in [(False, None), (True, None)]:
        for n_rows in (200_000, 1_000_000, 5_000_000):
            seconds, added, _ = in_new_process(n_rows, 20, *task)
            per_step = duration(seconds / (n_rows * math.log2(n_rows)))
            print(
                f"{task_name(*task):<20} {n_rows:>9,} rows {duration(seconds):>8}"
                f"   {per_step} for each n log2 n   {added / n_rows:.0f} bytes a row"
            )


def time_alone(call, threads):
    """The seconds of `call` in which one thread at most has work, whether or not it has a core."""
    stats = [Path(f"/proc/self/task/{thread}/stat") for thread in threads]
    spans, is_done = [], threading.Event()

    def watch():
        last = time.perf_counter()
        while not is_done.wait(0.0005):
            n_running = sum(stat.read_text().rpartition(") ")[2][0] == "R" for stat in stats)
            before, last = last, time.perf_counter()
            spans.append((last - before) * (n_running <= 1))

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        call()
        is_done.set()
        watcher.result()
    return sum(spans)


def serial():
    """The share of a fit's one-thread time in which, of eight threads, only one has work."""
    for name, X, y, depth in datasets.eight_fits():
        tree = trees_for(y, max_depth=depth)[0]
        fit = partial(tree.fit, X, y)
        tree.n_jobs = 1
        whole = best_time(fit)
        tree.n_jobs = 8
        fit()
        threads = os.listdir("/proc/self/task")
        alone = statistics.mean(time_alone(fit, threads) for _ in range(math.ceil(3 / whole)))
        print(f"{name}: serial share {alone / whole:.1%}")


PARTS = {part.__name__: part for part in (memory, rows, serial)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default all")
    for part in parser.parse_args().parts or PARTS:
        PARTS[part]()
