"""Each contender turns a workload and a rule into a timer: a function from epochs to seconds, or None if it cannot.

Every timing starts from the untrained weights. What it costs to call a peer is measured and taken off.
"""

import ctypes
import ctypes.util
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import torch
from benchmarks.workloads import Workload
from sklearn.neural_network import MLPClassifier
from snns_kernel import Snns, vector

import nnsim
from nnsim.network.projections import find_projections

_SAMPLE = 40  # patterns; for the Python peers, which take some 100 µs over each when learning per pattern


def seconds(action, *arguments, **options) -> float:
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def ours(workload: Workload, rule, threads: int = 1):
    def timer(epochs: int) -> float:
        started = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            run = nnsim.train(workload.network, workload.patterns, rule, epochs=epochs, shuffle=False, threads=threads)
        return (time.perf_counter() - started) * epochs / run.epochs  # Quickprop may diverge and stop early

    return timer


def _net_of_calls(timer, idle):
    return lambda epochs: min(timer(epochs) for _ in range(2)) - min(idle(epochs) for _ in range(2))


class SnnsPeer:
    def __init__(self, folder: Path) -> None:
        self._folder, self._kernel, self._workload = folder, Snns(), None
        self._kernel.ask("idle <- SnnsRObjectFactory(); 0")  # has nothing to train, so its calls return at once

    def _restart(self, rule) -> list[float]:
        self._kernel.ask(f's$loadNet("{self._folder / "peer.net"}")$err')
        self._kernel.choose(rule.snns_name)
        slots = {each.slot: rule.numbers(1)[name] for name, each in rule.parameters().items() if each.slot is not None}
        return [slots.get(slot, 0) for slot in range(5)]

    def errors(self, rule, epochs: int) -> list[float]:
        return self._kernel.errors(self._restart(rule), epochs)

    def whole_run(self, rule, epochs: int, parameters: list[float]) -> float:
        """Seconds from the untrained network, less those of as many idle calls."""
        # A new kernel each time, as the growing rules remember that they have finished.
        self._kernel.load_network(self._folder / "peer.net")
        self._kernel.load_patterns(self._folder / "peer.pat")
        self._kernel.choose(rule.snns_name)
        if rule.snns_name == "CC":
            self._kernel.ask('s$setUpdateFunc("CC_Order"); s$initializeNet(c(-1, 1, 0, 0, 0), "CC_Weights"); 0')
        values = f"p <- c({', '.join(map(str, [*parameters, *[0] * 28][:28]))})"
        runs = (f"for (i in 1:{epochs}) .Call(f, {name}@variables$snnsCLibPointer, p)" for name in ("s", "idle"))
        found = 'f <- getNativeSymbolInfo("SnnsCLib__learnAllPatterns", "RSNNS")'
        busy, idle = (self._kernel.seconds(f"{values}; {found}", code) for code in runs)
        return busy - idle

    def __call__(self, workload: Workload, rule):
        def timer(name: str):
            return lambda epochs: self._kernel.seconds(
                f"p <- {vector(self._restart(rule))}; k <- {name}@variables$snnsCLibPointer; "
                'f <- getNativeSymbolInfo("SnnsCLib__learnAllPatterns", "RSNNS")',
                f"for (i in 1:{epochs}) .Call(f, k, p)",
            )

        if workload is not self._workload:
            nnsim.save_network(workload.network, self._folder / "peer.net")
            nnsim.save_patterns(workload.patterns, self._folder / "peer.pat")
            self._kernel.load_network(self._folder / "peer.net")
            self._kernel.load_patterns(self._folder / "peer.pat")
            self._workload = workload
        return _net_of_calls(timer("s"), timer("idle"))


@cache
def _fann_library():
    library = ctypes.CDLL(ctypes.util.find_library("floatfann"))
    for name in ("standard_array", "sparse_array", "shortcut_array", "train"):
        getattr(library, f"fann_create_{name}").restype = ctypes.c_void_p
    library.fann_copy.restype = ctypes.c_void_p
    return library


class _FannData(ctypes.Structure):
    _fields_ = (
        ("error", ctypes.c_void_p * 3),
        ("counts", ctypes.c_uint * 3),
        ("input", ctypes.POINTER(ctypes.c_void_p)),
        ("output", ctypes.POINTER(ctypes.c_void_p)),
    )


