"""The chart of the performance page."""

import numpy as np
from harness import duration
from matplotlib.figure import Figure

COLOURS = ["#0072B2", "#E69F00", "#999999"]


def draw(results, path):
    """`results` holds each fit's seconds by library, with ours first."""
    libraries = list(next(iter(results.values())))
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    height = 0.8 / len(libraries)
    for place, (library, colour) in enumerate(zip(libraries, COLOURS, strict=False)):
        seconds = [times[library] for times in results.values()]
        rows = np.arange(len(results)) + (place + 0.5) * height - 0.4
        bars = axes.barh(rows, seconds, height, label=library, color=colour)
        axes.bar_label(bars, [duration(each) for each in seconds], padding=3, fontsize=8)
    axes.set_yticks(range(len(results)), list(results))
    axes.set(xscale="log", xlabel="seconds to fit one tree (log scale; shorter is faster)")
    axes.margins(x=0.1, y=0.02)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(libraries), frameon=False)
    figure.savefig(path, dpi=110)
