"""The commands for networks and patterns."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import nnsim
from nnsim import rules
from nnsim.cli import tables
from nnsim.cli.outputs import interrupted, save_beside, save_work, saved, stop_requests
from nnsim.cli.report import Command, Report, add_options, assignments, given
from nnsim.core.progress import progress
from nnsim.engine.history import SSE, VALIDATION_SSE, Stop
from nnsim.engine.requirements import check_known, check_runnable, check_trainable, fits_sizes
from nnsim.errors import NnsimError, counted
from nnsim.evaluation.results import Extract
from nnsim.families import TEMPLATES
from nnsim.families.resonance.family import ANALOGUE, BINARY
from nnsim.formats import registry
from nnsim.formats.files import are_same, blaming, kind_of
from nnsim.formats.tables.reader import is_table
from nnsim.formats.tables.sheet import patterns_from, read_sheet
from nnsim.formats.tables.writer import TABLE_WRITTEN
from nnsim.network.activations import SOFTMAX, activation_named
from nnsim.network.build import split_sizes
from nnsim.network.family import family_of, traits_of
from nnsim.network.maps import describe, slide_named
from nnsim.network.network import LOGISTIC
from nnsim.patterns.patterns import Patterns
from nnsim.patterns.sub_patterns import SubPatterns, cut_for
from nnsim.project.project import USES, Project
from nnsim.project.reach import warn_if_unreachable
from nnsim.training.curve import Curve
from nnsim.training.fitting import BLANK, adopted, advice_if_stuck, initialised_for, is_blank
from nnsim.training.settings import Settings

if TYPE_CHECKING:
    from nnsim.training.trainer import Trainer


def _describe_network(project: Project) -> Report:
    network = project.network
    try:
        check_runnable(network)
        problem = None
    except NnsimError as error:
        problem = str(error)
    # A network that cannot run has no rule here, and keeps the one that its file names.
    is_named_by_file = problem and not project.runs
    learning_function = network.snns.learning_function if is_named_by_file else project.rule.name_in_files()
    if not problem and rules.find(network.snns.learning_function) is None and not project.runs:
        learning_function = network.snns.learning_function
        problem_with_rule = [f"nnsim lacks this rule, and would train with {type(project.rule).__name__}."]
    else:
        problem_with_rule = []
    sizes = Counter(network.units.layer.tolist())
    layers = [{"name": a.name, "width": a.width, "height": a.height, "units": sizes[a.id]} for a in network.layers]
    lines = [
        f"Network {network.name}: {counted(network.n_units, 'unit')}, {counted(network.n_links, 'link')}, "
        f"{counted(network.n_inputs, 'input')}, {counted(network.n_outputs, 'output')}",
        *(
            f"  {a.name}: {sizes[a.id]:,} ({a.width}x{a.height}{f'x{a.maps}' if a.maps > 1 else ''})"
            + "".join(f", {describe(each)}" for each in network.slidings if each.target == a.id)
            for a in network.layers
        ),
        f"Learning function: {learning_function}",
        *problem_with_rule,
        *([problem] if problem else []),
    ]
    facts = {
        "name": network.name,
        "units": network.n_units,
        "links": network.n_links,
        "inputs": network.n_inputs,
        "outputs": network.n_outputs,
        "layers": layers,
        "learning_function": learning_function,
        "cannot_run": problem,
    }
    return Report("\n".join(lines), facts)


def _describe_patterns(patterns: Patterns) -> Report:
    classes = f", {counted(len(patterns.class_names), 'class')}" if patterns.class_names else ""
    return Report(
        f"Pattern set {patterns.name}: {counted(len(patterns), 'pattern')}, {counted(patterns.n_inputs, 'input')}, "
        f"{counted(patterns.n_outputs, 'target')}{classes}",
        {"name": patterns.name, "patterns": len(patterns), "inputs": patterns.n_inputs, "outputs": patterns.n_outputs,
         "classes": patterns.class_names},
    )  # fmt: skip


def _declare_info(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    tables.declare_reading(parser)


def info(arguments: Namespace) -> Report:
    """Describe a network, a pattern set, a table or a project."""
    if is_table(arguments.file):
        return tables.describe(tables.read(arguments.file, arguments))
    project, kind = nnsim.load_project(arguments.file), registry.format_of(arguments.file)
    sets = [_describe_patterns(each.patterns) for each in project.sets]
    if not kind.holds_network:
        return sets[0]
    network = _describe_network(project)
    if not kind.holds_patterns:
        return network
    uses = [each.use for each in project.sets]
    lines = [
        network.text,
        *(f"{each.text} ({use})" for each, use in zip(sets, uses, strict=True)),
        f"{counted(len(project.runs), 'run')}, {counted(len(project.experiments), 'experiment')}",
    ]
    described = [each.facts | {"use": use} for each, use in zip(sets, uses, strict=True)]
    counts = {"sets": described, "runs": len(project.runs), "experiments": len(project.experiments)}
    if project.study:
        lines.append(f"It holds the whole table {project.study.table.name}: {counted(len(project.study.table), 'row')}")
    results = tables.results_of(project) if project.current_assessments else Report("", {})
    return Report("\n".join([*lines, results.text]).rstrip(), results.facts | network.facts | counts)


def _declare_new(parser: ArgumentParser) -> None:
    parser.add_argument("sizes", help="layer sizes, such as 4-2-4, 5x7-10-26 or 28x28-6c5-p2-10")
    parser.add_argument("-o", "--output", type=Path, required=True, help=".net or .nnsim")
    parser.add_argument("--seed", type=int, default=0, help="for the weights (default 0)")
    parser.add_argument("--activation", help=f"default {LOGISTIC}; with convolution Act_ReLU, softmax outputs and Adam")
    parser.add_argument("--output-activation", help="if the outputs differ, such as Act_TrueSoftmax")
    parser.add_argument("--family", choices=TEMPLATES, help="another kind of network, with its own activations")
    parser.add_argument("--shortcuts", action="store_true", help="also link past layers")


def new(arguments: Namespace) -> Report:
    """Make a fully linked, initialised network."""
    if arguments.family:
        if arguments.shortcuts or arguments.output_activation or arguments.activation not in (None, LOGISTIC):
            raise NnsimError("A family brings its own activations and links. Leave out --family, or the other options.")
        nnsim.save_project(
            project := nnsim.template(arguments.family, arguments.sizes, arguments.seed), arguments.output
        )
        return _describe_network(project)
    words = split_sizes(arguments.sizes)
    is_convolutional = any(map(slide_named, words))
    if is_convolutional and not arguments.activation:
        is_classifier = words[-1].isdecimal() and int(words[-1]) > 1
        arguments.activation = "Act_ReLU"
        arguments.output_activation = arguments.output_activation or (SOFTMAX.name if is_classifier else LOGISTIC)
    arguments.activation = activation_named(arguments.activation or LOGISTIC)
    arguments.output_activation = activation_named(arguments.output_activation or arguments.activation)
    options = {name: getattr(arguments, name) for name in ("activation", "output_activation", "shortcuts")}
    network = nnsim.build(arguments.sizes, Settings(seed=arguments.seed).seed, **options)
    project = registry.project_of(network)
    if is_convolutional:
        project = replace(project, rule=rules.Adam(eta=0.003, batch=32), settings=Settings(epochs=10))
    nnsim.save_project(project, arguments.output)
    return _describe_network(project)


def _declare_train(parser: ArgumentParser) -> None:
    declare_training(parser)
    parser.add_argument("-o", "--output", type=Path, help="where to save the trained network: .net or .nnsim")
    parser.add_argument("--initialise", action="store_true", help="start from new random weights")


def declare_training(parser: ArgumentParser) -> None:
    parser.add_argument("network", type=Path, help=".net or .nnsim")
    parser.add_argument("patterns", type=Path, nargs="?", help="default: the project's training set")
    parser.add_argument("--rule", help="default: the one that the file names")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a parameter of the rule")
    parser.add_argument("--validation", type=Path, metavar="PATTERNS", help="measured after each epoch")
    parser.add_argument("--output-activation", metavar="NAME", help="change it first, say to Act_IdentityPlusBias")
    add_options(parser, Settings)
    add_options(parser, SubPatterns)
    parser.epilog = "rules and their parameters:\n" + "\n".join(
        f"  {name:21}" + " ".join(f"{key}={value}" for key, value in rule().main_values().items())
        for name, rule in rules.RULES.items()
    )
    parser.epilog += f"\nthose that follow a gradient also take: {', '.join(rules.GradientRule.parameters())}"


def _chosen_rule(project: Project, arguments: Namespace) -> rules.Rule:
    kind = rules.named(arguments.rule) if arguments.rule else type(project.rule)
    values = project.rule.values() if type(project.rule) is kind else {}
    return kind.of(values | assignments(arguments.set, "--set eta=0.5"))


def project_to_train(arguments: Namespace, needs_patterns: bool = True) -> Project:
    with blaming(arguments.network):
        project = nnsim.load_project(arguments.network)
        check_known(registry.network_in(project))
        if arguments.patterns or needs_patterns:
            if arguments.patterns and kind_of(arguments.patterns) == ".npz":  # it may hold held-out sets too
                project = project.with_sets_of(nnsim.load_project(arguments.patterns))
            patterns = nnsim.load_patterns(arguments.patterns) if arguments.patterns else registry.patterns_in(project)
            project = project.including(patterns, "training")
    if arguments.validation:
        project = project.including(nnsim.load_patterns(arguments.validation), "validation")
    project = project.with_sub_patterns(SubPatterns.of(given(arguments, SubPatterns)))
    if activation := arguments.output_activation:
        activation = activation_named(activation)
        network = project.network
        project = project.with_network(nnsim.edits.set_units(network, network.output_units, activation=activation))
    settings = Settings.of(project.settings.values() | given(arguments, Settings))
    return replace(project, rule=_chosen_rule(project, arguments), settings=settings)


def _trainer(project: Project, arguments: Namespace) -> Trainer:
    """The trainer for a `project`. An error names the file that is at fault."""
    from nnsim.training.trainer import Trainer

    patterns, validation = project.training_set(), project.patterns("validation")
    with blaming(arguments.network):
        network = adopted(project.network, project.rule)
    for each, path in ((patterns, arguments.patterns), (validation or None, arguments.validation)):
        if each is not None:
            with blaming(path or arguments.network):
                check_trainable(network, each)
    warn_if_unreachable(network, patterns, project.rule)
    return Trainer(project.network, patterns, project.rule, project.settings, validation)


def train(arguments: Namespace) -> Report:
    """Train a network on a pattern set."""
    project = project_to_train(arguments)
    if arguments.output:
        registry.check_holds(arguments.output, project)
    rule, settings, patterns = project.rule, project.settings, project.training_set()
    if arguments.initialise:
        project = replace(project, network=initialised_for(project.network, rule, patterns, settings.seed))
    trainer, curve, is_validated = _trainer(project, arguments), Curve(), bool(project.patterns("validation"))
    # A tiny network does a million epochs a second, so a figure for each is kept only if it is to be printed.
    columns = {"sse": SSE, "validation_sse": VALIDATION_SSE} if is_validated else {"sse": SSE}
    figures: dict[str, list[float]] = {name: [] for name in columns}
    first_sse = None
    with progress("Training") as show, stop_requests() as stop:
        for rows in trainer.slices():
            curve = curve.extended(rows)
            if first_sse is None and len(rows):
                first_sse = rows[0, SSE]
            if arguments.json:
                for name, column in columns.items():
                    figures[name] += rows[:, column].tolist()
            show(trainer.epochs_done / settings.epochs)
            if stop.is_set():
                break
        network = trainer.best_so_far()
        trained = replace(project.with_run(network, curve, patterns), origin=None)
        if trainer.stop is Stop.RUNNING:
            raise interrupted(trained, arguments.output, f"after {counted(curve.epochs, 'epoch')}")
        output = arguments.output
        if output and trainer.stop is Stop.DIVERGED and are_same(output, arguments.network):
            output = save_beside(trained, output, "diverged")  # as the weights from before are the better ones
        elif output:
            save_work(trained, output, arguments)

    lines = [trainer.message]
    if curve.epochs:
        lines.append(f"SSE {first_sse:.6g} in the first epoch, {curve.last[SSE]:.6g} in the last.")
    if is_blank(project.network, rule):
        lines.append(f"{BLANK} Add --initialise.")
    elif trainer.stop is Stop.EPOCHS and (advice := advice_if_stuck(curve, rule, patterns, trainer.accuracy())):
        lines.append(f"{advice} Or try --initialise with another --seed.")
    if (validation := project.patterns("validation")) and curve.epochs:
        trained_sse, held_out_sse = (nnsim.evaluate(network, each).sse for each in (patterns, validation))
        lines.append(
            f"Validation SSE {held_out_sse:.6g}. Per pattern that is {held_out_sse / len(validation):.4g}, "
            f"against {trained_sse / len(patterns):.4g} in training."
        )
    for use in USES[:3] if patterns.winners is not None and curve.epochs and trainer.stop is not Stop.DIVERGED else ():
        if (
            (own := project.patterns(use))
            and own.winners is not None
            and fits_sizes(network, own.n_inputs, own.n_outputs)
        ):
            lines.append(f"{nnsim.evaluate(network, own).accuracy:.1%} of the {use} set is right.")
    if traits_of(network).is_map and len(network.hidden_units) > 1:
        lines.append(f"Topographic error {nnsim.topographic_error(network, patterns):.1%}.")
    if family_of(network) in (BINARY, ANALOGUE):
        answers = nnsim.predict(network, patterns)
        lines.append(f"The patterns fall into {answers.any(axis=0).sum():,} of {counted(network.n_outputs, 'class')}.")
        if homeless := np.count_nonzero(~answers.any(axis=1)):
            lines.append(f"{homeless:,} fit none. Lower the vigilance, or give the network more classes.")
    lines.append(saved(trained, output))
    if output != arguments.output:
        lines.append(f"{arguments.output} is as it was.")
    facts = {
        "rule": type(rule).__name__,
        "parameters": rule.values(),
        "epochs": curve.epochs,
        "stop": trainer.stop.name.lower(),
        "message": trainer.message,
    }
    return Report("\n".join(lines), facts | figures, failed=trainer.stop is Stop.DIVERGED)


def _declare_predict(parser: ArgumentParser) -> None:
    parser.add_argument("network", type=Path, help=".net or .nnsim")
    parser.add_argument("data", type=Path, help="patterns or a table")
    parser.add_argument("-o", "--output", type=Path, help=".res, .csv or .xlsx; without it the outputs are printed")
    parser.add_argument("--with-inputs", action="store_true", help="put the inputs into a .res file too")
    parser.add_argument("--without-targets", action="store_true", help="leave the targets out of a .res file")
    parser.add_argument("--first", type=int, default=1, help="the first pattern to save, counted from 1")
    parser.add_argument("--last", type=int, default=0, help="the last pattern to save")
    add_options(parser, SubPatterns)
    parser.add_argument("--reasons", type=int, default=0, metavar="N", help="add so many main reasons to each row")
    tables.declare_reading(parser)
    tables.declare_payoffs(parser)


def predict(arguments: Namespace) -> Report:
    """Run patterns through a network, or score a table with a fitted model."""
    with blaming(arguments.network):
        project = nnsim.load_project(arguments.network)
        check_runnable(network := registry.network_in(project))
    if project.recipe and is_table(arguments.data):
        return tables.predict(project, arguments)
    with blaming(arguments.data):
        origin = read_sheet(arguments.data) if is_table(arguments.data) else None
        patterns = patterns_from(origin) if origin else nnsim.load_patterns(arguments.data)
        patterns = cut_for(network, patterns, SubPatterns.of(given(arguments, SubPatterns)))
        result = nnsim.evaluate(network, patterns)
    facts: dict[str, Any] = {"patterns": len(patterns), "sse": result.sse, "accuracy": result.accuracy}
    if not arguments.output:
        rows = result.outputs.tolist()
        return Report("\n".join(" ".join(f"{value:.6g}" for value in row) for row in rows), facts | {"outputs": rows})
    extract = Extract(arguments.first, arguments.last, arguments.with_inputs, not arguments.without_targets)
    nnsim.save_results(network, patterns, result.outputs, arguments.output, origin=origin, **extract.values())
    if extract.first > 1 or extract.last:
        return Report(f"Saved the results of those patterns in {arguments.output}.", facts)
    error = "" if patterns.targets is None else f" SSE {result.sse:.6g}."
    accuracy = "" if result.correct is None else f" {result.accuracy:.1%} correct."
    return Report(f"Saved {counted(len(patterns), 'result')} in {arguments.output}.{error}{accuracy}", facts)


def _declare_convert(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path, help=", ".join(registry.FORMATS) + "; text files may add .gz")
    tables.declare_reading(parser)


def convert(arguments: Namespace) -> Report:
    """Save a file in another format, chosen by extension."""
    if is_table(arguments.input) and kind_of(arguments.output) in TABLE_WRITTEN:
        nnsim.save_table(tables.read(arguments.input, arguments), arguments.output)
    else:
        registry.check_destination(arguments.output)
        project, kind = nnsim.load_project(arguments.input), registry.format_of(arguments.output)
        with blaming(arguments.input):
            if not kind.holds_patterns:
                registry.network_in(project)
            if not kind.holds_network:
                registry.patterns_in(project)
        nnsim.save_project(project, arguments.output)
        return Report(saved(project, arguments.output), {"output": str(arguments.output)})
    return Report(f"Saved {arguments.output}.", {"output": str(arguments.output)})


COMMANDS = {
    "info": Command(_declare_info, info),
    "new": Command(_declare_new, new),
    "train": Command(_declare_train, train, trains_in_place=True),
    "predict": Command(_declare_predict, predict),
    "convert": Command(_declare_convert, convert),
}