def _fann_timer(workload: Workload, rule):
    """With the same shape and density; FANN draws its own weights and partial links."""
    fann, patterns, sizes = _fann_library(), workload.patterns, workload.sizes
    shape = len(sizes), (ctypes.c_uint * len(sizes))(*sizes)
    if workload.has_shortcuts:
        model = ctypes.c_void_p(fann.fann_create_shortcut_array(*shape))
    else:
        model = ctypes.c_void_p(fann.fann_create_sparse_array(ctypes.c_float(workload.density), *shape))
    data = ctypes.c_void_p(fann.fann_create_train(len(patterns), patterns.n_inputs, patterns.n_outputs))
    for table, values in (("input", patterns.inputs), ("output", patterns.targets)):
        ctypes.memmove(getattr(_FannData.from_address(data.value), table)[0], values.ctypes.data, values.nbytes)
    for part in ("hidden", "output"):
        getattr(fann, f"fann_set_activation_function_{part}")(model, 5 if workload.is_tanh else 3)
    fann.fann_set_train_error_function(model, 0)
    fann.fann_set_training_algorithm(model, {"Rprop": 2, "Quickprop": 3}.get(rule.snns_name, 0))
    fann.fann_set_learning_rate(model, ctypes.c_float(getattr(rule, "eta", 0)))
    fann.fann_set_learning_momentum(model, ctypes.c_float(getattr(rule, "mu", 0)))

    def timer(epochs: int) -> float:
        copy = ctypes.c_void_p(fann.fann_copy(model))
        taken = seconds(fann.fann_train_on_data, copy, data, epochs, 0, ctypes.c_float(-1))
        fann.fann_destroy(copy)
        return taken

    return timer


def fann(workload: Workload, rule):
    return _fann_timer(workload, rule) if workload.sizes else None


def _sampled(workload: Workload, rule) -> tuple[np.ndarray, np.ndarray, int, float]:
    """Inputs, targets, the batch size, and the factor from these patterns to all."""
    patterns = workload.patterns
    count = min(len(patterns), _SAMPLE) if rule.period == 1 else len(patterns)
    return (
        patterns.inputs[:count].copy(),
        patterns.targets[:count].copy(),
        min(rule.period, count),
        len(patterns) / count,
    )


def scikit_learn(workload: Workload, rule):
    """It has neither Rprop nor Quickprop, so plain gradient descent, which does less, stands in for them."""
    if not workload.sizes or workload.has_shortcuts or workload.density < 1:
        return None
    inputs, targets, batch, scale = _sampled(workload, rule)

    def timer(epochs: int) -> float:
        model = MLPClassifier(
            workload.sizes[1:-1], "tanh" if workload.is_tanh else "logistic", solver="sgd", batch_size=batch, alpha=0,
            max_iter=epochs, n_iter_no_change=epochs, shuffle=False, nesterovs_momentum=False, random_state=0,
        )  # fmt: skip
        with warnings.catch_warnings(action="ignore"):
            return seconds(model.fit, inputs, targets) * scale

    return _net_of_calls(lambda epochs: timer(epochs + 1), lambda _: timer(1))


def pytorch(workload: Workload, rule):
    """A matrix for each pair of linked layers, masked where they are partly linked. Quickprop is plain descent."""
    network, (inputs, targets, batch, scale) = workload.network, _sampled(workload, rule)
    batches = list(zip(torch.from_numpy(inputs).split(batch), torch.from_numpy(targets).split(batch), strict=True))
    squash = torch.tanh if workload.is_tanh else torch.sigmoid
    torch.set_num_threads(1)

    def timer(epochs: int) -> float:
        biases = {
            a.id: torch.tensor(network.biases[network.members(a.id)], requires_grad=True) for a in network.layers[1:]
        }
        matrices, masks = {key: {} for key in biases}, []
        for projection in find_projections(network):
            links, ends = (
                network.links.take(projection.rows),
                (network.members(projection.source), network.members(projection.target)),
            )
            values = np.zeros([len(each) for each in ends], np.float32)
            values[ends[0].searchsorted(links.source), ends[1].searchsorted(links.target)] = links.weight
            matrices[projection.target][projection.source] = matrix = torch.tensor(values, requires_grad=True)
            masks += [(matrix, torch.tensor(values != 0).float())] if len(links) < values.size else []
        weights = [*biases.values(), *(matrix for each in matrices.values() for matrix in each.values())]
        if rule.snns_name == "Rprop":
            optimiser = torch.optim.Rprop(weights)
        else:
            optimiser = torch.optim.SGD(weights, rule.eta, rule.mu if rule.period == 1 and rule.state else 0)
        started = time.perf_counter()
        for x, target in batches * epochs:
            outputs = {network.layers[0].id: x}
            for key, total in biases.items():
                for source, matrix in matrices[key].items():
                    total = torch.addmm(total, outputs[source], matrix)
                outputs[key] = last = squash(total)
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(last, target, reduction="sum").backward()
            for matrix, mask in masks:
                matrix.grad *= mask
            optimiser.step()
        return (time.perf_counter() - started) * scale

    return timer


