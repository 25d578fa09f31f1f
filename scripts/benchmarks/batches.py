"""Adam on all cores, and a thousand seeds, beside PyTorch and JAX."""

import time
from pathlib import Path

import jax
import torch
from benchmarks import peers
from benchmarks.convolution import ours, pytorch
from benchmarks.training import race
from benchmarks.workloads import synthetic

import nnsim
from nnsim.training.settings import Settings

# With the batch size and the number of patterns.
NETWORKS = (
    ("40-64-32-2", 32, 19_200),
    ("100-50-10", 64, 19_200),
    ("784-128-10", 32, 6400),
    ("40-256-256-2", 256, 19_200),
    ("784-512-256-10", 128, 6400),
)


def _seeds(name: str, sizes: str, patterns: nnsim.Patterns) -> list[str]:
    network, rule = nnsim.build(sizes, 0), nnsim.rules.BackpropMomentum(0.3, 0.9)
    peer = min(map(peers.jax_timer(network, patterns, rule, jax.nn.sigmoid, seeds=1000), [1000] * 3))
    # A new seed each time, as a finished experiment would be read from its journal.
    project = nnsim.Project(network, rule=rule, settings=Settings(epochs=1000, seed=time.time_ns() % 10**9))
    own = peers.seconds(nnsim.sweep, project.with_set(patterns), {}, seeds=1000)
    return [
        f"{name}: 1,000 seeds of 1,000 epochs",
        f"{1000 * own:,.0f}",
        "",
        f"{1000 * peer:,.0f}",
        f"{peer / own:.2f}x",
        "2x" + " **missed**" * (peer < 2 * own),
    ]


def rows(folder: Path, only: str):
    yield from (
        ["ms for an epoch, or for all", "nnsim", "PyTorch", "JAX", "Over the fastest", "Target"],
        ["---", *["---:"] * 5],
    )
    for sizes, batch, count in (each for each in NETWORKS if only in each[0]):
        network, patterns = synthetic(sizes, count, activation="Act_ReLU", output_activation="Act_TrueSoftmax")
        taken = race(
            {
                "nnsim": ours(network, patterns, batch, 0),
                **{cores: pytorch(network, patterns, batch, cores, "contiguous_format") for cores in (1, 2)},
                "JAX": peers.jax_timer(network, patterns, nnsim.rules.Adam(0.001, batch), jax.nn.relu),
            }
        )
        times = taken["nnsim"], min(taken[1], taken[2]), taken["JAX"]
        lead, goal = min(times[1:]) / times[0], 2 if batch * network.n_links < 4e6 else 1.3
        yield [
            f"{sizes}, batch {batch}",
            *(f"{1000 * each:.3g}" for each in times),
            f"{lead:.1f}x",
            f"{goal}x" + " **missed**" * (lead < goal),
        ]
    torch.set_num_threads(1)
    if only in "seeds":
        yield _seeds("XOR", "2-2-1", nnsim.generators.TruthTable().make())
        yield _seeds("8-3-8", "8-3-8", nnsim.generators.Identity(8).make())
    yield []
