"""Whole networks from a line such as `4-2-4` or `28x28-6c5-p2-10`."""

import re
from dataclasses import replace

import numpy as np

from nnsim.core.limits import check_network_size
from nnsim.errors import NnsimError
from nnsim.network import edits, layers, layout, maps
from nnsim.network.grouping import numbered
from nnsim.network.network import LOGISTIC, Layer, Links, Network, Role, Sliding, Units


def split_sizes(sizes: str) -> list[str]:
    return re.split(r"\s*[-–−]\s*", sizes.strip())


_DROPOUT = re.compile(r"d(0?[.,]\d+|0)", re.IGNORECASE)


def _parsed(words: list[str]) -> tuple[list[Layer], list[int], dict[int, Sliding], dict[int, float]]:
    """The layers and their unit counts; and by a layer's id, the window that feeds it and its dropout."""
    found, counts, slidings, dropouts = list[Layer](), list[int](), dict[int, Sliding](), dict[int, float]()
    for word, following in zip(words, [*words[1:], ""], strict=True):
        key, window, dropout = len(found) + 1, maps.slide_named(word), _DROPOUT.fullmatch(word)
        if (window and key == 1) or (dropout and (key <= 2 or not following)):
            place = (
                "follows a hidden layer, as in 784-128-d0.2-10"
                if dropout
                else "follows a picture, as in 28x28-6c5-p2-10"
            )
            raise NnsimError(f"'{word}' cannot stand there. It {place}.")
        if dropout:
            dropouts[key - 1] = float(dropout[1].replace(",", "."))
            continue
        if window:
            slidings[key], n_maps = window.between(found[-1], key)
            shape: layers.Shape = (*maps.places_of(slidings[key], found[-1]), n_maps)
        elif re.search("[a-wyz]", word, re.IGNORECASE):
            raise NnsimError(
                f"'{word}' is not a layer size. Write 8, 24x24, 6c5 for six 5×5 kernels, or p2 for pooling."
            )
        else:  # a window slides along a plain count as along a sequence
            shape = (int(word), 1) if word.isdecimal() and len(word) < 10 and maps.slide_named(following) else word
        width, height, n_maps, count = layers.shape_of(shape)
        name = "Hidden" if key > 1 else "Input"
        if window:
            name = "Conv" if isinstance(window, maps.Convolution) else "Pool"
        found.append(Layer(key, name, width, height, maps=n_maps))
        counts.append(count)
    return found, counts, slidings, dropouts


def build(
    sizes: str,
    seed: int | None = None,
    *,
    activation: str = LOGISTIC,
    output_activation: str | None = None,
    shortcuts: bool = False,
) -> Network:
    """A network with layers of these `sizes`, each a count or a grid, fully linked, as in `5x7-10-26`.

    `6c5` is a convolution with six 5×5 kernels, to which `s2` adds a stride and then `p1` padding. `p2` is 2×2 max
    pooling and `a2` average pooling. `d0.5` gives the layer before it dropout. `32x32x3` is a colour picture.

    `seed` draws the weights. The units have this `activation`, unless the outputs get an `output_activation`. With
    `shortcuts`, links also go past layers.
    """
    words = split_sizes(sizes)
    found, counts, slidings, dropouts = _parsed(words) if len(words) > 1 else ([], [], {}, {})
    if len(found) < 2:
        raise NnsimError(f"'{sizes}' is not a network. Give at least the inputs and the outputs, as in 4-2-4.")
    full = [k for k, layer in enumerate(found) if k and layer.id not in slidings]
    check_network_size(sum(counts), sum(counts[k - 1] * counts[k] for k in full))
    names = numbered([*(layer.name for layer in found[:-1]), "Output"])
    roles = [Role.INPUT, *[Role.HIDDEN] * (len(found) - 2), Role.OUTPUT]

    # All units and all links are made at once, as each edit would copy what is there already.
    rows = np.split(np.arange(sum(counts), dtype=np.int32), np.cumsum(counts)[:-1])
    units = Units.new(
        sum(counts),
        role=np.repeat(roles, counts),
        layer=np.repeat([layer.id for layer in found], counts),
        cell=np.concatenate([np.arange(count) for count in counts]),
    )
    grouped = tuple(replace(layer, name=name) for layer, name in zip(found, names, strict=True))
    network = Network(units, layers=grouped, name="-".join(words), slidings=tuple(slidings.values()))
    parts = [Links.new(np.tile(rows[k - 1], counts[k]), np.repeat(rows[k], counts[k - 1])) for k in full]
    parts += [maps.kernel_links(network, each) for each in network.slidings if each.has_kernels]
    network = replace(network, links=Links.concatenate(parts or [Links.new()]).by_target())
    network = edits.set_units(network, network.hidden_units, activation=activation)
    network = edits.set_units(network, network.output_units, activation=output_activation or activation)
    for each in network.slidings:
        network = network if each.has_kernels else edits.set_units(network, each.target, activation="Act_Identity")
    for key, share in dropouts.items():
        network = edits.set_units(network, key, dropout=share)
    if shortcuts:
        network = edits.add_shortcuts(network)
    return edits.initialise(layout.with_snns_positions(layout.arrange(network)), seed)