def jax_epoch(network, rule, squash):
    """An epoch as one compiled function of the weights and the optimiser's state, and those at the start.

    Rprop and Quickprop are plain descent, which does less. Partial links are masked matrices.
    """
    import jax
    from jax import numpy as jnp

    weights, masks = {(a.id, 0): network.biases[network.members(a.id)] for a in network.layers[1:]}, {}
    for each in find_projections(network):
        links, ends = network.links.take(each.rows), (network.members(each.source), network.members(each.target))
        weights[each.target, each.source] = values = np.zeros([len(end) for end in ends], np.float32)
        values[ends[0].searchsorted(links.source), ends[1].searchsorted(links.target)] = links.weight
        masks |= {(each.target, each.source): values != 0} if len(links) < values.size else {}
    is_adam, has_momentum = isinstance(rule, nnsim.rules.Adam), rule.period == 1 and bool(rule.state)

    def loss(weights, x, targets):
        outputs = {network.layers[0].id: x}
        for layer in network.layers[1:]:
            total = sum(outputs[b] @ values if b else values for (a, b), values in weights.items() if a == layer.id)
            outputs[layer.id] = last = squash(total)
        return -(targets * jax.nn.log_softmax(total)).sum() / len(x) if is_adam else ((last - targets) ** 2).sum()

    def step(state, batch):
        weights, m, v, count = state
        gradient = {key: g * masks[key] if key in masks else g for key, g in jax.grad(loss)(weights, *batch).items()}
        if is_adam:
            m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, gradient)
            v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, gradient)
            rate = rule.eta * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
            return (
                jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), weights, m, v),
                m,
                v,
                count + 1,
            ), None
        if has_momentum:
            m = gradient = jax.tree.map(lambda m, g: rule.mu * m + g, m, gradient)
        return (jax.tree.map(lambda w, g: w - getattr(rule, "eta", 0.001) * g, weights, gradient), m, v, count), None

    zeros = jax.tree.map(jnp.zeros_like, weights)
    start = (
        jax.tree.map(jnp.asarray, weights),
        zeros if is_adam or has_momentum else None,
        zeros if is_adam else None,
        jnp.float32(1),
    )
    return lambda state, batches: jax.lax.scan(step, state, batches)[0], start


def jax_timer(network, patterns, rule, squash, seeds: int = 0):
    """All epochs run in one compiled loop, whose compiling is not timed. With `seeds`, so many networks at once."""
    import jax

    epoch, start = jax_epoch(network, rule, squash)
    batch = min(rule.period, len(patterns))
    batches = tuple(
        jax.numpy.asarray(a[: len(a) // batch * batch].reshape(-1, batch, a.shape[1]))
        for a in (patterns.inputs, patterns.targets)
    )

    def train(state, batches, epochs):
        return jax.lax.fori_loop(0, epochs, lambda _, state: epoch(state, batches), state)

    if seeds:
        train, start = jax.vmap(train, (0, None, None)), jax.tree.map(lambda a: jax.numpy.stack([a] * seeds), start)
    compiled = jax.jit(train)
    jax.block_until_ready(compiled(start, batches, 1))
    return lambda epochs: seconds(lambda: jax.block_until_ready(compiled(start, batches, epochs)))


def jax_peer(workload: Workload, rule):
    import jax

    return jax_timer(workload.network, workload.patterns, rule, jax.numpy.tanh if workload.is_tanh else jax.nn.sigmoid)
