"""The kinds of experiment. Each only chooses trials; running them is the lab's work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nnsim.core.parameters import Declared, parameter
from nnsim.engine.requirements import check_known, fits_sizes
from nnsim.errors import NnsimError
from nnsim.experiments.factors import check_variant, variants_of, varied
from nnsim.experiments.outcome import Outcome
from nnsim.experiments.trials import Lab, opened_lab
from nnsim.experiments.values import listed_values
from nnsim.network.family import is_sequential
from nnsim.patterns import pattern_edits
from nnsim.project.experiment import Trial, Variant
from nnsim.project.project import Project
from nnsim.project.reach import warn_if_unreachable

MOST_TRIALS = 200_000
Finished = Callable[[Trial], object]
_SAMPLE = {"hidden": "4"}
_OPTIONAL_GENES: dict[str, dict[str, Any]] = {
    "depth": {"hidden": "4-4"},
    "density": {"density": 25.0},
    "shortcuts": {"shortcuts": True},
}


def _changes_links(project: Project, variant: Variant) -> bool:
    """Whether the project's rule can train a `variant` that changes its links."""
    try:
        check_variant(project, _SAMPLE | dict(variant))
    except NnsimError:
        return False
    return len({varied(project, each, 0).network.n_links for each in (_SAMPLE, _SAMPLE | dict(variant))}) > 1


@dataclass(frozen=True)
class Sweep:
    variants: Sequence[Variant] = field(default_factory=lambda: [{}])
    seeds: int = 5

    def __post_init__(self) -> None:
        if not 1 <= self.size <= MOST_TRIALS:
            raise NnsimError(
                f"An experiment has 1 to {MOST_TRIALS:,} trials, not {self.size:,}. Change the seeds or the values."
            )

    @classmethod
    def over(cls, project: Project, factors: Mapping[str, Any], seeds: int = 5) -> Sweep:
        return cls(variants_of(project, {name: listed_values(name, each) for name, each in factors.items()}), seeds)

    @property
    def size(self) -> int:
        return len(self.variants) * self.seeds

    def run(self, lab: Lab, finished: Finished) -> list[Trial]:
        for variant in self.variants:  # a bad value is refused now, not after hours
            check_variant(lab.base, variant)
        # Seed by seed, so that every variant has a result early.
        return lab.run([(variant, number) for number in range(self.seeds) for variant in self.variants], finished)


class Evolution(Declared):
    """NSGA-II breeds layer sizes, density, shortcuts, rate and momentum, for a low validation error with few links."""

    generations: int = parameter(8, "Generations", "Rounds of breeding.", 1, 1000)
    population: int = parameter(16, "Population", "Networks in each.", 2, 200)
    largest: int = parameter(32, "Largest layer", "In units.", 1, 10_000)

    @property
    def size(self) -> int:
        return self.generations * self.population

    def _genes(self, asked: Any, project: Project, free: set[str]) -> Variant:
        sizes = [asked.suggest_int(f"layer {k}", 1, self.largest, log=True) for k in range(2)]
        depth = asked.suggest_int("depth", 1, 2 if "depth" in free else 1)
        genes: dict[str, Any] = {"hidden": "-".join(map(str, sizes[:depth]))}
        if "density" in free:
            genes["density"] = float(asked.suggest_int("density", 25, 100, step=25))
        if "shortcuts" in free:
            genes["shortcuts"] = asked.suggest_categorical("shortcuts", [False, True])
        for name in sorted({"eta", "delta0"} & project.rule.parameters().keys()):
            usual, most = getattr(project.rule, name) or 0.1, project.rule.parameters()[name].high
            genes[name] = float(
                f"{asked.suggest_float(name, max(usual / 10, 1e-6), min(usual * 10, most), log=True):.2g}"
            )
        if "mu" in project.rule.parameters() and project.rule.period == 1:
            genes["mu"] = round(asked.suggest_float("mu", 0, 0.95), 2)
        return genes

    def run(self, lab: Lab, finished: Finished) -> list[Trial]:
        import optuna

        check_variant(lab.base, _SAMPLE)
        free = {gene for gene, sample in _OPTIONAL_GENES.items() if _changes_links(lab.base, sample)}
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.NSGAIISampler(population_size=self.population, seed=lab.base.settings.seed % 2**32)
        study, trials = optuna.create_study(directions=["minimize", "minimize"], sampler=sampler), list[Trial]()
        for _ in range(self.generations):
            asked = [study.ask() for _ in range(self.population)]
            jobs = [(self._genes(each, lab.base, free), len(trials) + k) for k, each in enumerate(asked)]
            for each, trial in zip(asked, lab.run(jobs, finished), strict=True):
                study.tell(each, [float(np.nan_to_num(trial.validation_mse, nan=1e30, posinf=1e30)), trial.links])
                trials.append(trial)
        return trials


