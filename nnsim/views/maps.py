"""A layer of prototypes: where they lie among the patterns, what they win, and how their neighbours differ."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.families.competitive.grid import ROW_HEIGHT, is_hexagonal, places_on_map, topographic_error
from nnsim.network import prototypes
from nnsim.network.family import prototype_layer, traits_of
from nnsim.network.network import Layer, Network
from nnsim.views.figure import (
    Boxes,
    Dots,
    Figure,
    Line,
    Mark,
    Picks,
    Picture,
    Subject,
    Text,
    View,
    levels_of,
    span_of,
    unit_name,
    xy,
)

_MOST_PLANES, _MOST_LABELLED = 16, 144


def _on_grid(network: Network, layer: Layer, values: Array) -> Array:
    """NaN where there is no unit."""
    grid = np.full((layer.height * layer.width, *values.shape[1:]), np.nan)
    grid[network.units.cell[network.hidden_units]] = values
    return grid.reshape(layer.height, layer.width, *values.shape[1:])


def _sides(network: Network, layer: Layer) -> tuple[float, float]:
    is_skewed = is_hexagonal(network) and layer.height > 1
    return (layer.width + 0.5, (layer.height - 1) * ROW_HEIGHT + 1) if is_skewed else (layer.width, layer.height)


def _as_picture(network: Network, layer: Layer, values: Array) -> Array:
    """On a hexagonal map, each pixel takes the value of the nearest unit, which makes the hexagons."""
    from scipy.spatial import KDTree

    if not is_hexagonal(network):
        return _on_grid(network, layer, values)
    (width, height), step = _sides(network, layer), max(layer.width, layer.height) / 300
    pixels = (
        np.dstack(np.meshgrid(np.arange(0, height, step), np.arange(0, width, step), indexing="ij")) + step / 2 - 0.5
    )
    distances, nearest = KDTree(np.transpose(places_on_map(network))).query(pixels)
    return np.where(distances < 0.58, values[nearest], np.nan)


def distances_to_neighbours(points: Array, places: Array) -> Array:
    """The U-matrix: each of the `points`' mean distance to those whose `places` on the map are 1 away."""
    from scipy.spatial import KDTree

    pairs = KDTree(places).query_pairs(1.01, output_type="ndarray")
    distances = np.repeat(np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1), 2)
    counts = np.bincount(pairs.ravel(), minlength=len(points))
    return np.asarray(np.bincount(pairs.ravel(), distances, len(points)) / np.maximum(counts, 1))


@dataclass(frozen=True)
class Map(View):
    id = "map"
    title = "Map"
    modes = ("Among the patterns", "Winners", "U-matrix", "Component planes")

    def figure(self, subject: Subject) -> Figure:
        network, hidden = subject.network, subject.network.hidden_units
        is_radial = all("RBF" in name for name in network.units.activation[hidden])
        if (
            len(set(network.units.layer[hidden])) != 1
            or prototype_layer(network)
            or (traits_of(network).is_feed_forward and not is_radial)
        ):
            raise NnsimError(
                "This view needs a map, or another layer of prototypes. Make one under File › New network."
            )
        layer, points = network.layer(int(network.units.layer[hidden[0]])), prototypes.points_of(network)
        if self.mode == 0:
            return _unfolding(subject, layer, points)
        if self.mode == 3:
            return _planes(network, layer, points)
        (row, column), (down, across) = np.divmod(network.units.cell[hidden], layer.width), places_on_map(network)
        width, height = _sides(network, layer)
        x, y, spans, patterns = across + 0.5, height - down - 0.5, ((0, width), (0, height)), subject.sample(5000)[1]
        winners, (current,) = (
            prototypes.nearest(network, patterns.inputs)[0],
            prototypes.nearest(network, subject.patterns.inputs[[subject.index]])[0],
        )
        if self.mode == 1:
            values, name, caption = (
                np.bincount(winners, minlength=len(hidden)),
                "patterns won",
                "How many patterns each unit wins, or their commonest class.",
            )
        else:
            values = distances_to_neighbours(points, np.c_[down, across])
            name, caption = "distance", "Each unit's mean distance to its neighbours. Ridges part the clusters."
        levels = levels_of(values)
        marks: list[Mark] = [Picture(_as_picture(network, layer, levels), *spans, "grey")]
        for unit in np.unique(winners).tolist() if len(hidden) <= _MOST_LABELLED and self.mode == 1 else ():
            text = (
                values[unit]
                if patterns.classes is None
                else Counter(patterns.classes[winners == unit]).most_common(1)[0][0]
            )
            marks.append(Text(x[unit], y[unit], str(text)[:3], "paper" if levels[unit] > 0.52 else "ink"))
        marks.append(Boxes(np.c_[x - 0.5, y - 0.5, x + 0.5, y + 0.5][[current]], "gold", True))
        numbers = {"column": column + 1, "row": row + 1, name: values}
        return Figure(marks, *spans, ("", ""), caption, numbers, Picks("unit", x, y, hidden), ({}, {}), True)


