"""Runs scikit-learn's installed tree tests with our two CART classes in place of its own.

    python tests/scikit_learn_suite.py [pytest options]

It fails if a test fails that `scikit_learn_failures.toml` does not explain, if a listed one passes,
or if too few of the tests that fit one of our trees pass.
"""

import sys
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

import rtree.tree
from rtree.tree._base import BaseTree

MODULES = ["sklearn.tree.tests.test_tree", "sklearn.tree.tests.test_monotonic_tree"]
CLASSES = ["DecisionTreeClassifier", "DecisionTreeRegressor"]
# These have cases of their own, and never use the two classes.
OTHER_ESTIMATORS = ["ExtraTree", "RandomForest"]
LEAST_SHARE_PASSED = 0.85


class Swap:
    """A pytest plugin that marks the expected failures, and counts the tests that use our trees."""

    def __init__(self):
        listing = Path(__file__).with_name("scikit_learn_failures.toml").read_text("utf-8")
        self.failures = tomllib.loads(listing)["failures"]
        self.has_used_ours = False
        self.outcomes = []

    def pytest_configure(self):
        # Imported first, so that the forests keep their own trees.
        import sklearn.ensemble

        for name in CLASSES:
            setattr(sklearn.tree, name, getattr(rtree.tree, name))
        read_training = BaseTree._read_training

        def spy(*arguments):
            self.has_used_ours = True
            return read_training(*arguments)

        BaseTree._read_training = spy

    def pytest_collection_modifyitems(self, items):
        items[:] = [each for each in items if not any(n in each.name for n in OTHER_ESTIMATORS)]
        for item in items:
            for failure in self.failures:
                # Brackets are part of a test's name, and not a set of characters.
                if any(
                    fnmatchcase(item.name, test.replace("[", "[[]")) for test in failure["tests"]
                ):
                    item.add_marker(pytest.mark.xfail(reason=failure["reason"], strict=True))

    def pytest_runtest_setup(self):
        self.has_used_ours = False

    def pytest_runtest_logreport(self, report):
        has_failed = report.failed or hasattr(report, "wasxfail")
        if report.when == "call" and (has_failed or (report.passed and self.has_used_ours)):
            self.outcomes.append(report.passed)


def main():
    swap = Swap()
    options = ["-q", "-p", "no:cacheprovider", "--import-mode=importlib", *sys.argv[1:]]
    status = pytest.main([*options, "--pyargs", *MODULES], plugins=[swap])
    passed, total = sum(swap.outcomes), len(swap.outcomes)
    print(f"{passed} of the {total} tests that use our trees pass ({passed / max(total, 1):.1%})")
    return status or int(total == 0 or passed < LEAST_SHARE_PASSED * total)


if __name__ == "__main__":
    sys.exit(main())
