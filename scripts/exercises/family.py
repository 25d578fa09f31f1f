"""An example of each family beyond plain feed-forward networks."""

from dataclasses import replace

import numpy as np
from exercises.parts import digits, exercise, letters, plane

import nnsim
from nnsim import generators, rules
from nnsim.project.exercise import Goal


def _start(family: str, sizes: str, patterns: nnsim.Patterns, rule=None, **settings) -> nnsim.Project:
    project = nnsim.template(family, sizes).with_set(patterns)
    project = replace(project, rule=rule or project.rule, settings=replace(project.settings, **settings))
    return replace(project, network=project.rule.initialise(project.network, patterns, 0))


def _shapes() -> nnsim.Patterns:
    y, x = np.mgrid[-5.5:6, -5.5:6]
    shapes = {
        "ring": abs(np.hypot(x, y) - 4.3) < 1.4,
        "cross": abs(abs(x) - abs(y)) < 1.5,
        "plus": np.minimum(abs(x), abs(y)) < 2,
        "stairs": y // 3 + x // 3 >= 0,
    }
    return nnsim.Patterns(list(shapes.values()), None, list(shapes), "Shapes")


def hopfield():
    return exercise(
        _start("hopfield", "12x12", _shapes()),
        "Hopfield network",
        "Press Space to store the four pictures. Then smudge one, "
        "and watch it come back as the energy falls. How much noise can it take? Paint more pictures under "
        "Data until recall fails.",
        Goal("Store all four pictures.", accuracy=100),
        hint="← and → choose the picture. If similar pictures merge, try the pseudo-inverse rule.",
        solution=(
            "Each change of a single unit lowers the energy, so the state rolls into the nearest valley. "
            "Hebb's rule holds about 0.14 random patterns per unit. Updating all units at once can swing for ever."
        ),
        views=("recall",),
    )


def auto_associator():
    patterns = letters("AHKSTX")
    return exercise(
        _start("auto", "5x7", nnsim.Patterns(2 * patterns.inputs - 1, None, patterns.classes, "Letters")),
        "Auto-associator",
        "Each hidden unit gets one pixel from outside, and learns to expect the same from the other units. "
        "Train, then smudge a letter.",
        Goal("Bring the SSE below 26.", sse=26),
        hint="The smudged input stays on, so the other units have to outvote it.",
        solution=(
            "The delta rule makes the internal input equal the external one. "
            "A wrong pixel then gets opposing inputs, and fades."
        ),
        views=("recall",),
    )


def elman():
    return exercise(
        _start("elman", "1-6-1", generators.Series().make(), rules.JE_BP_Momentum(0.3, 0.9)),
        "Elman network",
        "The network is to predict the next value of a wave. One value does not tell whether it is rising, "
        "so the context layer keeps the hidden units' last outputs. Train, then let it run free.",
        Goal("Bring the SSE below 0.03.", sse=0.03),
        hint="Running free is in the list above the plot. Network › Add context layer gives any network such a layer.",
        solution=(
            "Without context the best SSE is about 0.7. With it, "
            "the hidden layer sees the present beside a fading trace of the past."
        ),
        views=("over-time",),
    )


def jordan():
    steps = np.random.default_rng(0).choice([1, 1, -1], 40).repeat(3)
    patterns = nnsim.Patterns(steps > 0, np.eye(4)[steps.cumsum() % 4], name="Count up or down")
    return exercise(
        _start("jordan", "1-10-4", patterns, rules.JE_BP_Momentum(0.3, 0.9, real_share=0)),
        "Jordan network",
        "The outputs are to count through four positions, up while the input is 1 and down while it is 0. "
        "The network knows where it is only from its own last outputs, which the context layer keeps.",
        Goal("Get every step right.", accuracy=100),
        hint=(
            "With Real output at 0, the context sees the targets while it learns. On its own, "
            "one mistake puts all later steps out."
        ),
        solution=(
            "Seeing the targets makes each step an ordinary pattern: from the last position and the input to the "
            "next. Once the outputs are near their targets, they can stand in for them."
        ),
        views=("over-time",),
    )


