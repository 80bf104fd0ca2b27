"""An explanation as a picture: the example's subgraph beside the answer's."""

import io
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Sequence

import matplotlib
import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.errors import short_address
from pyg_oneshot.evaluation.findings import LINKS, Edge, Group
from pyg_oneshot.io.output import printable
from pyg_oneshot.reasoning.explanation import Explanation

_END, _OTHER, _PATH, _FACT, _ASKED = "#cfe3f7", "#f1f1f1", "#1f5fa8", "#777777", "#c2410c"
_SIDE_FACTS = 3

Paths = list[tuple[Edge, ...]]


def svg(explanation: Explanation, stacked: bool = False) -> bytes:
    """The picture for a page."""
    image = io.BytesIO()
    # The text stays text, so the browser's fonts draw the scripts that matplotlib's lack.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        draw(explanation, Figure(), stacked).savefig(image, format="svg")
    return image.getvalue()


def draw(explanation: Explanation, figure: Figure, stacked: bool = False) -> Figure:
    """Fill ``figure`` with both panels, side by side or ``stacked``."""
    findings, example = explanation.findings, explanation.example
    links = [f for f in findings if f.group in LINKS and f.edges][:2]
    facts = [f for f in findings if f.group not in LINKS and f.edges]
    facts.sort(key=lambda finding: finding.group != Group.FACTS)
    mirrors = ([f.mirror for f in part if f.example == example] for part in (links, facts))
    edges = ([finding.edges for finding in part] for part in (links, facts))
    panels: dict[str, tuple] = {
        "Example": (example, *mirrors),
        f"Answer, score {explanation.score:.2f}": (explanation.pair, *edges),
    }
    figure.set_size_inches((6, 8) if stacked else (12, 4.5))
    figure.subplots_adjust(
        left=0.01, right=0.99, bottom=0.02, top=0.96 if stacked else 0.92, wspace=0.04, hspace=0.12
    )
    # A label between dollar signs is text, not a formula.
    with matplotlib.rc_context({"text.parse_math": False}):
        both = figure.subplots(*((2, 1) if stacked else (1, 2)))
        for axes, (title, parts) in zip(both, panels.items(), strict=True):
            _panel(axes, explanation.graph, *parts)
            axes.set_title(title)
    return figure


def _panel(
    axes: Axes, graph: KnowledgeGraph, pair: Sequence[int], paths: Paths, others: Paths
) -> None:
    """The pair lies across the middle, its paths above it, and its other facts below."""
    head, tail = pair
    place = {head: (0.0, 0.0), tail: (1.0, 0.0)}
    for level, path in enumerate(path for path in paths if len(path) > 1):
        spots = [0.5] if len(path) == 2 else [0.22 - 0.2 * level, 0.78 + 0.2 * level]
        for spot, edge in zip(spots, path, strict=False):
            place.setdefault(edge.target, (spot, 0.55 + 0.5 * level))
    linking = [edge for path in paths for edge in path]
    beside = list(dict.fromkeys(e for edges in others for e in edges if e.source in pair))
    beside = beside[:_SIDE_FACTS]
    for slot, edge in enumerate(edge for edge in beside if edge.target not in place):
        across = 0.5 * slot
        place.setdefault(edge.target, (1 - across if edge.source == tail else across, -0.8))

    names = defaultdict(list)
    for source, relation, target in dict.fromkeys(edge.fact() for edge in [*linking, *beside]):
        names[source, target].append(_wrapped(graph.display_relation(relation)))
    subgraph = nx.DiGraph(list(names))
    subgraph.add_nodes_from(place)
    on_path = {edge.fact()[::2] for edge in linking}
    labels = {node: _wrapped(graph.display(node)) for node in place}
    boxes: dict[int, Text] = {}
    for nodes, colour in ((set(pair), _END), (place.keys() - set(pair), _OTHER)):
        box = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": "#999999"}
        shown = {node: labels[node] for node in nodes}
        boxes |= nx.draw_networkx_labels(
            subgraph, place, shown, 10, bbox=box, ax=axes, clip_on=False
        )

    def arrow(source: int, target: int, text: str, colour: str, bend: float, style: str) -> None:
        # Drawn box to box: networkx would end the arrow under a wide label.
        start, end = np.array(place[source]), np.array(place[target])
        properties = {
            "arrowstyle": "-|>",
            "color": colour,
            "linestyle": style,
            "linewidth": 1.5,
            "patchA": boxes[source].get_bbox_patch(),
            "patchB": boxes[target].get_bbox_patch(),
            "connectionstyle": f"arc3,rad={bend}",
        }
        axes.annotate("", tuple(end), tuple(start), arrowprops=properties, zorder=4)
        x, y = (start + end) / 2 - (0, bend * (end[0] - start[0]) * 0.9)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(
            x, y, text, color=colour, size=9, ha="center", va="center", bbox=backing, zorder=5
        )

    for source, target in subgraph.edges:
        colour = _PATH if (source, target) in on_path else _FACT
        bend = -0.2 if {source, target} == set(pair) else 0.0
        arrow(source, target, "\n".join(names[source, target]), colour, bend, "-")
    arrow(head, tail, "the relation", _ASKED, 0.0, "--")
    axes.set(xlim=(-0.2, 1.2), ylim=(-1.05, 1.3), xticks=[], yticks=[])
    for spine in axes.spines.values():
        spine.set_color("#dddddd")


def _wrapped(label: str) -> str:
    return textwrap.fill(printable(short_address(label)), 20, max_lines=4, placeholder="…")
