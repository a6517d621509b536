"""C4.5 against Weka's J48 on flights, whole and with gaps, and `split_table` on a large table.

    python benches/c45.py [--rows 100000]

It needs Debian's weka and GNU time. J48's time is the build time that it reports, which leaves out
starting Java and reading the file; rtree's is the whole `fit`, from a frame. Each runs in a process
of its own, whose peak memory includes its runtime and its copy of the data.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
from harness import best_time, duration, report

from rtree.impurity import split_table
from rtree.tree import C45Classifier

WEKA = "/usr/share/java/weka.jar"


def flights(n_rows, missing_share):
    X, y = datasets.flights_frame()
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(len(X), n_rows, replace=False))
    X = X.iloc[rows].astype(dict.fromkeys(datasets.FLIGHT_CATEGORIES, "category"))
    X = X.mask(rng.random(X.shape) < missing_share)
    return X.assign(late=pd.Categorical.from_codes(y[rows], ["no", "yes"]))


def write_arff(table, path):
    lines = ["@relation flights"]
    for name, column in table.items():
        is_nominal = isinstance(column.dtype, pd.CategoricalDtype)
        kind = "{" + ",".join(column.cat.categories) + "}" if is_nominal else "numeric"
        lines.append(f"@attribute {name} {kind}")
    path.write_text(
        "\n".join([*lines, "@data", table.to_csv(header=False, index=False, na_rep="?")])
    )


def run(*command):
    """The seconds and leaves that a command reports in J48's words, and its peak memory."""
    # GNU time is the parent, because a child's peak starts at the size of the process that forks.
    timed = ["/usr/bin/time", "-f", "%M", *map(os.fspath, command)]
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    seconds = re.search(r"Time taken to build model: (\S+)", done.stdout)
    leaves = re.search(r"Number of Leaves\s*:\s*(\d+)", done.stdout)
    if not (seconds and leaves):
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    peak = int(done.stderr.split()[-1])
    before = re.search(r"Kilobytes before the fit: (\d+)", done.stdout)
    rise = f" ({(peak - int(before[1])) / 1024:,.0f} MB added by the fit)" if before else ""
    return float(seconds[1]), int(leaves[1]), f"{peak / 1024:,.0f} MB{rise}"


def fit(path):
    X = pd.read_pickle(path)
    y, model = X.pop("late"), C45Classifier()
    print("Kilobytes before the fit:", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    print("Time taken to build model:", best_time(lambda: model.fit(X, y)))
    print("Number of Leaves:", model.get_n_leaves())


def compare_with_j48(n_rows, missing_share, target):
    table = flights(n_rows, missing_share)
    with tempfile.TemporaryDirectory() as folder:
        arff, frame = Path(folder, "flights.arff"), Path(folder, "flights.pickle")
        write_arff(table, arff)
        table.to_pickle(frame)
        ours = run(sys.executable, __file__, "--fit", frame)
        j48 = run("java", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t", arff)
    report(f"C4.5, {n_rows:,} rows, {missing_share:.0%} missing", ours[0], j48[0], target, "J48")
    print(f"    leaves: rtree {ours[1]:,}, J48 {j48[1]:,}")
    print(f"    peak memory: rtree {ours[2]}, J48 {j48[2]}", flush=True)


def rank(name, X, y):
    seconds = best_time(lambda: split_table(X, y))
    print(f"split_table, {name}, {X.shape[0]:,} x {X.shape[1]}: {duration(seconds)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--rows", type=int, default=100_000, help="split_table gets 5 times as many"
    )
    parser.add_argument("--fit", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.fit:
        return fit(arguments.fit)
    compare_with_j48(arguments.rows, 0.0, target=50)
    compare_with_j48(arguments.rows, 0.2, target=None)
    rank("continuous", *datasets.continuous(5 * arguments.rows))
    rank("flights", *(part[: 5 * arguments.rows] for part in datasets.flights_frame()))


if __name__ == "__main__":
    main()
