"""Past states of the network, kept with each run within a memory cap."""

from dataclasses import replace

from nnsim.network.layout import drawn_like
from nnsim.network.network import Network
from nnsim.project.project import Project
from nnsim.project.runs import RunRecord

MEMORY_CAP = 128 * 2**20  # bytes of weights, over all runs


def next_moment(epochs_done: int) -> int:
    """Every epoch at first, then at intervals of 3%."""
    return epochs_done + 1 + epochs_done // 32


def _size(run: RunRecord) -> int:
    return sum(each.weights.nbytes + each.biases.nbytes for each in run.states)


def thinned(runs: tuple[RunRecord, ...], cap: int = MEMORY_CAP) -> tuple[RunRecord, ...]:
    """The largest run loses every second moment until all fit. Then the oldest runs lose their last state."""
    kept, sizes = list(runs), [_size(run) for run in runs]
    while sum(sizes) > cap:
        thinnable = [k for k, run in enumerate(kept) if run.moments]
        finished = [k for k, run in enumerate(kept[:-1]) if run.network]
        if thinnable:
            k = max(thinnable, key=sizes.__getitem__)
            kept[k] = replace(kept[k], moments=kept[k].moments[:-1:2])
        elif finished:
            kept[k := finished[0]] = replace(kept[finished[0]], network=None)
        else:
            break
        sizes[k] = _size(kept[k])
    return tuple(kept)


def state_at(run: RunRecord, epoch: float) -> Network | None:
    """The nearest that was kept."""
    return min(reversed(run.states), key=lambda each: abs(each.progress.epochs - epoch), default=None)


def place_of(project: Project) -> tuple[int, int] | None:
    """The run and the state within it that the project's network is from, if any."""
    places = [
        (number, place)
        for number, run in enumerate(project.runs)
        for place, state in enumerate(run.states)
        if state.weights is project.network.weights and state.biases is project.network.biases
    ]
    return places[-1] if places else None


def rewound(project: Project, number: int, epoch: float) -> Project:
    """The `project` with its network as it was at this `epoch` of the run with this `number`, drawn as it is now.

    Training from there starts a new run, unless it is the end of the last.
    """
    run = project.runs[number]
    state = state_at(run, epoch)
    if state is None or state.computes_like(project.network):
        return project
    is_end = number == len(project.runs) - 1 and state is run.network
    network, origin = (drawn_like(each, project.network) for each in (state, run.states[0]))
    return replace(project, network=network, origin=origin, is_branch=not is_end)
