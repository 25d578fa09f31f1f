"""A demonstration for each concept of the course."""

from dataclasses import replace

import numpy as np
from exercises.parts import exercise, noisy_sine, perceptron, plane, project, truth

import nnsim
from nnsim import edits, generators, rules, wiring
from nnsim.project.exercise import Goal, SolutionStep
from nnsim.views.landscapes import LANDSCAPES

_SMOOTH = {"activation": "Act_TanH", "output_activation": "Act_IdentityPlusBias"}


def _landscape(name: str, **changes) -> nnsim.Project:
    return replace(LANDSCAPES[name].project(name), **changes)


def connections():
    start = project("2-3-1", truth("XOR"))
    return exercise(
        start,
        "Connections",
        "This network is feed-forward. Drag the output layer's port onto the hidden layer to add feedback, "
        "and take the rule that is then offered. A layer linked fully to itself is the third kind: see the "
        "Hopfield demonstration.",
        Goal("Add the three feedback links.", links=12),
        hint=(
            "The port is the dot on the right of a layer's frame. From the keyboard: select the output layer, M, "
            "select the hidden layer, L."
        ),
        solution=(
            "With feedback there is no last layer. All units step together, "
            "so the answer depends on earlier patterns too, and learning has to go back through time."
        ),
        steps=[
            SolutionStep(
                replace(start, network=nnsim.connect(start.network, "Output", "Hidden", seed=0)).with_rule(
                    rules.BPTT()
                ),
                "show",
            )
        ],
    )


def threshold_unit():
    start = project(perceptron("2-1"), truth("AND"), rule=rules.Perceptron(), epochs=50, shuffle=False)
    return exercise(
        start,
        "The threshold unit",
        "The unit answers 1 if its weighted sum reaches θ. Page Down steps through the perceptron rule for "
        "one pattern. Train, then reset and try Adaline, which learns from the sum itself.",
        Goal("Learn AND by the perceptron rule.", rule="Perceptron", accuracy=100),
        Goal("Learn it by Adaline.", rule="Adaline", accuracy=100),
        hint="Ctrl+R resets. Adaline takes small steps, so give it more epochs or a larger rate.",
        solution=(
            "On a wrong 0 the inputs are added to the weights and θ falls; on a wrong 1 the reverse. "
            "The perceptron stops at the first line that works. "
            "Adaline goes on to the one with the least squared error."
        ),
        steps=[start, replace(start, rule=rules.Adaline(0.05))],
        views=("worked-step",),
    )


def separability():
    points = plane("Triangle", lambda x, y: (y > -0.6) & (y < 0.8 - 2 * np.abs(x)))
    start = project("2-1-1", points, rule=rules.Rprop())
    return exercise(
        start,
        "Separability",
        "One hidden unit draws one line, which cannot enclose the triangle. Train and see. "
        "Then give the hidden layer more units, take new weights, and train again.",
        Goal("Get 98% of the points right.", accuracy=98),
        hint="Drag the hidden layer's corner. Under Data you can paint other shapes.",
        solution=(
            "Three lines are enough: the output is the AND of three half-planes. "
            "Two trainable layers give any convex polygon, and a third joins polygons into any region."
        ),
        steps=[replace(start, network=nnsim.build("2-4-1", 0))],
        views=("decision-regions",),
    )


def power():
    curve = generators.SampledCurve("zigzag", 60).make()
    start = project(
        nnsim.build("1-2-1", 0, **_SMOOTH), curve.changed(inputs=8 * curve.inputs - 4), rule=rules.SCG(), epochs=2000
    )
    return exercise(
        start,
        "Representational power",
        "With enough hidden units, two trainable layers come as near to any continuous curve as you like. "
        "Add units until the network follows the zigzag.",
        Goal("Bring the SSE below 0.05.", sse=0.05),
        hint="Each hidden unit adds one soft step, drawn dashed. How many slopes has the curve?",
        solution=(
            "It takes about one unit for each slope, and more to sharpen the corners. "
            "That such weights exist does not mean that training finds them: spare units help."
        ),
        steps=[replace(start, network=nnsim.build("1-10-1", 0, **_SMOOTH))],
        views=("decision-regions",),
    )