def _unfolding(subject: Subject, layer: Layer, points: Array) -> Figure:
    network, inputs, current = subject.network, subject.sample(1000)[1].inputs, subject.patterns.inputs[[subject.index]]
    (winner,) = prototypes.nearest(network, current)[0]
    if prototypes.is_spherical(points):
        inputs, current = prototypes.unit_length(inputs), prototypes.unit_length(current)
    axes, titles = np.eye(network.n_inputs, 2), [*(unit_name(network, unit) for unit in network.input_units[:2]), ""]
    if network.n_inputs > 2 and len(inputs) > 1:
        axes, titles = (
            np.linalg.svd(inputs - inputs.mean(axis=0), full_matrices=False)[2][:2].T,
            ["First principal axis", "Second"],
        )
    data, places = inputs @ axes, points @ axes
    marks: list[Mark] = [Dots(*xy(data), "faint", 4)]
    if traits_of(network).is_map:
        grid = _on_grid(network, layer, places)
        marks += [Line(*xy(line[np.isfinite(line[:, 0])]), width=1) for line in (*grid, *grid.transpose(1, 0, 2))]
    marks += [
        Dots(*xy(places[[winner]]), "gold", 19),
        Dots(*xy(places), size=5),
        Dots(*xy(current @ axes), "negative", 8),
    ]
    spans = (span_of(data[:, k], places[:, k]) for k in range(2))
    caption = "Blue: the units' weights. Grey: the patterns. Gold: the winner for this one."
    if traits_of(network).is_map and len(points) > 1:
        caption += f" Topographic error: {topographic_error(network, subject.sample(1000)[1]):.1%}."
    numbers: dict[str, Array] = {"unit": network.units.id[network.hidden_units], "x": places[:, 0], "y": places[:, 1]}
    return Figure(
        marks,
        next(spans),
        next(spans),
        (titles[0], titles[1]),
        caption,
        numbers,
        Picks("unit", *xy(places), network.hidden_units),
    )


def _planes(network: Network, layer: Layer, points: Array) -> Figure:
    names = [unit_name(network, unit) for unit in network.input_units[:_MOST_PLANES]]
    across, gap, marks = int(np.ceil(np.sqrt(len(names)))), max(layer.width, layer.height) / 4, list[Mark]()
    for number, name in enumerate(names):
        left, top = number % across * (layer.width + gap / 2), -(number // across) * (layer.height + gap) - gap
        spans = (left, left + layer.width), (top - layer.height, top)
        marks += [
            Picture(_as_picture(network, layer, levels_of(points[:, number])), *spans, "grey"),
            Text(left + layer.width / 2, top + gap / 2, name[:14]),
        ]
    caption = "Each input's weight over the map." + (
        f" The first {_MOST_PLANES} are shown." if network.n_inputs > _MOST_PLANES else ""
    )
    spans = (0, across * (layer.width + gap / 2) - gap / 2), (-len(names) // across * (layer.height + gap), 0)
    return Figure(marks, *spans, ("", ""), caption, dict(zip(names, points.T, strict=False)), None, ({}, {}), True)
