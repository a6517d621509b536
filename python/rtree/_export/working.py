"""Puts the core's retracing of a tree into words: a node's competitors, and the steps of growth."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from rtree._export.outline import Condition, Cut, Interval, Levels, Visit
from rtree._export.words import Words, count_text, counted
from rtree._table import Table
from rtree._table.scores import ascending, left_after, ratio_of

if TYPE_CHECKING:
    from rtree._native import Entry, Group, Parts, Trial, Working

_STEPS_AT_A_PROMPT = 20
_MOST_SUMMED_BRANCHES = 6
_IMPURITY_NAMES = {"gini": "Gini", "poisson": "half Poisson deviance"}


@dataclass(frozen=True, slots=True)
class Step:
    """What happened at one node. Print it to read the working.

    Attributes
    ----------
    node : int
        Its number, as `apply` and `tree_` count them.
    condition : str
        The test that leads to it from its parent.
    impurity : float
    competitors : Table
        As from `competitors`, but empty where growth did not search.
    decision : str
        The split that it took, or why it is a leaf.
    """

    node: int
    condition: str
    impurity: float
    competitors: Table
    decision: str
    _text: str = field(repr=False)

    def __repr__(self) -> str:
        return self._text


class Steps(tuple[Step, ...]):
    """A `Step` for each node, in preorder. `print` shows all of them; a prompt shows the first."""

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))

    def __repr__(self) -> str:
        rest = len(self) - _STEPS_AT_A_PROMPT
        note = [f"... and {counted(rest, 'more node')}; print() shows all"] if rest > 0 else []
        return "\n\n".join([*map(str, self[:_STEPS_AT_A_PROMPT]), *note])


class Narrator:
    """Explains the nodes of a tree that was grown with `params`, and then pruned if `is_pruned`."""

    def __init__(self, words: Words, params: Mapping[str, Any], is_pruned: bool) -> None:
        self.words, self.outline = words, words.outline
        self.params, self.is_pruned = params, is_pruned
        self.is_c45 = params["algorithm"] == "c45"
        self.uses_ratio = self.is_c45 or params["algorithm"] == "gain_ratio_cart"
        self.is_random = params["algorithm"] == "random_cart"
        self.is_sampled = params.get("max_features") is not None
        name = params["impurity"]
        self.impurity_name = _IMPURITY_NAMES.get(name, name.replace("_", " "))

    def competitors(self, working: Working) -> Table:
        """A row for each entry: the chosen one, and then the others from best to worst."""
        entries = working["entries"]

        def numbers(name: str) -> Any:
            trials: Iterator[Any] = (entry["trial"] or {} for entry in entries)
            return np.array([trial.get(name) for trial in trials], np.float64)

        gain, information = numbers("gain"), numbers("split_information")
        columns: dict[str, Any] = {
            "feature": np.array([self.outline.features[e["feature"]].name for e in entries], str),
            "split": np.array([self._split(entry) for entry in entries], object),
            "threshold": numbers("threshold"),
        }
        if not self.is_c45:
            columns["weighted_impurity"] = left_after(working["rows"]["impurity"], gain)
        columns["gain"] = score = gain
        if self.is_c45:
            columns["penalty"] = numbers("penalty")
        if self.uses_ratio:
            columns["split_information"] = information
            columns["gain_ratio"] = score = ratio_of(gain - numbers("penalty"), information)
        outcomes = [self._outcome(entry, working) for entry in entries]
        columns["outcome"] = np.array(outcomes, object)
        is_chosen = [entry["verdict"] == "chosen" for entry in entries]
        order = ascending(np.where(is_chosen, -np.inf, -np.minimum(score, np.finfo(float).max)))
        return Table({name: column[order] for name, column in columns.items()})

    def step(self, working: Working, visit: Visit) -> Step:
        """The node's working, with its features in column order."""
        node, branch = visit.node, visit.branch
        condition = "all rows"
        lines = [f"Node {node}: {condition}"]
        if branch:
            condition = f"{self.words.name(branch.feature)} {self.words.test(visit)}"
            lines = [f"Node {node}, from node {branch.parent}: {condition}"]
        if working["rows"]["n_rows"]:
            lines.append(f"  {self._group(working['rows'])}")
        for entry in working["entries"]:
            lines.extend(f"  {line}" for line in self._entry_lines(entry, working))
        if self.outline.is_leaf(node):
            predictions = "; ".join(self.words.predictions(node))
            decision = f"Leaf {predictions}: {self._why_a_leaf(working)}"
        else:
            decision = f"Split on {self.words.name(self.outline.arrays['feature'].item(node))}"
        text = "\n".join([*lines, f"  {decision}"])
        table = self.competitors(working)
        return Step(node, condition, working["rows"]["impurity"], table, decision, text)

    def _entry_lines(self, entry: Entry, working: Working) -> Iterator[str]:
        name, outcome = self.words.name(entry["feature"]), self._outcome(entry, working)
        trial = entry["trial"]
        if trial is None or trial["parts"] is None:
            yield f"{name}: {outcome}"
            return
        yield name
        for branch, group in trial["parts"]["branches"]:
            test = self.words.predicate(entry["feature"], _condition(trial, branch))
            yield f"  {test}: {self._group(group)}"
        for line in self._arithmetic(trial, trial["parts"], working["rows"]):
            yield f"  {line}"
        yield f"  -> {outcome}"

    def _arithmetic(self, trial: Trial, parts: Parts, rows: Group) -> Iterator[str]:
        number, known = self._number, parts["known"]
        groups = [group for _, group in parts["branches"]]
        weighted = math.fsum(g["weight"] / known["weight"] * g["impurity"] for g in groups)
        terms = [f"{_share(group, known)} * {number(group['impurity'])}" for group in groups]
        spelled_out = f"{' + '.join(terms)} = " if len(terms) <= _MOST_SUMMED_BRANCHES else ""
        gain = f"{number(known['impurity'])} - {number(weighted)}"
        if known["n_rows"] < rows["n_rows"]:
            yield f"is not missing: {self._group(known)}"
            gain = f"{_share(known, rows)} * ({gain})"
        yield f"weighted {self.impurity_name} = {spelled_out}{number(weighted)}"
        yield f"gain = {gain} = {number(trial['gain'])}"
        net, information = trial["gain"] - trial["penalty"], trial["split_information"]
        if trial["penalty"]:
            less = f"{number(trial['gain'])} - {number(trial['penalty'])}"
            yield f"gain less the penalty for choosing a threshold = {less} = {number(net)}"
        if self.uses_ratio and net >= 0:
            ratio = number(ratio_of(net, information))
            yield f"gain ratio = {number(net)} / {number(information)} = {ratio}"

    def _group(self, group: Group) -> str:
        """Its class counts or its size and predictions, and its impurity."""
        words, values = self.words, iter(group["value"])
        if self.outline.is_classifier:
            texts = []
            for output, width in enumerate(self.outline.tree.output_widths):
                shares = [(index, next(values)) for index in range(width)]
                texts.append(
                    ", ".join(
                        f"{count_text(share * group['weight'])} {words.label(output, index)}"
                        for index, share in shares
                        if share
                    )
                )
            contents = "; ".join(words.per_output(texts))
        else:
            centre = "median" if self.params["impurity"] == "absolute_error" else "mean"
            texts = [f"{centre} {words.number(*pair)}" for pair in enumerate(values)]
            contents = "; ".join([counted(group["n_rows"], "row"), *words.per_output(texts)])
        return f"{contents}; {self.impurity_name} {self._number(group['impurity'])}"

    def _number(self, value: float) -> str:
        return f"{value:.{self.words.digits}g}" if self.words.digits else repr(float(value))

    def _split(self, entry: Entry) -> str:
        """The first branch's condition, where there are two."""
        trial = entry["trial"]
        if trial is None:
            return ""
        if trial["threshold"] is None and trial["subsets"] is None:
            return "each level"
        return self.words.predicate(entry["feature"], _condition(trial, 0))

    def _outcome(self, entry: Entry, working: Working) -> str:
        verdict, is_leaf = entry["verdict"], self.outline.is_leaf(working["node"])
        lower = "lower gain ratio" if self.uses_ratio else "less gain"
        match verdict:
            case "chosen":
                return f"best, but {self._why_a_leaf(working)}" if is_leaf else "chosen"
            case "declined" | "not_searched":
                return self._why_a_leaf(working)
            case "constant":
                return "does not vary here"
            case "not_allowed":
                return self._why_no_split(entry["feature"])
            case "penalised":
                return "gain does not cover the penalty"
            case "worse":
                return lower
            case "below_average" if self.is_sampled:
                return "gain is below the average of all features, drawn or not"
            case "below_average":
                return f"gain is below the average of {self._number(working['average_gain'] or 0)}"
            case "tied" if self.params["impurity"] == "classification_error" and not (
                (entry["trial"] and entry["trial"]["gain"]) or self.is_sampled or self.is_random
            ):
                return "tied at no gain, where Gini decides"
            case "tied" if (self.is_sampled or self.is_random) and not is_leaf:
                return "tied, but not drawn first"
            case "tied" if entry["feature"] > self.outline.arrays["feature"].item(working["node"]):
                return "tied, and the earlier column wins"
        return f"{verdict}, but {self._why_passed_over()}"

    def _why_passed_over(self) -> str:
        if self.is_random:
            return "only random splits were tried"
        if self.is_sampled:
            below = " or below the average of those drawn" if self.uses_ratio else ""
            return f"not drawn{below}"
        if self.is_pruned:
            return "pruning raised this node's split from below"
        return "the tree was grown with other parameters"

    def _why_no_split(self, feature: int) -> str:
        params = self.params
        if self.is_c45 and not self.outline.features[feature].levels:
            return "no cut with enough cases on each side gains anything"
        monotonic = params.get("monotonic")
        limits = {
            "min_samples_leaf": self.is_c45 or params.get("min_samples_leaf", 1) > 1,
            "min_weight_fraction_leaf": params.get("min_weight_fraction_leaf"),
            "monotonic_cst": monotonic and monotonic[feature],
            "Poisson's need for a positive target": params["impurity"] == "poisson",
        }
        return f"no split meets {' and '.join(name for name, is_set in limits.items() if is_set)}"

    def _why_a_leaf(self, working: Working) -> str:
        params, n_rows = self.params, working["rows"]["n_rows"]
        if n_rows == 0:
            return "no row comes here, so it predicts as its parent does"
        if working["is_pure"]:
            return "the node is pure"
        if working["depth"] == params["max_depth"]:
            return "the node is at max_depth"
        if n_rows < params.get("min_samples_split", 2):
            return "the node has fewer rows than min_samples_split"
        if working["has_few_cases"] or (
            not self.is_c45 and n_rows < 2 * params.get("min_samples_leaf", 1)
        ):
            return "the node is too small for two children of min_samples_leaf"
        if working["would_split"]:
            return self._why_cut_back()
        if not any(entry["trial"] for entry in working["entries"]):
            return "no feature can split the node"
        if params.get("min_impurity_decrease"):
            return "the gain is below min_impurity_decrease"
        return "no split gains enough"

    def _why_cut_back(self) -> str:
        """Why a node with a good split is a leaf. The tree does not record which cause it was."""
        params = self.params
        causes = {
            "its subtree was pruned": self.is_pruned,
            "its subtree made no fewer errors, and was collapsed": self.is_c45
            and not self.is_pruned,
            "the tree reached max_leaf_nodes": params.get("max_leaf_nodes"),
            "no split drawn at random met the limits": self.is_random
            or (self.is_sampled and params.get("min_impurity_decrease")),
        }
        found = [cause for cause, applies in causes.items() if applies]
        return ", or ".join(found) or "the tree was grown with other parameters"


def _share(part: Group, whole: Group) -> str:
    return f"{count_text(part['weight'])}/{count_text(whole['weight'])}"


def _condition(trial: Trial, branch: int) -> Condition:
    takes_missing = trial["missing_branch"] == branch
    if trial["threshold"] is not None:
        cut = Cut(trial["threshold"], trial["margin"])
        return Interval(cut, None, takes_missing) if branch else Interval(None, cut, takes_missing)
    levels = trial["subsets"][branch] if trial["subsets"] else [branch]
    return Levels(frozenset(levels), False, takes_missing)
