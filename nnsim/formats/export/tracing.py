"""Records what a project computes, from a table's columns or a pattern to the answer."""

from itertools import pairwise
from typing import Any

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine.requirements import check_runnable
from nnsim.errors import NnsimError
from nnsim.evaluation.prediction import Predictor
from nnsim.formats.export.program import Program, Value, Window
from nnsim.network import combiners, maps
from nnsim.network.activations import CONSTANT, OUTPUT_FUNCTIONS, SOFTMAX, Unit
from nnsim.network.network import IDENTITY_OUTPUT, Links, Network
from nnsim.patterns.naming import output_names
from nnsim.project.project import Project
from nnsim.tables.cells import value_of
from nnsim.tables.recipe import Coder, Recipe

_MOST_BLOCKS = 200
_MOST_CELLS = 400_000_000  # an ONNX file ends at 2 GB


def program_of(project: Project, name: str) -> Program:
    network, recipe, program = project.network, project.recipe, Program(name)
    if not (family := check_runnable(network)).is_feed_forward:
        raise NnsimError(f"Only a feed-forward network can be exported, not this {family.title}. Save it as .net.")
    if recipe is None:
        program.labels["output_names"] = output_names(network, project.patterns(), sign="")
        for layer in (network.layer(each.source) for each in network.slidings):
            if np.array_equal(maps.grid_of(network, layer.id).ravel(), network.input_units):
                program.picture = layer.maps, layer.height, layer.width
        program.outputs["outputs"] = _outputs(
            network, program.add("input", network.n_inputs, np.float32, data="inputs")
        )
        return program.trimmed()
    predictors = [Predictor.of(project, place=place) for place in range(len(recipe.targets))]
    outputs = _outputs(network, _coded(recipe, program).cast(np.float32)).cast(np.float64)
    program.labels["output_names"], answers = recipe.output_names, list[Any]()
    for predictor, coder, span in zip(predictors, recipe.targets, recipe.output_spans, strict=True):
        own: Any = outputs.take(np.arange(span.start, span.stop)) if recipe.more_targets else outputs
        if coder.values:
            shares = own / np.maximum(own.reduced("sum"), 1e-37) if recipe.more_targets else own
            logarithms: Any = np.log(np.maximum(shares, 1e-12)) * (predictor.sharpness or 1)
            answers.append(coder.tempered(logarithms.softmax()))
        else:
            answers.append(coder.quantity(own))
    title = "answers" if recipe.more_targets else "probabilities" if recipe.classes else "prediction"
    program.outputs[title] = program.join(answers)
    return program.trimmed()


def _outputs(network: Network, inputs: Value) -> Value:
    from nnsim.engine.plan import kinds_of, make_plan

    plan, units, program = make_plan(network), network.units, inputs.program
    stage_of = plan.stages["slot"].searchsorted(plan.slot_of, "right") - 1
    place_of, values, cells = np.empty(network.n_units, int), list[Value](), 0
    for number, size in enumerate(plan.stages["size"]):
        place_of[stage_of == number] = np.arange(size)

    def gathered(rows: Array) -> tuple[Value, Array]:
        """The stages that hold these units, side by side, and the units' columns there."""
        used = np.unique(stage_of[rows])
        starts = np.cumsum(plan.stages["size"][used]) - plan.stages["size"][used]
        return program.join([values[k] for k in used]), starts[used.searchsorted(stage_of[rows])] + place_of[rows]

    for number, stage in enumerate(plan.stages):
        members, function = np.flatnonzero(stage_of == number), plan.functions[number]
        value: Any = inputs
        if number:
            if function.remembers and function is not CONSTANT:
                raise NnsimError(f"{function.name} remembers the pattern before, which an export cannot. Use another.")
            is_plain, terms = stage_of[network.links.target] == number, list[Any]()
            for each in (each for each in network.slidings if each.target == units.layer[members[0]]):
                source, target = maps.grid_of(network, each.source), maps.grid_of(network, each.target)
                picture, columns = gathered(source.ravel())
                window = Window(
                    each, source.shape, target.shape, maps.kernels_of(network, each) if each.has_kernels else None
                )
                terms.append(picture.ordered(columns).slid(window).ordered(np.argsort(target.ravel())))
                is_plain[maps.kernel_rows(network, each)] = False
            into = network.links.take(is_plain)
            kinds = [] if function is CONSTANT else kinds_of(network, members, function)
            for site, combiner, lanes in kinds:
                links = into.take(into.site == site) if len(kinds) > 1 else into
                has_kind = np.isin(np.arange(len(members)), lanes)
                if not len(links) or combiner is combiners.IGNORED:
                    if combiner.empty:
                        terms.append((has_kind * combiner.empty).astype(np.float32))
                    continue
                sources, columns = gathered(links.source)
                if (cells := cells + sources.width * len(members)) > _MOST_CELLS:
                    raise NnsimError(f"The export would hold over {_MOST_CELLS:,} weights. Use a smaller network.")
                terms.append(_combined(combiner, sources, columns, place_of[links.target], links, has_kind))
            if not any(isinstance(term, Value) for term in terms):  # it must still have a row per pattern
                terms.insert(0, inputs.take(np.zeros(1)).times(np.zeros((1, len(members)))))
            net = sum(terms[1:], terms[0])
            value = function.value(
                Unit(
                    net,
                    units.bias[members],
                    net + units.initial[members] if function is CONSTANT else 0,
                    float(stage["parameter"]),
                )
            )
            if not isinstance(value, Value):  # it does not depend on the net input
                value = 0 * net + value
            value = value.softmax() if function is SOFTMAX else value
        activation = value
        for name in sorted(set(units.output[members]) - {IDENTITY_OUTPUT}):
            value = np.where(units.output[members] == name, OUTPUT_FUNCTIONS[name](activation), value)
        values.append(value)
    joined, columns = gathered(network.output_units)
    return joined.take(columns)