def sigmoid():
    start = project("2-1", truth("OR"), rule=rules.Std_Backpropagation(1), epochs=200)
    return exercise(
        start,
        "The sigmoid unit",
        "The logistic is a threshold with a slope, σ′ = σ(1 − σ), which learning can follow. "
        "Move the steepness slider and train. Then select the unit and try tanh.",
        Goal("Learn OR with another steepness.", activation="Act_SteepLogistic", accuracy=100),
        hint=(
            "The gold dot is the current pattern; ← and → change it. Where the dashed derivative is near 0, "
            "the unit hardly learns."
        ),
        solution=(
            "A steeper unit learns faster near its middle, but saturates sooner. "
            "In the limit it is the threshold unit, which has no slope at all."
        ),
        steps=[replace(start, network=edits.set_units(start.network, "Output", activation="Act_SteepLogistic(3)"))],
        views=("activation-function",),
    )


def backpropagation():
    return exercise(
        project("2-2-1", truth("XOR"), rule=rules.Std_Backpropagation(2), epochs=3000),
        "Backpropagation",
        "Page Down takes one pattern through the forward pass, the error, the δs and the weight changes, "
        "with the numbers put in. Hide the answers to work them out yourself. Then train.",
        Goal("Learn XOR.", accuracy=100),
        hint=(
            "An output's δ is o(1 − o)(t − o). A hidden unit's is o(1 − o) times the weighted sum of the δs that "
            "it feeds."
        ),
        solution=(
            "Each weight changes by η·δ·o, with δ from its end and o from its start. "
            "Small random weights make the hidden units differ; equal ones would stay equal."
        ),
        views=("worked-step",),
    )


def momentum():
    start = _landscape("Gorge", rule=rules.BackpropMomentum(0.02, 0, 0))
    return exercise(
        start,
        "Momentum",
        "The error surface is a long gorge, and plain steps creep along its floor. Train for 100 epochs. "
        "Then reset, raise the momentum, and train again.",
        Goal("Bring the SSE below 0.01.", sse=0.01),
        hint="Try μ = 0.9. Click anywhere on the surface to race the rules from there.",
        solution=(
            "Each step repeats a share μ of the last. Steps across the gorge cancel, and those along it add up, "
            "to 1 / (1 − μ) times their size."
        ),
        steps=[start, replace(start, rule=rules.BackpropMomentum(0.02, 0.9, 0))],
        views=("error-surface",),
    )


def surface():
    start = _landscape("Local minimum")
    return exercise(
        start,
        "The error surface",
        "The map shows the error for every weight and bias. From this start, "
        "the way down ends in a local minimum. Get to the better one. The presets show a plateau, "
        "a gorge and a lost minimum too.",
        Goal("Bring the SSE below 0.6.", sse=0.6),
        hint=(
            "Momentum and learning per pattern can shake a run loose. The surest cure is a restart: Ctrl+I, "
            "and train again."
        ),
        solution=(
            "The gradient knows only the nearest slope. From other weights the unit's bell slides onto the large "
            "hump. Experiments › Restarts keeps the best of many tries."
        ),
        steps=[
            start,
            replace(start, network=edits.set_units(edits.set_links(start.network, [0], weight=0.5), [1], bias=-0.3)),
        ],
        views=("error-surface",),
    )


def value_ranges():
    start = project("2-8-1", truth("XOR"), rule=rules.Std_Backpropagation(0.05), epochs=500)
    return exercise(
        start,
        "Value ranges",
        "An input of 0 changes no weight, as Δw = η·δ·o. Train with 0 and 1. Then reset, "
        "switch the coding under Data to ±1, and train again.",
        Goal("Learn XOR with tanh units.", activation="Act_TanH", accuracy=100),
        hint="The coding is at the bottom left of the Data page. It changes the activations along with the patterns.",
        solution=(
            "With ±1 every weight learns from every pattern, and tanh is four times as steep as the logistic. "
            "The same rate now solves XOR."
        ),
        steps=[start, start.recoded(list(nnsim.pattern_edits.CODINGS)[2])],
    )


def quickprop():
    start = project("4-2-4", generators.Identity(4).make(), rule=rules.Quickprop(0.5), epochs=100)
    return exercise(
        start,
        "Quickprop",
        "Newton's method finds a zero of x² − 5 along tangents: 2, 2.25, 2.2361. "
        "Quickprop does the like for the zero of the slope: it takes the error for a parabola, "
        "and jumps to the vertex. Step a few epochs with the full stop, and page down to the weight changes.",
        Goal("Learn the encoder.", accuracy=100),
        hint="The parabola needs two slopes, so it appears from the second epoch on.",
        solution=(
            "With the last step d, the last slope P and the slope S, the vertex is d·S / (P − S) away. "
            "If the slopes are nearly equal, that is far, so a step is at most μ times the last."
        ),
        views=("worked-step",),
    )


