"""Everything that one window holds and one `.nnsim` file stores. Immutable, so a project is an undo step."""

from dataclasses import dataclass, field, replace
from typing import Literal

from nnsim.core.arrays import Array
from nnsim.engine.history import Run
from nnsim.errors import NnsimError, counted
from nnsim.network.edits import with_weights_of
from nnsim.network.family import family_of, is_sequential
from nnsim.network.network import Network
from nnsim.patterns import pattern_edits
from nnsim.patterns.patterns import Patterns
from nnsim.patterns.sub_patterns import SubPatterns, cut_for
from nnsim.project.assessment import Assessment, digest_of
from nnsim.project.exercise import Exercise
from nnsim.project.experiment import Experiment
from nnsim.project.notes import Note
from nnsim.project.runs import RunRecord
from nnsim.rules import Rule, Std_Backpropagation
from nnsim.tables.payoffs import Payoffs
from nnsim.tables.recipe import Recipe
from nnsim.tables.study import Study
from nnsim.training.curve import Curve
from nnsim.training.settings import Settings

Use = Literal["training", "validation", "test", "unused"]
USES: tuple[Use, ...] = ("training", "validation", "test", "unused")


@dataclass(frozen=True)
class PatternSet:
    patterns: Patterns
    use: Use = "training"
    rows: Array | None = field(default=None, compare=False)  # of the project's table, while the patterns are those rows


