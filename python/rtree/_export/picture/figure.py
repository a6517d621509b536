"""A picture drawn with matplotlib, with the root at the left.

Lengths are in points, and y runs down. Each box at the end of a branch has a row to itself, and
every child lies to the right of its parent and of its edge's label, so nothing can overlap.
"""

import textwrap
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from rtree._export.picture.content import EDGE, HIGHLIGHT, INK, Box, Picture

FONT_SIZE = 10.0
_LINE, _PAD, _GAP, _BAR, _BAR_WIDTH = 13.0, 5.0, 12.0, 9.0, 70.0
_NOTE_SIZE = 8.5
# Agg cannot draw more than 65,536 pixels a side.
_LARGEST_INCHES = 200


@dataclass
class _Place:
    """A box's left edge, middle and size, and where the line to its children turns."""

    width: float
    height: float
    x: float = _PAD
    y: float = 0.0

    @property
    def fork(self) -> float:
        return self.x + self.width + _GAP


def draw(picture: Picture, ax: Axes | None, font_size: float | None = None) -> "Pen":
    """Draws on `ax`, shrinking to fit it, or on a new figure of the picture's own size."""
    places, tree_height = _arrange(picture.boxes)
    width = max(place.x + place.width for place in places) + _PAD
    key = _Key(picture, max(width, 300.0), top=tree_height + _PAD)
    width, height = max(width, key.width), key.bottom + _PAD

    scale = (font_size or FONT_SIZE) / FONT_SIZE
    if ax is None:
        scale = min(scale, _LARGEST_INCHES * 72 / max(width, height))
        figure = plt.figure(figsize=(width * scale / 72, height * scale / 72), layout="none")
        ax = figure.add_axes((0, 0, 1, 1))
    room, dpi = ax.get_window_extent(), ax.figure.dpi
    room_x, room_y = room.width * 72 / dpi, room.height * 72 / dpi
    scale = min(scale if font_size else 1.4, room_x / width, room_y / height)
    ax.set_axis_off()
    spare_x, spare_y = (room_x / scale - width) / 2, (room_y / scale - height) / 2
    ax.set(xlim=(-spare_x, width + spare_x), ylim=(height + spare_y, -spare_y))

    pen = Pen(ax, scale)
    for box, place in zip(picture.boxes, places, strict=True):
        if box.parent is not None:
            pen.edge(box, places[box.parent], place)
        pen.box(box, place)
    for x, y, colour, text in key.entries:
        pen.block(x, y + (_LINE - _BAR) / 2, _BAR, colour)
        pen.write(text, x + _BAR + _PAD, y)
    pen.write(key.notes, _PAD, key.notes_top, size=_NOTE_SIZE, color="#555555")
    return pen


@lru_cache(maxsize=4096)
def _line_width(line: str, font: FontProperties) -> float:
    # Hinting can make small text a little wider than its outline.
    return 1.04 * text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]


def _width(text: str, size: float = FONT_SIZE, weight: str = "normal") -> float:
    font = FontProperties(size=size, weight=weight)
    return max(_line_width(line, font) for line in text.split("\n"))


def _height(text: str) -> float:
    return _LINE * (text.count("\n") + 1)


def _weights(box: Box) -> list[str]:
    return ["normal" if box.bars else "bold"] + ["normal"] * (len(box.lines) - 1)


def _arrange(boxes: list[Box]) -> tuple[list[_Place], float]:
    """Each box's place, and the height of them all."""
    places = []
    children: list[list[int]] = [[] for _ in boxes]
    for index, box in enumerate(boxes):
        widths = [_width(line, weight=w) for line, w in zip(box.lines, _weights(box), strict=True)]
        height = sum(map(_height, box.lines)) + (_BAR + 2) * len(box.bars)
        places.append(_Place(max(*widths, _BAR_WIDTH * bool(box.bars)) + 2 * _PAD, height + _PAD))
        if box.parent is not None:
            children[box.parent].append(index)

    def rise(index: int) -> float:
        label = _height(boxes[index].answer) + boxes[index].edge_width / 2 + 1
        return max(places[index].height / 2, label)

    # A row is also tall enough for the boxes above it, which sit between their first and last row.
    above, below = [0.0] * len(boxes), [0.0] * len(boxes)
    bottom = 0.0
    for index, (box, place) in enumerate(zip(boxes, places, strict=True)):
        above[index], below[index] = rise(index), place.height / 2
        if box.parent is not None and index == children[box.parent][0]:
            above[index] = max(above[index], above[box.parent] - _LINE)
        if box.parent is not None and index == children[box.parent][-1]:
            below[index] = max(below[index], below[box.parent] - _LINE)
        if children[index]:
            label_width = max(_width(boxes[child].answer) for child in children[index])
            for child in children[index]:
                places[child].x = place.fork + label_width + 2 * _GAP
        else:
            place.y = bottom + _PAD + above[index]
            bottom = place.y + below[index]
    for place, own in reversed(list(zip(places, children, strict=True))):
        if own:
            place.y = (places[own[0]].y + places[own[-1]].y) / 2
    return places, bottom + _PAD