def rprop():
    start = _landscape("Plateau")
    return exercise(
        start,
        "Rprop",
        "On this plateau the slope is tiny, and backpropagation hardly moves. Reset, "
        "and try Rprop with backtracking, which uses only the slope's sign. Worked step, under Inside, "
        "shows its step sizes.",
        Goal("Bring the SSE below 0.001 by Rprop with backtracking.", rule="RpropBacktracking", sse=0.001),
        hint="The rule is at the top of the panel on the right.",
        solution=(
            "Each weight's step grows by η⁺ while its slope keeps the sign. When the sign flips, "
            "the step shrinks by η⁻ and the last one is undone. SNNS's Rprop does not undo it."
        ),
        steps=[start, replace(start, rule=rules.RpropBacktracking())],
        views=("error-surface",),
    )


def generalisation():
    start = project(
        nnsim.build("1-30-1", 0, **_SMOOTH),
        noisy_sine(15, 0),
        validation=noisy_sine(200, 1),
        rule=rules.Rprop(),
        epochs=5000,
    )
    return exercise(
        start,
        "Generalisation",
        "This network is large enough to go through every noisy point. Train it, "
        "and watch the dashed validation error turn upwards. Then find a way to keep that low.",
        Goal("See it memorise: SSE below 0.005.", sse=0.005),
        Goal("Keep the validation SSE below 2.7.", "validation", sse=2.7),
        hint=(
            "Reset, and set a patience of 200 or use three hidden units. "
            "Dragging along the error curve goes back in time."
        ),
        solution=(
            "The network learns the sine first and the noise later. Stopping early, or a smaller network, "
            "leaves the noise out. As the validation set chose the weights, only a test set can judge them."
        ),
        steps=[replace(start, settings=replace(start.settings, patience=200)), start],
        is_logarithmic=True,
        views=("decision-regions",),
    )


def architecture():
    bars = np.array([np.outer(*[np.eye(6)[k], np.ones(6)][::turn]) for k in range(6) for turn in (1, -1)])
    clean = nnsim.Patterns(bars, np.tile(np.eye(2), (6, 1)), ["across", "down"] * 6)
    start = project(
        "6x6-4x4-2",
        generators.Copies(20, flips=0.03).make(clean, 6).changed(name="Bars"),
        rule=rules.Rprop(),
        epochs=200,
    )
    unlinked = edits.remove_links(start.network, edits.links_between(start.network, "Input", "Hidden"))
    return exercise(
        start,
        "Architecture",
        "Is the bar across or down? A unit that sees only a 3×3 window can tell. "
        "Delete the links from the input and link it by receptive fields instead, or train and prune.",
        Goal("Get 95% right with at most 180 links.", most_links=180, accuracy=95),
        hint=(
            "Click the ribbon and press Delete, then drag the input's port onto the hidden layer. Or use Train › Prune."
        ),
        solution=(
            "Sixteen windows take 144 links in place of 576. What you know about a task can be built into the "
            "wiring, and need not be learned."
        ),
        steps=[replace(start, network=nnsim.connect(unlinked, "Input", "Hidden", wiring.ReceptiveFields(), seed=0))],
    )


def rewiring():
    network, bits = nnsim.build("4-4", 0), generators.TruthTable("OR", 4).make().inputs
    network = edits.remove_links(network, np.flatnonzero((network.links.target - network.links.source) % 4 % 3 == 0))
    start = project(
        network, nnsim.Patterns(bits, bits, name="Copy four bits"), rule=rules.BackpropBatch(10), epochs=1500
    )
    return exercise(
        start,
        "Rewiring",
        "Each output is to copy the input opposite it, but is linked to two others. "
        "Training alone cannot help. Choose Train › Train and rewire, and watch the links move.",
        Goal("Copy all sixteen patterns.", accuracy=100),
        hint="A link that is of no use falls to a weight near 0. If the epochs run out first, do it again.",
        solution=(
            "Links that stay near 0 go, and new ones appear at random. A useful one grows at once and so stays. "
            "The number of links never rises."
        ),
        steps=[SolutionStep(start, "rewire")],
    )


ALL = (
    connections,
    threshold_unit,
    separability,
    power,
    sigmoid,
    backpropagation,
    momentum,
    surface,
    value_ranges,
    quickprop,
    rprop,
    generalisation,
    architecture,
    rewiring,
)
