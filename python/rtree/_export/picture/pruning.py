"""The risk of each tree on a cost-complexity path, against its size."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from rtree._export.picture.content import INK, PALETTE
from rtree._export.words import counted
from rtree._table import Table

_MOST_MARKERS = 60


def draw_pruning(table: Table, ax: Axes | None) -> Axes:
    if ax is None:
        _, ax = plt.subplots(layout="constrained")
    size, risk, error = table["n_leaves"], table["cv_risk"], table["cv_se"]
    style: dict[str, Any] = {
        "marker": "o" if table.n_rows <= _MOST_MARKERS else "",
        "markersize": 3,
    }
    ax.plot(size, table["train_risk"], color=PALETTE[1], label="training", **style)
    if np.isfinite(risk).any():
        ax.plot(size, risk, color=PALETTE[0], label="cross-validated, ± 1 SE", **style)
        ax.fill_between(size, risk - error, risk + error, color=PALETTE[0], alpha=0.2, linewidth=0)
        # Of equal risks, the smallest tree's sets the limit.
        best = np.lexsort((size, risk))[0]
        limit = risk[best] + error[best]
        ax.axhline(limit, color=PALETTE[0], linestyle=":", label="lowest risk + 1 SE")
    for n_leaves in size[table["chosen"]].tolist():
        label = f"chosen: {counted(n_leaves, 'leaf', 'leaves')}"
        ax.axvline(n_leaves, color=INK, linestyle="--", linewidth=1, label=label)
    if size.max() > 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if size.max() < 2000 else (1,)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="leaves", ylabel="risk")
    ax.legend()
    return ax
