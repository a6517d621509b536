"""A picture in Graphviz's DOT language."""

from html import escape
from itertools import starmap

from rtree._export.picture.content import EDGE, HIGHLIGHT, INK, Box, Picture, Segment

_BAR_WIDTH, _ENTRIES_IN_A_ROW = 80, 5


def to_dot(picture: Picture, horizontal: bool = True, font: str = "Helvetica") -> str:
    face = f'fontname=<{escape(font)}>, fontsize=11, fontcolor="{INK}"'
    lines = [
        "digraph Tree {",
        f"graph [rankdir={'LR' if horizontal else 'TB'}, ordering=out, nodesep=0.2, {face}];",
        f'node [shape=box, color="{INK}", height=0.3, {face}];',
        f"edge [arrowhead=none, {face}];",
        f"label=<{_legend(picture)}>;",
    ]
    for index, box in enumerate(picture.boxes):
        style = "filled" + ",rounded" * (not box.bars) + ",dashed" * box.is_cut
        fill = HIGHLIGHT if box.on_path else "white"
        lines.append(f'{index} [label=<{_box(box)}>, style="{style}", fillcolor="{fill}"];')
        if box.parent is not None:
            stroke = f'penwidth={box.edge_width:.2f}, color="{INK if box.on_path else EDGE}"'
            # The margin keeps a thick edge off its label.
            label = _table([f"<td>{_text(box.answer)}</td>"], padding=5)
            lines.append(f"{box.parent} -> {index} [label=<{label}>, {stroke}];")
    return "\n".join([*lines, "}"]) + "\n"


def _text(text: str) -> str:
    # Graphviz expands \N and its like even in HTML, and misreads a closing bracket there.
    safe = escape(text).replace("&#x27;", "'").replace("\\", "\\\\").replace("]", "&#93;")
    return safe.replace("\n", "<br/>") or " "


def _table(rows: list[str], padding: int = 1, size: str = "") -> str:
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellspacing="0" cellpadding="{padding}"{size}>{body}</table>'


def _size(width: int) -> str:
    """Attributes without which Graphviz stretches a cell or a table to fill its place."""
    return f' width="{width}" height="9" fixedsize="true"'


def _block(colour: str, width: int) -> str:
    return f'<td bgcolor="{colour}"{_size(width)}></td>'


def _box(box: Box) -> str:
    rows = [_text(line) for line in box.lines] + [_bar(bar) for bar in box.bars]
    if not box.bars:
        rows[0] = f"<b>{rows[0]}</b>"
    return _table([f"<td>{row}</td>" for row in rows])


def _bar(bar: list[Segment]) -> str:
    widths = [(colour, max(1, round(share * _BAR_WIDTH))) for colour, share in bar]
    blocks = "".join(starmap(_block, widths))
    return _table([blocks], padding=0, size=_size(sum(width for _, width in widths)))


def _legend(picture: Picture) -> str:
    entries = [
        _block(colour, 9) + f'<td align="left">{_text(text)}</td>'
        for colour, text in picture.legend
    ]
    starts = range(0, len(entries), _ENTRIES_IN_A_ROW)
    key = _table(["".join(entries[i : i + _ENTRIES_IN_A_ROW]) for i in starts], padding=4)
    notes = _table([f'<td align="left">{_text(note)}</td>' for note in picture.notes])
    return _table([f"<td>{key}</td><td>{notes}</td>"], padding=8)
