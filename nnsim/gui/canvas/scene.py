"""The shapes of a network on the canvas, whatever its weights and wherever the camera is."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPolygonF

from nnsim.core.arrays import Array
from nnsim.network import layout
from nnsim.network.bundles import Bundle, find_bundles, members_by_layer
from nnsim.network.network import Layer, Network, Role

_FEW_IN_A_BUNDLE, _FEW_IN_ALL = 100, 600
_STRANDS = 26
CAPTION_WIDTH = 330
_EASED = (1 - np.cos(np.linspace(0, np.pi, 15))) / 2


def polygon(points: Array) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def bezier(controls: Array, steps: int) -> Array:
    """Points along cubic curves, from control points of shape (…, 4, 2)."""
    t = np.linspace(0, 1, steps)[:, None]
    return np.asarray(np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3]) @ controls)


@dataclass(frozen=True, eq=False)
class Block:
    """A layer as it is drawn."""

    layer: Layer
    members: Array
    pitch: float
    grid: QRectF
    frame: QRectF

    @classmethod
    def of(cls, layer: Layer, members: Array) -> Block:
        pitch, (width, height) = layout.pitch(layer), layout.size(layer)
        grid = QRectF(layer.x - width / 2, layer.y - height / 2, width, height)
        margin = 4 if pitch == layout.LARGE_PITCH else 9
        return cls(layer, members, pitch, grid, grid.adjusted(-margin, -margin, margin, margin))

    @property
    def is_large(self) -> bool:
        return self.pitch == layout.LARGE_PITCH

    @property
    def radius(self) -> float:
        return self.pitch * (0.3 if self.is_large else 0.38)

    @property
    def port(self) -> QPointF:
        return QPointF(self.frame.right(), self.frame.center().y())


@dataclass(frozen=True, eq=False)
class Ribbon:
    """A bundle as it is drawn: a band between two lines of points, or else its single links."""

    bundle: Bundle
    upper: Array
    lower: Array
    is_forward: bool
    is_few: bool
    skipped: QRectF  # around the layers that it passes
    strands: Array  # rows of a sample of its links

    @property
    def outline(self) -> Array:
        return np.vstack([self.upper, self.lower[::-1]])

    @property
    def middle(self) -> Array:
        return np.asarray((self.upper + self.lower)[len(self.upper) // 2] / 2)


class Scene:
    def __init__(self, network: Network, earlier: Scene | None = None) -> None:
        self.network = network
        self._members: dict[int, Array]
        self._bundles: list[Bundle]
        if earlier and earlier.is_wired_like(network):
            self._members, self._bundles = earlier._members, earlier._bundles
        else:
            self._members, self._bundles = members_by_layer(network), find_bundles(network)
        self.blocks = {layer.id: Block.of(layer, self._members[layer.id]) for layer in network.layers}
        self.centres = layout.centres(network)
        self.radii = np.zeros(network.n_units)
        for block in self.blocks.values():
            self.radii[block.members] = block.radius
        self.linked_layers = {key for bundle in self._bundles for key in (bundle.source, bundle.target)}
        self.ribbons = self._ribbons()
        self.few_links = np.concatenate([np.empty(0, np.intp), *(r.bundle.rows for r in self.ribbons if r.is_few)])
        self.bounds = QRectF()
        for block in self.blocks.values():
            self.bounds |= block.frame.adjusted(-CAPTION_WIDTH * self.has_captions(block), 0, 0, 0)
        for ribbon in self.ribbons:
            if not (ribbon.is_few or ribbon.is_forward) or not ribbon.skipped.isEmpty():
                self.bounds |= polygon(ribbon.outline).boundingRect()
        if len(self.few_links) and not all(ribbon.is_forward for ribbon in self.ribbons):
            self.bounds |= polygon(bezier(self.curves(self.few_links), 3)[:, 1]).boundingRect()

    def has_captions(self, block: Block) -> bool:
        """Whether the names of a column of inputs are too long for their circles, and stand to the left."""
        units = self.network.units
        return (
            block.layer.width == 1
            and units.role[block.members[0]] == Role.INPUT
            and max(map(len, units.name[block.members[:50]])) > 5
        )

    def is_wired_like(self, network: Network) -> bool:
        ours = self.network
        return (
            ours.links.source is network.links.source
            and ours.units.layer is network.units.layer
            and ours.units.cell is network.units.cell
        )

    def shows(self, network: Network) -> bool:
        ours = self.network
        return self.is_wired_like(network) and ours.layers == network.layers and ours.units.name is network.units.name

    def _ribbons(self) -> list[Ribbon]:
        frames = {key: block.frame for key, block in self.blocks.items()}
        forward = [b for b in self._bundles if frames[b.source].right() < frames[b.target].left()]
        skipped = {b: self._skipped(frames[b.source], frames[b.target]) for b in forward}
        # Like the streams of a flow chart, the bundles at an edge share it in the order of where they go.
        edges: dict[tuple[int, bool], list[tuple[float, Bundle]]] = defaultdict(list)
        for b in forward:
            for is_end, own, other in ((False, b.source, b.target), (True, b.target, b.source)):
                detour = skipped[b].isValid() and self._detour(frames[b.source], frames[b.target], skipped[b])
                edges[own, is_end].append((detour or frames[other].center().y(), b))
        slots = {}
        for (key, is_end), bundles in edges.items():
            frame = frames[key].adjusted(0, 9, 0, -9)
            share = frame.height() / len(bundles)
            for number, (_, b) in enumerate(sorted(bundles, key=lambda pair: pair[0])):
                top = frame.top() + number * share
                slots[b, is_end] = frame.left() if is_end else frame.right(), top, top + share

        ribbons, drawn_singly = [], 0
        for b in sorted(self._bundles, key=lambda b: len(b.rows)):
            source, target, around = frames[b.source], frames[b.target], skipped.get(b, QRectF())
            if b in skipped:
                y = self._detour(source, target, around)
                middle = [(x, y - 13, y + 13) for x in (around.left(), around.right()) if around.isValid()]
                upper, lower = _band(np.array([slots[b, False], *middle, slots[b, True]]))
            else:
                upper, lower = _loop(source, target)
            drawn_singly += len(b.rows)
            has_circles = self.blocks[b.source].is_large and self.blocks[b.target].is_large
            is_few = len(b.rows) <= (_FEW_IN_A_BUNDLE if has_circles else _STRANDS) and drawn_singly <= _FEW_IN_ALL
            # Steps of the golden ratio, as equal ones would keep meeting the same source.
            picks = (np.arange(_STRANDS) + np.arange(_STRANDS) * 0.618 % 1) * len(b.rows) / _STRANDS
            ribbons.append(Ribbon(b, upper, lower, b in skipped, is_few, around, b.rows[picks.astype(int)]))
        return ribbons

    def _skipped(self, source: QRectF, target: QRectF) -> QRectF:
        corridor, around = source | target, QRectF()
        for key in self.linked_layers:  # the others can be dropped on a ribbon, so it must not flee from them
            frame = self.blocks[key].frame
            if source.right() < frame.left() and frame.right() < target.left() and frame.intersects(corridor):
                around |= frame
        return around

    @staticmethod
    def _detour(source: QRectF, target: QRectF, around: QRectF) -> float:
        """The height at which a ribbon passes the skipped layers."""
        is_above = (source.center() + target.center()).y() / 2 < around.center().y() - 1
        return around.top() - 56 if is_above else around.bottom() + 28

    def curves(self, rows: Array) -> Array:
        """The four control points of each of these links, from rim to rim."""
        links = self.network.links
        return self.curves_between(links.source[rows], links.target[rows])

    def curves_between(self, sources: Array, targets: Array) -> Array:
        start, end = self.centres[sources], self.centres[targets]
        span = end - start
        # Backward and sideways links bow out, so that they clear the forward ones and each other.
        layer = self.network.units.layer
        bow = np.where(layer[sources] == layer[targets], 0.5, np.where(span[:, 0] <= 0, 0.2, 0))[:, None]
        sideways = span[:, ::-1] * (1, -1) * bow
        first, second = start + span / 3 + sideways, end - span / 3 + sideways
        for ribbon in self.ribbons:
            around = ribbon.skipped
            if around.isValid():
                passing = (layer[sources] == ribbon.bundle.source) & (layer[targets] == ribbon.bundle.target)
                straight = (start + end)[passing, 1] / 2
                offset = straight - around.center().y()
                apex = np.where(offset < -1, around.top() - 36, around.bottom() + 18) + offset * 0.6
                lift = np.where(offset < -1, np.minimum(apex - straight, 0), np.maximum(apex - straight, 0))
                first[passing, 1] += lift * 4 / 3
                second[passing, 1] += lift * 4 / 3
        loops = sources == targets
        reach = self.radii[sources[loops], None]
        first[loops], second[loops] = start[loops] + reach * (1.2, -2.7), end[loops] + reach * (2.7, -0.6)
        rims = [
            centre + _unit(towards - centre) * self.radii[units, None]
            for centre, towards, units in ((start, first, sources), (end, second, targets))
        ]
        return np.stack([rims[0], first, second, rims[1]], axis=1)

    def strand_lines(self, ribbon: Ribbon) -> Array:
        """Each sampled link runs inside the band, from its source's share of the layer to its target's."""
        shares = []
        for key, units in (
            (ribbon.bundle.source, self.network.links.source),
            (ribbon.bundle.target, self.network.links.target),
        ):
            layer = self.blocks[key].layer
            shares.append((self.network.units.cell[units[ribbon.strands]] + 0.5) / (layer.width * layer.height))
        along = (1 - np.cos(np.linspace(0, np.pi, len(ribbon.upper)))) / 2
        across = shares[0][:, None] + (shares[1] - shares[0])[:, None] * along
        return np.asarray(ribbon.upper + (ribbon.lower - ribbon.upper) * across[:, :, None])


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


def _band(stations: Array) -> tuple[Array, Array]:
    """S-curves through stations of x, top and bottom."""
    start, span = stations[:-1, None], np.diff(stations, axis=0)[:, None]
    points = (start + span * np.stack([np.linspace(0, 1, len(_EASED)), _EASED, _EASED], axis=1)).reshape(-1, 3)
    return points[:, [0, 1]], points[:, [0, 2]]


def _loop(source: QRectF, target: QRectF) -> tuple[Array, Array]:
    """Under the layers if the target lies further left, else out to their right."""
    if target.right() < source.left():
        low = max(source.bottom(), target.bottom()) + 95
        a, b = source.center().x(), target.center().x()
        controls = [(a, source.bottom()), (a, low), (b, low), (b, target.bottom())]
    else:
        far = max(source.right(), target.right()) + 110
        a, b = source.center().y() + source.height() / 4, target.center().y() - target.height() / 4
        controls = [(source.right(), a), (far, a + 20), (far, b - 20), (target.right(), b)]
    line = bezier(np.array(controls), 21)
    normal = _unit(np.gradient(line, axis=0))[:, ::-1] * (10, -10)
    return line + normal, line - normal