def _product(sources: Value, matrix: Array) -> Value:
    """Networks that stand side by side, as in a table's model, keep their own small matrices."""
    is_linked = matrix != 0
    first, end = is_linked.argmax(axis=0), len(matrix) - is_linked[::-1].argmax(axis=0)
    first, end = np.where(is_linked.any(axis=0), first, 0), np.where(is_linked.any(axis=0), end, 1)
    starts = np.flatnonzero(np.diff(first, prepend=-1) | np.diff(end, prepend=-1)).tolist()
    if not 1 < len(starts) <= _MOST_BLOCKS or matrix.size < 10_000 or (end - first).sum() > matrix.size / 2:
        return sources.times(matrix)
    blocks = ((np.arange(first[a], end[a]), slice(a, b)) for a, b in pairwise([*starts, len(first)]))
    return sources.program.join([sources.take(rows).times(matrix[rows, columns]) for rows, columns in blocks])


def _combined(
    combiner: combiners.Combiner, sources: Value, columns: Array, targets: Array, links: Links, has_kind: Array
) -> Any:
    if combiner is combiners.SUM:
        matrix = np.zeros((sources.width, len(has_kind)), np.float32)
        matrix[columns, targets] = links.weight
        return _product(sources, matrix)
    if combiner is combiners.SQUARED_DISTANCE:  # Σo² − 2Σw·o + Σw², in doubles as the terms nearly cancel
        ones, centres = np.zeros((2, sources.width, len(has_kind)))
        ones[columns, targets], centres[columns, targets], exact = 1, links.weight, sources.cast(np.float64)
        square: Any = (exact * exact).times(ones) - exact.times(2 * centres) + (centres**2).sum(axis=0)
        return np.maximum(square, 0).cast(np.float32)
    rank, total = (
        np.arange(len(targets)) - targets.searchsorted(targets),
        np.float32(np.clip(combiner.start, -3e38, 3e38)),
    )
    for turn in range(rank.max() + 1):  # each unit's first link, then its second, and so on
        column, weight, is_linked = np.zeros((3, len(has_kind)), np.float32)
        mine = rank == turn
        column[targets[mine]], weight[targets[mine]], is_linked[targets[mine]] = columns[mine], links.weight[mine], 1
        total = np.where(is_linked > 0, combiner.fold(total, weight, sources.take(column)), total)  # type: ignore[assignment]
    return np.where(
        np.isin(np.arange(len(has_kind)), targets), combiner.finish(total), has_kind * float(combiner.empty)
    )


def _coded(recipe: Recipe, program: Program) -> Value:
    parts, gaps = zip(*(_column(coder, program) for coder in recipe.inputs), strict=True)
    inputs, filled = program.join(list(parts)), list(parts)
    for number, coder in enumerate(recipe.inputs):
        if coder.estimate:
            weights = np.array(coder.estimate)
            found: Any = inputs.times(weights[:, :-1].T) + weights[:, -1]
            if not coder.is_scaled:  # the nearest category
                code = coder.code.astype(np.float64)
                nearest = (found.times(2 * code.T) - (code**2).sum(axis=1)).reduced("argmax")
                found = (nearest == np.arange(len(code))).cast(np.float64).times(code)
            filled[number] = np.where(gaps[number], found, parts[number])
    return program.join(filled) if any(coder.estimate for coder in recipe.inputs) else inputs


def _column(coder: Coder, program: Program) -> tuple[Any, Any]:
    """Trace the coding of one column. Gives its units' values, and whether it is a gap."""
    cell: Any = program.add("input", 1, object if coder.kind == "text" else np.float64, data=coder.name)
    is_gap = np.equal(cell, "") if coder.kind == "text" else np.isnan(cell)
    if coder.gap_code is not None:
        is_gap = is_gap.cast(np.float64) + np.equal(cell, coder.gap_code).cast(np.float64) > 0
    if coder.is_scaled:
        parts = coder.measured(cell, is_gap)
    else:
        known = (
            coder.values if coder.kind == "text" else [value_of(coder.name, text, coder.kind) for text in coder.values]
        )
        program.labels |= {f"{coder.name} values": list(coder.values)} if coder.kind == "text" else {}
        code, marks = coder.code.astype(np.float64), (cell == np.array(known)).cast(np.float64)
        other = code[-1] if coder.pools else np.array(coder.neutral)
        parts = [np.where(is_gap, np.array(coder.fill), marks.times(code[: len(known)] - other) + other)]
    return program.join([*parts, is_gap.cast(np.float64)] if coder.flags_gaps else parts), is_gap