@dataclass(frozen=True, repr=False)
class Project:
    network: Network = field(default_factory=Network)
    sets: tuple[PatternSet, ...] = ()
    rule: Rule = field(default_factory=Std_Backpropagation)
    settings: Settings = field(default_factory=Settings)
    runs: tuple[RunRecord, ...] = ()
    # The network before the last run, while training again would continue that run.
    origin: Network | None = None
    is_branch: bool = False  # the network is from the past, so training starts a new run
    study: Study | None = None
    recipe: Recipe | None = None  # that the network and the sets were made with; the study may have changed since
    payoffs: Payoffs | None = None
    exercise: Exercise | None = None
    experiments: tuple[Experiment, ...] = ()
    assessments: tuple[Assessment, ...] = ()  # of the automatic fit, one for each target
    notes: tuple[Note, ...] = ()
    # The rule and the epochs that the window last proposed. While they stand, it goes on proposing. Not saved.
    proposal: tuple[Rule, int] | None = field(default=None, compare=False)
    # A model that has just been fitted is saved without its table, unless that is asked for.
    saves_rows: bool = field(default=True, compare=False)

    def __repr__(self) -> str:
        if self.recipe is None:
            return f"<Project: {self.network!r}, {counted(len(self.sets), 'set')}, {self.rule.title}>"
        targets = ", ".join(each.name for each in self.recipe.targets)
        figures = self.current_assessments[0].estimates if self.current_assessments else {}
        results = "".join(f", {key} {figures[key].value:.3f}" for key in ("accuracy", "auc", "r2") if key in figures)
        return f"<Model of {targets} from {counted(len(self.recipe.inputs), 'column')}{results}>"

    @property
    def current_assessments(self) -> tuple[Assessment, ...]:
        """The assessments of the fit. They lapse once the network has been trained further or edited."""
        is_current = self.assessments and self.assessments[0].digest == digest_of(self.network)
        return self.assessments if is_current else ()

    def patterns(self, use: Use = "training") -> Patterns | None:
        return next((each.patterns for each in self.sets if each.use == use), None)

    def training_set(self) -> Patterns:
        if (patterns := self.patterns()) is None:
            raise NnsimError("There is no training set. Open a pattern file, or make patterns under Data.")
        return patterns

    @property
    def open_run(self) -> RunRecord | None:
        """The run that more training would continue, if it would not start a new one."""
        if self.origin is None or self.is_branch or not self.runs:
            return None
        return self.runs[-1] if self.runs[-1].fits(self.rule, self.patterns(), self.patterns("validation")) else None

    def after(self, run: Run, patterns: Patterns) -> Project:
        """With the network and the record of a whole run on these patterns."""
        return self.with_run(run.network, Curve().extended(run.history), patterns)

    def with_run(self, network: Network, curve: Curve, patterns: Patterns) -> Project:
        record = RunRecord.start(
            self.runs, self.rule, self.settings, patterns, self.patterns("validation"), self.network
        )
        record = replace(record, curve=curve, network=network)
        return replace(self, network=network, origin=self.network, is_branch=False, runs=(*self.runs, record))

    def with_experiment(self, experiment: Experiment) -> Project:
        """It takes the place of its own earlier state, while its trials are still coming in."""
        others = tuple(each for each in self.experiments if each.project is not experiment.project)
        return replace(self, experiments=(*others, experiment))

    def with_network(self, network: Network) -> Project:
        """After an edit by hand. Reset keeps the edit, and returns to the old weights where they survive it."""
        if network is self.network:
            return self
        return replace(self, network=network, origin=self.origin and with_weights_of(network, self.origin))

    def with_note(self, index: int, note: Note | None) -> Project:
        """With a `note` at this `index`, which may be one past the last. None, or an empty note, removes it."""
        kept = (note,) if note and (note.text or note.tip) else ()
        notes = *self.notes[:index], *kept, *self.notes[index + 1 :]
        return self if notes == self.notes else replace(self, notes=notes)

    def with_rule(self, rule: Rule) -> Project:
        """A network that fits joins the rule's family."""
        fits = family_of(self.network) and not rule.unmet_need(self.network)
        return replace(self.with_network(rule.adopt(self.network) if fits else self.network), rule=rule)

    def with_study(self, study: Study) -> Project:
        """The network and its sets stay as they are until the table is fitted again. The rows keep their places."""
        return replace(self, study=study)

    def with_use(self, index: int, use: Use) -> Project:
        """Each use has at most one set: its former holder becomes unused."""
        sets = [replace(each, use="unused") if each.use == use else each for each in self.sets]
        sets[index] = replace(sets[index], use=use)
        return replace(self, sets=tuple(sets))

    def with_set(self, patterns: Patterns, use: Use = "training", rows: Array | None = None) -> Project:
        return replace(self, sets=(*self.sets, PatternSet(patterns, "unused", rows))).with_use(len(self.sets), use)

    def including(self, patterns: Patterns, use: Use, rows: Array | None = None) -> Project:
        """Like `with_set`, but a set that is here already is not added again."""
        for index, each in enumerate(self.sets):
            if each.patterns == patterns and each.use in (use, "unused"):
                return self.with_use(index, use)
        return self.with_set(patterns, use, rows)

    def with_sets_of(self, other: Project) -> Project:
        """The sets of `other` in their roles. Those that are only here stay, without a role."""
        project = replace(self, sets=tuple(replace(each, use="unused") for each in self.sets))
        for each in other.sets:
            if each.use != "unused":
                project = project.including(each.patterns, each.use, each.rows)
        return project

    @property
    def has_inputs_as_targets(self) -> bool:
        patterns = self.patterns()
        return patterns is not None and patterns.targets is patterns.inputs

    def with_inputs_as_targets(self, is_on: bool) -> Project:
        """Each set with a role gives it to a copy whose targets are its inputs; or gets it back from that copy."""
        project = self
        for index, each in reversed(list(enumerate(self.sets))):
            own = each.patterns
            if each.use == "unused" or is_on == (own.targets is own.inputs):
                continue
            if is_on:
                name = f"{own.name}, to itself" if own.name else ""
                project = project.with_set(
                    own.changed(targets=own.inputs, name=name, remap=None, target_extent=own.input_extent), each.use
                )
                continue
            originals = (
                k for k, a in enumerate(project.sets) if a.patterns.inputs is own.inputs and a.patterns is not own
            )
            if (original := next(originals, None)) is None:
                raise NnsimError(f"The set '{own.name}' has no other targets. Open one that has.")
            project = project.with_use(original, each.use)
            project = replace(project, sets=project.sets[:index] + project.sets[index + 1 :])
        return project

    def with_sub_patterns(self, how: SubPatterns) -> Project:
        """Each set with a role that is too large for the network gives its role to its sub-patterns."""
        project = self
        for each in self.sets:
            if each.use != "unused" and (cut := cut_for(self.network, each.patterns, how)) is not each.patterns:
                project = project.including(cut, each.use)
        return project

    def split(self, index: int, how: pattern_edits.Split) -> Project:
        whole, uses = self.sets[index].patterns, USES[:3]
        shares = 100 - how.validation - how.test, how.validation, how.test
        parts = pattern_edits.split(whole, shares, how.seed, is_sequential(self.network)) if shares[0] > 0 else []
        if not parts or any(share and not len(part) for share, part in zip(shares, parts, strict=True)):
            raise NnsimError("One of the parts would be empty. Change the shares, or add patterns.")
        project = self.with_use(index, "unused")
        for part, use in zip(parts, uses, strict=True):
            project = project.with_set(part.changed(name=f"{whole.name} {use}".strip()), use) if len(part) else project
        return project

    def recoded(self, coding: str) -> Project:
        """Every two-valued set in the new coding, and the units with the activation of that range."""
        if self.recipe:
            raise NnsimError("These patterns follow the table's recipe. Change the columns' codings instead.")
        olds = [pattern_edits.coding_of(each.patterns) for each in self.sets]
        if not any(olds):
            raise NnsimError("These patterns are not two-valued, so there is nothing to recode.")
        sets = tuple(
            replace(each, patterns=pattern_edits.recode(each.patterns, old, coding)) if old else each
            for each, old in zip(self.sets, olds, strict=True)
        )
        return replace(self.with_network(pattern_edits.recode_network(self.network, coding)), sets=sets)

    def with_patterns(self, index: int, patterns: Patterns) -> Project:
        """A set that is merely renamed keeps its rows of the table, and its runs follow the name."""
        sets, old = list(self.sets), self.sets[index]
        is_renamed = patterns.inputs is old.patterns.inputs and patterns.targets is old.patterns.targets
        sets[index] = PatternSet(patterns, old.use, old.rows if is_renamed else None)
        runs = self.runs
        if patterns.name != old.patterns.name:
            runs = tuple(
                replace(run, trained_on=patterns.name) if run.trained_on == old.patterns.name else run for run in runs
            )
        return replace(self, sets=tuple(sets), runs=runs)
