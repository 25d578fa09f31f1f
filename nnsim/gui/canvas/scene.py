"""The shapes of a network on the canvas, whatever its weights and wherever the camera is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from nnsim.core.arrays import Array
from nnsim.gui.canvas.notes import box_of
from nnsim.gui.parts.shapes import bezier, polygon
from nnsim.network import layout
from nnsim.network.family import RADIAL_BASES
from nnsim.network.network import DRAWN, Layer, Network, Role
from nnsim.network.projections import Projection, find_projections, members_by_layer
from nnsim.project.notes import Note

_FEW, _FEW_IN_A_SMALL_NETWORK, _SMALL_NETWORK, _FEW_IN_ALL = 40, 100, 200, 600  # links
_STRANDS = 26
_WIDEST_CAPTION, _CAPTION_LETTER = 330, 12.5
_CENTRES_SIDE = 300
_EASED = (1 - np.cos(np.linspace(0, np.pi, 15))) / 2


def _around(points: Array, reach: float) -> QRectF:
    low, high = (points.min(axis=0) - reach).tolist(), (points.max(axis=0) + reach).tolist()
    return QRectF(QPointF(*low), QPointF(*high))


@dataclass(frozen=True, eq=False)
class Block:
    """A layer as it is drawn."""

    layer: Layer
    members: Array
    gridded: Array  # the members that are in the grid
    loose: Array
    pitch: float
    grid: QRectF
    frame: QRectF  # around the grid's units, or around all if none is in the grid

    @classmethod
    def of(cls, layer: Layer, members: Array, is_loose: Array, centres: Array) -> Block:
        pitch, (width, height) = layout.pitch(layer), layout.size(layer)
        gridded, loose = members[~is_loose[members]], members[is_loose[members]]
        grid = held = QRectF(layer.x - width / 2, layer.y - height / 2, width, height)
        if len(loose):
            held = _around(centres[gridded if len(gridded) else loose], min(pitch, layout.LARGE_PITCH) / 2)
        margin = 4 if layout.has_circles(layer) else 9
        return cls(layer, members, gridded, loose, pitch, grid, held.adjusted(-margin, -margin, margin, margin))

    @property
    def is_large(self) -> bool:
        """Whether its units are circles at any usual zoom."""
        return layout.has_circles(self.layer) or not len(self.gridded)

    @property
    def radius(self) -> float:
        return min(0.42 * self.pitch, 0.3 * layout.LARGE_PITCH) if self.is_large else 0.38 * self.pitch

    @property
    def port(self) -> QPointF:
        return QPointF(self.frame.right(), self.frame.center().y())


@dataclass(frozen=True, eq=False)
class Ribbon:
    """A projection as it is drawn: a band between two lines of points, or else its single links."""

    projection: Projection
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
    def __init__(
        self, network: Network, outputs: Sequence[str] = (), notes: tuple[Note, ...] = (), earlier: Scene | None = None
    ) -> None:
        """`outputs` are the names of the output units. What still holds of an `earlier` scene is taken over."""
        self.network, self.outputs, self.notes = network, outputs, notes
        self._members: dict[int, Array]
        self._projections: list[Projection]
        if earlier and earlier.is_wired_like(network):
            self._members, self._projections = earlier._members, earlier._projections
        else:
            self._members, self._projections = members_by_layer(network), find_projections(network)
        self.centres, is_loose = layout.centres(network), network.units.is_loose
        self.blocks = {a.id: Block.of(a, self._members[a.id], is_loose, self.centres) for a in network.layers}
        self.names = network.units.name.copy()
        if len(outputs) == network.n_outputs > 1:
            self.names[network.output_units] = outputs
        self.radii, is_apart = np.zeros(network.n_units), np.zeros(network.n_units, bool)
        for block in self.blocks.values():
            self.radii[block.members] = block.radius
            if len(block.gridded):
                self.radii[block.loose], is_apart[block.loose] = max(block.radius, 14), True
        self.linked_layers = {key for each in self._projections for key in (each.source, each.target)}
        self.ribbons = self._ribbons()
        few = [ribbon.projection.rows for ribbon in self.ribbons if ribbon.is_few]
        if is_apart.any():  # no ribbon reaches these units
            few.append(np.flatnonzero(is_apart[network.links.source] | is_apart[network.links.target])[:_FEW_IN_ALL])
        self.few_links = np.unique(np.concatenate([np.empty(0, np.intp), *few]))
        self.captions = {key: self._caption_room(block) for key, block in self.blocks.items()}
        self.radial = self._radial_layer()
        self.bounds = self._bounds()

    def _caption_room(self, block: Block) -> float:
        """The width of the names beside a column: negative to the left, and 0 if they are in the circles."""
        if block.layer.width > 1 or block.layer.maps > 1 or len(block.loose):
            return 0
        role, longest = self.network.units.role[block.members[0]], max(map(len, self.names[block.members[:50]]))
        width = min(_CAPTION_LETTER * longest + 16, _WIDEST_CAPTION)
        if role == Role.OUTPUT and (longest > 5 or len(block.members) > 1):
            return width
        return -width if role == Role.INPUT and longest > 5 else 0

    def _radial_layer(self) -> tuple[Block, QRectF] | None:
        """The first layer of radial units, and a place left of the inputs for a picture of their centres."""
        units, firsts = self.network.units, {block: block.members[0] for block in self.blocks.values()}
        radial = next((block for block, row in firsts.items() if units.activation[row] in RADIAL_BASES), None)
        inputs = next((block for block, row in firsts.items() if units.role[row] == Role.INPUT), None)
        if not (radial and inputs and radial.layer.id in self.linked_layers):
            return None
        right = inputs.frame.left() + self.captions[inputs.layer.id] - 50
        place = QRectF(
            right - _CENTRES_SIDE, inputs.frame.center().y() - _CENTRES_SIDE / 2, _CENTRES_SIDE, _CENTRES_SIDE
        )
        return radial, place

    def _bounds(self) -> QRectF:
        bounds = QRectF(self.radial[1]) if self.radial else QRectF()
        for key, block in self.blocks.items():
            bounds |= block.frame.adjusted(min(self.captions[key], 0), 0, max(self.captions[key], 0), 0)
            if len(block.loose):
                bounds |= _around(self.centres[block.loose], min(block.pitch, layout.LARGE_PITCH) / 2)
        for ribbon in self.ribbons:
            if not (ribbon.is_few or ribbon.is_forward) or not ribbon.skipped.isEmpty():
                bounds |= polygon(ribbon.outline).boundingRect()
        if len(self.few_links) and not all(ribbon.is_forward for ribbon in self.ribbons):
            bounds |= polygon(bezier(self.curves(self.few_links), 3)[:, 1]).boundingRect()
        for note in self.notes:
            bounds |= box_of(note)
            if note.tip:
                bounds |= _around(np.array([note.tip]), 4)
        return bounds

    def is_wired_like(self, network: Network) -> bool:
        ours = self.network
        return (
            ours.links.source is network.links.source
            and ours.slidings == network.slidings
            and ours.units.layer is network.units.layer
            and ours.units.cell is network.units.cell
        )

    def shows(self, network: Network, outputs: Sequence[str], notes: tuple[Note, ...]) -> bool:
        """Whether a new scene of these would be the same."""
        ours, drawn = self.network, (*DRAWN, "role", "activation")
        return (
            self.is_wired_like(network)
            and (ours.layers, self.outputs, self.notes) == (network.layers, outputs, notes)
            and all(getattr(ours.units, name) is getattr(network.units, name) for name in drawn)
        )

    def _ribbons(self) -> list[Ribbon]:
        frames = {key: block.frame for key, block in self.blocks.items()}
        forward = [b for b in self._projections if frames[b.source].right() < frames[b.target].left()]
        skipped = {b: self._skipped(frames[b.source], frames[b.target]) for b in forward}
        # Like the streams of a flow chart, the projections at an edge share it in the order of where they go.
        edges: dict[tuple[int, bool], list[tuple[float, Projection]]] = defaultdict(list)
        for b in forward:
            for is_end, own, other in ((False, b.source, b.target), (True, b.target, b.source)):
                detour = skipped[b].isValid() and self._detour(frames[b.source], frames[b.target], skipped[b])
                edges[own, is_end].append((detour or frames[other].center().y(), b))
        slots = {}
        for (key, is_end), projections in edges.items():
            frame = frames[key].adjusted(0, 9, 0, -9)
            share = frame.height() / len(projections)
            for number, (_, b) in enumerate(sorted(projections, key=lambda pair: pair[0])):
                top = frame.top() + number * share
                slots[b, is_end] = frame.left() if is_end else frame.right(), top, top + share

        ribbons, drawn_singly = [], 0
        for b in sorted(self._projections, key=lambda b: len(b.rows)):
            source, target, around = frames[b.source], frames[b.target], skipped.get(b, QRectF())
            if b in skipped:
                y = self._detour(source, target, around)
                middle = [(x, y - 13, y + 13) for x in (around.left(), around.right()) if around.isValid()]
                upper, lower = _band(np.array([slots[b, False], *middle, slots[b, True]]))
            else:
                upper, lower = _upright(source, target) or _loop(source, target)
            drawn_singly += len(b.rows)
            has_circles = self.blocks[b.source].is_large and self.blocks[b.target].is_large
            if self.network.n_links <= _SMALL_NETWORK:
                most = _FEW_IN_A_SMALL_NETWORK if has_circles else _STRANDS
            else:  # single links that run backwards would cross all the rest
                most = _FEW if b in skipped or b.source == b.target else 4
            is_few = len(b.rows) <= most and drawn_singly <= _FEW_IN_ALL and not b.sliding
            # Steps of the golden ratio, as equal ones would keep meeting the same source.
            picks = (np.arange(_STRANDS) + np.arange(_STRANDS) * 0.618 % 1) * len(b.rows) / _STRANDS
            ribbons.append(
                Ribbon(
                    b,
                    upper,
                    lower,
                    b in skipped,
                    is_few,
                    around,
                    b.rows[:0] if b.sliding else b.rows[picks.astype(int)],
                )
            )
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
        layer, role = self.network.units.layer, self.network.units.role
        is_onward = (span[:, 0] > 0) | (role[sources] == Role.INPUT) | (role[targets] == Role.OUTPUT)
        within = np.where(self.network.units.is_loose[sources], -0.22, 0.5)
        bow = np.where(layer[sources] == layer[targets], within, np.where(is_onward, 0, 0.2))[:, None]
        sideways = span[:, ::-1] * (1, -1) * bow
        first, second = start + span / 3 + sideways, end - span / 3 + sideways
        for ribbon in self.ribbons:
            around = ribbon.skipped
            if around.isValid():
                passing = (layer[sources] == ribbon.projection.source) & (layer[targets] == ribbon.projection.target)
                passing &= ~(self.network.units.is_loose[sources] | self.network.units.is_loose[targets])
                straight = (start + end)[passing, 1] / 2
                offset = straight - around.center().y()
                apex = np.where(offset < -1, around.top() - 36, around.bottom() + 36) + offset * 0.6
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
            (ribbon.projection.source, self.network.links.source),
            (ribbon.projection.target, self.network.links.target),
        ):
            layer = self.blocks[key].layer
            shares.append((self.network.units.cell[units[ribbon.strands]] + 0.5) / layer.n_cells)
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


def _upright(source: QRectF, target: QRectF) -> tuple[Array, Array] | None:
    """A band straight up or down, if one layer lies above the other."""
    if source.right() < target.left() or target.right() < source.left():
        return None
    if source.bottom() < target.top():
        stations = [(source.bottom(), source.left(), source.right()), (target.top(), target.left(), target.right())]
    elif target.bottom() < source.top():
        stations = [(source.top(), source.left(), source.right()), (target.bottom(), target.left(), target.right())]
    else:
        return None
    left, right = _band(np.array(stations) + np.array([0, 9, -9]))
    return left[:, ::-1], right[:, ::-1]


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
