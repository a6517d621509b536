"""CART (Breiman, Friedman, Olshen and Stone, 1984): the best two-way split of each node."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import fsum, inf, isfinite, nextafter

from rtree.reference.categories import Groups
from rtree.reference.criteria import entropy
from rtree.reference.growth import grow
from rtree.reference.search import Candidate, Search
from rtree.reference.settings import Settings
from rtree.reference.tree import Node, Row, Split, total_weight


def grow_cart(rows: Iterable[Row], settings: Settings) -> Node:
    """Grows a classification or regression tree."""
    if (settings.max_features or settings.random_splits) and not settings.draws:
        raise ValueError("max_features and random_splits need draws")
    return grow(rows, settings, _choose)


def _choose(search: Search) -> Candidate | None:
    best, settings = _best_offer(search), search.settings
    if best and settings.criterion.name == "classification_error" and best.gain <= search.tolerance:
        # No split removes an error, and the first would cut off a single row, so Gini decides.
        by_gini = replace(settings, criterion=replace(settings.criterion, name="gini"))
        if other := _best_offer(replace(search, settings=by_gini)):
            return replace(other, gain=0.0)
    return best


def _best_offer(search: Search) -> Candidate | None:
    settings = search.settings
    draws = settings.draws(search.path) if settings.draws else {}
    features = list(draws if settings.max_features else range(len(settings.n_levels)))
    offers: list[Candidate] = []
    for n_tried, feature in enumerate(features):
        if offers and n_tried >= (settings.max_features or inf):
            break
        if settings.random_splits:
            offer = search.best([_random_split(search, feature, draws[feature])])
        else:
            offer = _best_split(search, feature)
        if offer:
            offers.append(offer)
    if offers and settings.gain_ratio:
        return _greatest_gain_ratio(search, offers)
    return search.best(offers)


def _best_split(search: Search, feature: int) -> Candidate | None:
    if search.settings.n_levels[feature]:
        return Groups(search, feature).best_split()
    splits = list(search.cuts(feature))
    if search.values(feature) and search.has_missing(feature):
        splits.append(_present_against_missing(feature))
    return search.best(map(search.score, splits))


def _present_against_missing(feature: int) -> Split:
    return Split(feature, threshold=inf, missing=1)


def _random_split(search: Search, feature: int, uniform: Sequence[float]) -> Candidate | None:
    if search.settings.n_levels[feature]:
        return Groups(search, feature).random_split(uniform)
    values, has_missing = search.values(feature), search.has_missing(feature)
    if len(values) < 2:
        return search.score(_present_against_missing(feature)) if values and has_missing else None
    finite = [value for value in values if isfinite(value)] or [0.0]
    low, high = finite[0], finite[-1]
    threshold = min(max(low * (1 - uniform[0]) + high * uniform[0], low), high)
    threshold = min(threshold, nextafter(values[-1], -inf))
    missing = (0 if uniform[1] < 0.5 else 1) if has_missing else None
    return search.score(Split(feature, threshold, missing=missing))


def _greatest_gain_ratio(search: Search, offers: list[Candidate]) -> Candidate:
    def split_information(offer: Candidate) -> float:
        return entropy([total_weight(part) for part in offer.parts])

    # A lopsided split has a small divisor, so only offers of at least average gain compete.
    average = fsum(offer.gain for offer in offers) / len(offers)
    eligible = [offer for offer in offers if offer.gain >= average - search.tolerance]
    greatest = max((o.gain - search.tolerance) / split_information(o) for o in eligible)
    return next(o for o in eligible if o.gain / split_information(o) >= greatest)
