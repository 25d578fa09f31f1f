"""The networks and patterns that are timed. Those not from SNNS's examples are synthetic."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

import nnsim

FASHION = Path("/usr/share/datasets/fashion-mnist")
EXAMPLES = Path(__file__).parents[3] / "shared" / "snns" / "examples"


@dataclass
class Workload:
    name: str
    network: nnsim.Network
    patterns: nnsim.Patterns
    goals: tuple[float, float]  # times the fastest peer, for font SNNS: per pattern, and full batch

    @property
    def sizes(self) -> list[int] | None:
        """Of the layers, if they form one chain."""
        layers = self.network.layers
        return [len(self.network.members(a.id)) for a in layers] if len({a.x for a in layers}) == len(layers) else None

    @property
    def has_shortcuts(self) -> bool:
        layer, links = self.network.units.layer, self.network.links
        return bool(np.any(layer[links.target] - layer[links.source] > 1))

    @property
    def density(self) -> float:
        return self.network.n_links / sum(a * b for a, b in pairwise(self.sizes))

    @property
    def is_tanh(self) -> bool:
        return "Act_TanH" in self.network.units.activation


def stock(network: str, patterns: str) -> tuple[nnsim.Network, nnsim.Patterns]:
    return nnsim.load_network(EXAMPLES / f"{network}.net"), nnsim.load_patterns(EXAMPLES / f"{patterns}.pat")


def synthetic(sizes: str, count: int, percent: float = 100, **options) -> tuple[nnsim.Network, nnsim.Patterns]:
    """No input is zero, so none can be skipped."""
    network, rng = nnsim.build(sizes, seed=0, **options), np.random.default_rng(0)
    if percent < 100:
        network = nnsim.edits.remove_links(network, np.arange(network.n_links))
        for source, target in pairwise(network.layers):
            network = nnsim.connect(network, source.id, target.id, nnsim.wiring.Random(percent), seed=0)
    inputs = rng.random((count, network.n_inputs), np.float32) * 2 - 1
    scores = inputs @ rng.standard_normal((network.n_inputs, network.n_outputs), np.float32)
    return network, nnsim.Patterns(inputs, scores == scores.max(axis=1, keepdims=True))


def workloads() -> list[Workload]:
    nettalk, words = stock("nettalk", "nettalk")
    return [
        Workload("XOR", nnsim.build("2-2-1", seed=0), nnsim.generators.TruthTable().make(), (2, 2)),
        Workload("8-3-8", *stock("encoder_untrained", "encoder"), (2, 2)),
        Workload("letters", *stock("letters_untrained", "letters"), (3, 2)),
        Workload("font", *stock("font_untrained", "font"), (15, 20)),
        Workload("nettalk", nnsim.initialise(nettalk, seed=0), words, (3, 2)),
        Workload("32-20-2 × 10,000", *synthetic("32-20-2", 10_000), (3, 2)),
        Workload("784-128-10 × 2,000", *synthetic("784-128-10", 2000), (3, 0)),
        Workload("deep 20-30-30-30-30-30-5", *synthetic("20-30-30-30-30-30-5", 500), (3, 2)),
        Workload("odd 37-53-19-7", *synthetic("37-53-19-7", 777), (3, 2)),
        Workload("tanh 50-40-10", *synthetic("50-40-10", 1000, activation="Act_TanH"), (3, 2)),
        Workload("75% linked 100-60-12", *synthetic("100-60-12", 600, 75), (3, 2)),
        Workload("10% linked 200-150-30", *synthetic("200-150-30", 400, 10), (3, 2)),
        Workload("shortcuts 24-16-12-6", *synthetic("24-16-12-6", 900, shortcuts=True), (3, 2)),
    ]