def recurrent():
    return exercise(
        _start("recurrent", "2-6-1", generators.Series("XOR in time", 150).make()),
        "Fully recurrent network",
        "Bits come one at a time, and the output is to be the XOR of the two before this one. Train, "
        "then step through the sequence with → and watch the hidden units hold the bits.",
        Goal("Get 98% of the steps right.", accuracy=98),
        hint="All units step together, so a signal takes one pattern per link. Choose Every unit above the plot.",
        solution=(
            "The network is unrolled over the last few steps, and the error goes back through those copies. "
            "With fewer than three steps back it cannot see what caused its mistake."
        ),
        views=("over-time",),
    )


def kohonen():
    points = np.random.default_rng(0).uniform(-1, 1, (900, 2))
    return exercise(
        _start("map", "2-12x12", nnsim.Patterns(points[points.min(axis=1) < 0], name="Corner")),
        "Self-organising map",
        "There are no targets. The unit nearest to a pattern moves towards it and pulls its neighbours on "
        "the map along. Train, and watch the map unfold. The curve is the quantisation error.",
        Goal("Bring the error below 2.5.", sse=2.5),
        hint="The list above the plot has the winners, the U-matrix and the component planes.",
        solution=(
            "While the radius is large the map untangles, and as it shrinks the units spread to where the "
            "patterns are. Neighbours on the map end up with similar patterns."
        ),
        views=("map",),
    )


def counterpropagation():
    angle = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    patterns = nnsim.Patterns(np.c_[np.cos(angle), np.sin(angle)], 0.5 + 0.4 * np.sin(2 * angle), name="Directions")
    return exercise(
        _start("counterpropagation", "2-24-1", patterns),
        "Counterpropagation",
        "The hidden units share out the directions of the input. Only the winner fires, "
        "and its link to the output learns the mean target there.",
        Goal("Bring the SSE below 0.5.", sse=0.5),
        hint="Open Over time, under Inside, to see the answer as a staircase.",
        solution=(
            "It is a lookup table that places its own entries. It learns in a few epochs, "
            "but halving the error in the answer takes twice the units."
        ),
        views=("map",),
    )


def vector_quantiser():
    noisy = generators.Copies(20, flips=0.07).make(digits(), 3)
    return exercise(
        _start("lvq", "3x7-1", nnsim.Patterns(2 * noisy.inputs - 1, noisy.winners, noisy.classes, "Noisy digits")),
        "Dynamic LVQ",
        "The network starts without hidden units. It gives each digit one prototype, "
        "and a further one to each digit that is still mistaken. The curve counts the mistakes.",
        Goal("Get 90% of the digits right.", accuracy=90),
        hint="Select a hidden unit, and choose the weights as a picture.",
        solution=(
            "The prototype with the largest dot product wins, and the output is its class, which it keeps in its bias."
        ),
        views=("weights",),
    )


def radial_basis():
    start = _start("rbf", "2-14-1", plane("Ring", lambda x, y: abs(np.hypot(x, y) - 0.62) < 0.24))
    fitted = nnsim.train(start.network, start.patterns(), start.rule).network
    return exercise(
        start,
        "Radial basis functions",
        "Each hidden unit answers to a patch around its centre. "
        "Space picks the centres and fits the output in one go. "
        "Then choose the radial gradient rule to move the centres too.",
        Goal("Get 95% of the points right.", accuracy=95),
        hint="The gradient is summed over the patterns, so its rates must be small. More units help too.",
        solution=(
            "With the centres fixed, the output weights are a linear least-squares problem. "
            "Far from all centres only the output's bias is left."
        ),
        steps=[
            start,
            replace(
                start, network=fitted, rule=rules.RadialBasisLearning(), settings=replace(start.settings, epochs=2000)
            ),
        ],
        views=("decision-regions",),
    )


def growing_radial():
    spirals = generators.Spirals().make()
    return exercise(
        _start("dda", "2-2", spirals.changed(targets=np.c_[spirals.targets, 1 - spirals.targets])),
        "Growing radial basis",
        "A point that no unit of its class covers gets a unit of its own, "
        "and the other class's units shrink away from it. Train on the two spirals.",
        Goal("Get every point right.", accuracy=100),
        hint="At the pace of one epoch a second you can see it settle.",
        solution=(
            "It needs no size and no learning rate, and ends after a few epochs. "
            "The price is many units: here two for every three points."
        ),
        views=("decision-regions",),
    )