def with_validation(project: Project) -> Project:
    """If there is no validation set, a quarter of the training set becomes one."""
    training = project.patterns()
    if project.patterns("validation") is not None or training is None:
        return project
    if len(training) < 8:
        raise NnsimError("This needs a validation set, and the training set is too small to part. Add one under Data.")
    rest, held_out = pattern_edits.split(training, [3, 1], project.settings.seed, is_sequential(project.network))
    return project.with_set(rest).with_set(held_out, "validation")


def rising(low: int, high: int, count: int = 10) -> list[int]:
    return [int(each) for each in np.unique(np.geomspace(low, max(high, low), count).round())]


def capacity_sweep(project: Project, seeds: int = 5, most: int = 0) -> Sweep:
    """Up to `most` patterns; by default well past the weights per output."""
    width = project.network.n_inputs
    most = most or min(4 * project.network.n_links // max(width, 1) + 4, 2 ** min(width, 12))
    return Sweep([{"memorised": count} for count in rising(2, most, 24)], seeds)


COURSE_SETTINGS: list[Variant] = [
    {"rule": "Std_Backpropagation", "eta": 2.0, "weights": "current"},
    {"rule": "BackpropMomentum", "eta": 0.8, "mu": 0.6, "flat_spot": 0.1, "weights": "current"},
    {"rule": "Quickprop", "eta": 0.1, "mu": 2.0, "nu": 0.0001, "weights": "current"},
    {"rule": "Rprop", "delta0": 0.6, "weights": "current"},
]


def conduct(
    project: Project,
    plan: Sweep | Evolution,
    workers: int = 0,
    cluster: str = "",
    show: Callable[[Outcome], object] = lambda _: None,
    check: Callable[[], object] = lambda: None,
    keep: Callable[[Outcome], object] = lambda _: None,
) -> Outcome:
    """`show` gets the outcome as it grows, and `keep` at the end.

    An experiment that was cut off, or whose `keep` failed, goes on where it stopped.
    """
    check_known(project.network)
    project = with_validation(project) if isinstance(plan, Evolution) else project
    variants = () if isinstance(plan, Evolution) else plan.variants
    _warn_of_targets(project, variants)
    start = Project(project.network, project.sets, project.rule, project.settings, recipe=project.recipe)
    outcome = Outcome(start, [], plan.size, variants, plan.population if isinstance(plan, Evolution) else 0)

    def finished(trial: Trial) -> None:
        outcome.trials.append(trial)
        show(outcome)

    with opened_lab(project, repr(plan), workers, cluster, check) as lab:
        outcome = replace(outcome, trials=plan.run(lab, finished))
        keep(outcome)
    return outcome


def _warn_of_targets(project: Project, variants: Sequence[Variant]) -> None:
    network, patterns = project.network, project.patterns()
    changes_targets = any(variant.keys() & {"activation", "coding", "set", "memorised"} for variant in variants)
    if patterns and fits_sizes(network, patterns.n_inputs, patterns.n_outputs) and not changes_targets:
        warn_if_unreachable(network, patterns, project.rule)