class _Key:
    """The legend's entries and the notes, flowed into lines of about `width`."""

    def __init__(self, picture: Picture, width: float, top: float) -> None:
        self.entries: list[tuple[float, float, str, str]] = []
        x, y, bottom, self.width = _PAD, top, top, 0.0
        for colour, text in picture.legend:
            length = _BAR + _PAD + _width(text) + _GAP
            if x + length > width:
                x, y = _PAD, bottom
            self.entries.append((x, y, colour, text))
            x, bottom = x + length, max(bottom, y + _height(text) + 2)
            self.width = max(self.width, x)
        characters = int(width / (0.56 * _NOTE_SIZE))
        self.notes = "\n".join(textwrap.fill(note, characters) for note in picture.notes)
        self.notes_top = bottom
        self.width = max(self.width, _width(self.notes, _NOTE_SIZE) + 2 * _PAD)
        self.bottom = bottom + _height(self.notes)


class Pen:
    """Draws on axes whose unit is `scale` points, and keeps the texts that it wrote."""

    def __init__(self, ax: Axes, scale: float) -> None:
        self.ax, self.scale = ax, scale
        self.texts: list[Text] = []

    def write(self, text: str, x: float, top: float, size: float = FONT_SIZE, **style: Any) -> None:
        style = {"color": INK, "parse_math": False, "usetex": False, "va": "baseline", **style}
        for row, line in enumerate(text.split("\n")):
            baseline = top + _LINE * (row + 0.76)
            self.texts.append(self.ax.text(x, baseline, line, size=size * self.scale, **style))

    def block(self, x: float, top: float, width: float, colour: str) -> None:
        self.ax.add_artist(Rectangle((x, top), width, _BAR, color=colour, linewidth=0, zorder=3))

    def edge(self, box: Box, parent: _Place, place: _Place) -> None:
        self.ax.plot(
            [parent.x + parent.width, parent.fork, parent.fork, place.x],
            [parent.y, parent.y, place.y, place.y],
            color=INK if box.on_path else EDGE,
            linewidth=box.edge_width * self.scale,
            solid_capstyle="butt",
            solid_joinstyle="round",
            zorder=1.5 if box.on_path else 1,
        )
        top = place.y - box.edge_width / 2 - 1 - _height(box.answer)
        self.write(box.answer, parent.fork + _GAP, top)

    def box(self, box: Box, place: _Place) -> None:
        top = place.y - place.height / 2
        frame = FancyBboxPatch(
            (place.x, top),
            place.width,
            place.height,
            boxstyle="square,pad=0" if box.bars else "round,pad=0,rounding_size=6",
            facecolor=HIGHLIGHT if box.on_path else "white",
            edgecolor=INK,
            linewidth=(1.6 if box.on_path else 0.7) * self.scale,
            linestyle="--" if box.is_cut else "-",
            zorder=2,
        )
        self.ax.add_artist(frame)
        middle, top = place.x + place.width / 2, top + _PAD / 2
        for line, weight in zip(box.lines, _weights(box), strict=True):
            self.write(line, middle, top, weight=weight, ha="center")
            top += _height(line)
        for bar in box.bars:
            x = middle - _BAR_WIDTH / 2
            for colour, share in bar:
                self.block(x, top + 1, share * _BAR_WIDTH, colour)
                x += share * _BAR_WIDTH
            top += _BAR + 2