def cascade():
    return exercise(
        _start("cascade", "2-1", generators.Spirals().make()),
        "Cascade-Correlation",
        "Backpropagation struggles with the two spirals. Here each epoch trains a pool of candidates to "
        "follow the remaining error, and installs the best as a new hidden unit, fed by all before it.",
        Goal("Get every point right.", accuracy=100),
        hint="Step with the full stop, and select the newest unit to see its own region.",
        solution=(
            "Only one layer learns at a time, which is quick. As each unit builds on the earlier ones, "
            "a dozen or so make a very deep network."
        ),
        views=("decision-regions",),
    )


def conjugate_gradients():
    return exercise(
        _start("feed-forward", "5x7-10-26", letters(), rules.SCG(), epochs=300),
        "Conjugate gradients",
        "Scaled conjugate gradients need no learning rate: each step goes to the vertex of a parabola, "
        "in a direction that does not undo the earlier ones. Compare with Rprop with estimated decay.",
        Goal("Learn all 26 letters.", accuracy=100),
        hint="Ctrl+R goes back to the same start for the next rule.",
        solution="The error never rises, as a bad step is taken back. An epoch costs two passes through the patterns.",
    )


def bidirectional():
    pairs = letters("CAT"), letters("FOX")
    patterns = nnsim.Patterns(2 * pairs[0].inputs - 1, 2 * pairs[1].inputs - 1, pairs[0].classes, "Pairs")
    return exercise(
        _start("bam", "5x7-5x7", patterns),
        "Bidirectional memory",
        "Two layers recall each other. Press Space to store three pairs of letters, and step through them with →. "
        "Then smudge an input on the canvas: X repairs it with the help of Y.",
        Goal("Store all three pairs.", accuracy=100),
        hint="Under Data, paint more pairs until recall fails.",
        solution="One matrix serves both ways. Letters that share many pixels disturb each other, so few pairs fit.",
    )


def resonance():
    patterns = letters().changed(targets=None)
    return exercise(
        _start("art1", "5x7-26", patterns, rules.ART1(0.3)),
        "Adaptive resonance",
        "A letter joins the first class whose prototype has enough of its pixels, or else opens a new one. "
        "Train, then raise the vigilance, take new weights and train again. The curve counts the pixels left out.",
        Goal("Leave out fewer than 60 pixels.", sse=60),
        hint="Ctrl+I forgets all classes. A prototype keeps only the pixels that all its letters share.",
        solution="At a vigilance of 0.9 nearly each letter has a class of its own. At 0.3 a few strokes stand for all.",
        steps=[_start("art1", "5x7-26", patterns, rules.ART1(0.9))],
        views=("prototypes",),
    )


def time_delay():
    rng, steps = np.random.default_rng(0), np.arange(12)
    shapes = {"up": (0, 1), "down": (1, 0), "both": (0, 0)}
    rows = [(name, start) for name in shapes for start in range(11)]
    inputs = [np.transpose([steps == start + delay for delay in shapes[name]]) for name, start in rows]
    noisy = np.array(inputs) + rng.normal(0, 0.05, (len(rows), 12, 2))
    patterns = nnsim.Patterns(noisy, np.repeat(np.eye(3), 11, axis=0), [name for name, _ in rows], "Two clicks")
    return exercise(
        _start("time-delay", "2x12-4x10-3", patterns, epochs=2000),
        "Time-delay network",
        "Two channels click, one before the other or both at once, at any time. Time goes down. "
        "Each hidden unit watches three steps, and the units below it repeat its weights for later steps.",
        Goal("Tell all three orders apart.", accuracy=100),
        hint="Select a hidden unit and those below it, and compare their weights.",
        solution="As the weights are shared along time, what is learned at one moment holds at every other.",
    )


def tacoma():
    return exercise(
        _start("tacoma", "2-1", generators.Spirals().make()),
        "TACOMA",
        "Like Cascade-Correlation, but each epoch adds a whole layer. Its units share out the places where "
        "the error is, and each fades away from its own.",
        Goal("Get 95% of the points right.", accuracy=95),
        hint="Step with the full stop. More candidates make wider layers.",
        solution="A unit that serves one region cannot spoil the others, so the spirals come out smoother.",
        views=("decision-regions",),
    )


ALL = (
    hopfield,
    auto_associator,
    elman,
    jordan,
    recurrent,
    kohonen,
    counterpropagation,
    vector_quantiser,
    radial_basis,
    growing_radial,
    cascade,
    conjugate_gradients,
    bidirectional,
    resonance,
    time_delay,
    tacoma,
)
