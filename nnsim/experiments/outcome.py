"""The trials of an experiment, summed up as tables."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from nnsim.errors import counted
from nnsim.experiments.factors import label_of
from nnsim.experiments.trials import replayed
from nnsim.project.experiment import Experiment, Trial
from nnsim.project.project import Project
from nnsim.tables.table import Column, Table


def median(values: Sequence[float]) -> float:
    known = np.sort([value for value in values if value == value])
    return float(known[(len(known) - 1) // 2] / 2 + known[len(known) // 2] / 2) if len(known) else np.nan


def _table(rows: list[dict[str, Any]], name: str) -> Table:
    columns = []
    for key in dict.fromkeys(key for row in rows for key in row):
        values = [row.get(key, np.nan) for row in rows]
        if any(isinstance(value, str | bool) for value in values):
            columns.append(Column.of_text(key, [str(value) if value == value else "" for value in values]))
        elif not np.isnan(values).all():
            columns.append(
                Column(
                    key,
                    "number",
                    np.array([value if isinstance(value, int) else float(f"{value:.6g}") for value in values], float),
                )
            )
    return Table(tuple(columns), name)


@dataclass(frozen=True)
class Outcome(Experiment):
    @classmethod
    def of(cls, experiment: Experiment) -> Outcome:
        return cls(**{each.name: getattr(experiment, each.name) for each in fields(Experiment)})

    @property
    def groups(self) -> list[list[Trial]]:
        """The trials of each variant that has any."""
        found: dict[str, list[Trial]] = {repr(sorted(variant.items())): [] for variant in self.variants}
        for trial in self.trials:
            found.setdefault(repr(sorted(trial.variant.items())), []).append(trial)
        return [group for group in found.values() if group]

    @staticmethod
    def error_of(trial: Trial) -> float:
        """What trials are ranked by: the validation error, if there is one."""
        error = trial.mse if np.isnan(trial.validation_mse) else trial.validation_mse
        return np.inf if trial.diverged or np.isnan(error) else error

    @property
    def best(self) -> Trial:
        """Of the setting with the lowest median error, as one lucky seed proves little."""
        return min(self.trials if self.population else self._best_group, key=self.error_of)

    @property
    def _best_group(self) -> list[Trial]:
        return min(self.groups, key=lambda group: median([*map(self.error_of, group)]))

    def project_of(self, trial: Trial) -> Project:
        return replayed(self.project, trial)

    @property
    def front(self) -> list[Trial]:
        """The results that no other beats in both links and error: the Pareto front."""
        found: list[Trial] = []
        for trial in sorted(self.trials, key=lambda trial: (trial.links, self.error_of(trial))):
            if self.error_of(trial) < (self.error_of(found[-1]) if found else np.inf):
                found.append(trial)
        return found

    @property
    def capacity(self) -> int | None:
        """The most patterns up to which at least half the trials learned every one."""
        if not self.variants or "memorised" not in self.variants[0]:
            return None
        held = 0
        for group in sorted(self.groups, key=lambda group: group[0].variant["memorised"]):
            if 2 * sum(trial.accuracy == 1 for trial in group) < len(group):
                break
            held = group[0].variant["memorised"]
        return held

    @property
    def verdict(self) -> str:
        done = f"{len(self.trials):,} of {counted(self.size, 'trial')}"
        if diverged := sum(trial.diverged for trial in self.trials):
            done += f", {diverged:,} diverged"
        if self.capacity is not None:
            is_open = self.capacity == max(variant["memorised"] for variant in self.variants)
            return f"{done}. The network holds {'at least ' if is_open else ''}{counted(self.capacity, 'pattern')}."
        best = self.best
        kind, words = (
            "MSE" if np.isnan(best.validation_mse) else "validation MSE",
            f"{done}. Best: {label_of(best.variant)}",
        )
        if not self.population and 1 < len(self.groups) < len(self.trials):
            return f"{words}, with a median {kind} of {median([*map(self.error_of, self._best_group)]):.4g}."
        return f"{words}, seed {self._seed(best)}, with {kind} {self.error_of(best):.4g}."

    def _seed(self, trial: Trial) -> int:
        return self.project.settings.seed + trial.number

    def table_of(self, trials: Sequence[Trial]) -> Table:
        rows = [
            ({"generation": t.number // self.population + 1} if self.population else {})
            | {name: value for name, value in t.variant.items() if name != "epochs"}
            | {
                "seed": self._seed(t),
                "epochs": t.epochs,
                "sse": t.sse,
                "accuracy": t.accuracy,
                "mse": np.nan if np.isnan(t.validation_mse) else t.mse,
                "validation_mse": t.validation_mse,
            }
            | {"epochs_to_goal": t.reached or np.nan, "links": t.links, "seconds": t.seconds, "diverged": t.diverged}
            for t in trials
        ]
        return _table(rows, "trials")

    @property
    def table(self) -> Table:
        """A row per trial."""
        return self.table_of(self.trials)

    @property
    def summary(self) -> Table:
        """A row per variant, with medians; of a genetic search, the front."""
        if self.population:
            return self.table_of(self.front)
        can_succeed = self.project.settings.goal or any(t.reached or not np.isnan(t.accuracy) for t in self.trials)
        rows = [
            {
                "setting": label_of(group[0].variant),
                "trials": len(group),
                "success in %": 100 * sum(t.reached > 0 for t in group) / len(group) if can_succeed else np.nan,
            }
            | {"epochs to goal": median([t.reached for t in group if t.reached])}
            | {"ms to goal": median([1000 * t.seconds * t.reached / t.epochs for t in group if t.reached])}
            | {"SSE": median([t.sse for t in group])}
            | {"MSE": median([t.mse for t in group if not np.isnan(t.validation_mse)])}
            | {"validation MSE": median([t.validation_mse for t in group])}
            | {"links": median([t.links for t in group]), "diverged": sum(t.diverged for t in group)}
            for group in self.groups
        ]
        return _table(rows, "summary")
