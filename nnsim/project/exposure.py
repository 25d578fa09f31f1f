"""Whether a network has been trained on some patterns, whatever role their set has now."""

import numpy as np

from nnsim.project.project import PatternSet, Project


def sets_trained_on(project: Project) -> list[PatternSet]:
    """Those of the runs since the network last had new weights. Without such runs, the training set is presumed."""
    network, runs, names = project.network, list(project.runs), set[str]()
    # A network from the timeline knows nothing of the runs after its own.
    owners = [k for k, run in enumerate(runs) if any(each is network for each in run.states)]
    epoch = network.progress.epochs
    for run in reversed(runs[: owners[-1] + 1] if owners else runs):
        if run.first_epoch < epoch:
            names.add(run.trained_on)
            epoch = run.first_epoch
    if not names:
        return [each for each in project.sets if each.use == "training"]
    return [each for each in project.sets if each.patterns.name in names]


def was_trained_on(project: Project, chosen: PatternSet) -> bool:
    """Whether most of its patterns were. That is so for a part that is split off after the training, too."""
    is_known, own = np.zeros(len(chosen.patterns), bool), None
    for each in sets_trained_on(project):
        if each is chosen:
            return True
        if each.rows is not None and chosen.rows is not None:
            is_known |= np.isin(chosen.rows, each.rows)
        else:
            own = chosen.patterns.fingerprints() if own is None else own
            is_known |= np.isin(own, each.patterns.fingerprints())
    return 2 * int(is_known.sum()) > len(is_known)
