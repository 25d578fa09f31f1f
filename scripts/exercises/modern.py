"""Demonstrations for the weeks on pictures and on deep networks. The digits are E. Alpaydin's and C. Kaynak's."""

from dataclasses import replace

import numpy as np
from exercises.parts import exercise, project

import nnsim
from nnsim import edits, generators, rules
from nnsim.network.features import with_features
from nnsim.project.exercise import Goal, SolutionStep
from nnsim.project.proposals import proposed

_SOFTMAX = {"output_activation": "Act_TrueSoftmax"}


def _on_digits(network, **more) -> nnsim.Project:
    return project(network, generators.Digits("training").make(), test=generators.Digits("test").make(), **more)


def _for_epochs(start: nnsim.Project, epochs: int) -> nnsim.Project:
    return replace(start, rule=replace(start.rule, span=epochs), settings=replace(start.settings, epochs=epochs))


def kernel():
    network = nnsim.build("8x8-1c3p1", activation="Act_Identity")
    edge = edits.set_links(network, range(9), weight=[-1, 0, 1, -2, 0, 2, -1, 0, 1])
    digits = generators.Digits().make().take(np.arange(20))
    start = project(edits.set_links(network, range(9), weight=np.eye(9)[4]), digits)
    start = start.with_patterns(0, digits.changed(targets=nnsim.predict(edge, digits.inputs), name="Upright edges"))
    return exercise(
        replace(start, rule=rules.Adam(0.02, 5)),
        "A kernel by hand",
        "This kernel copies the picture. Page Down slides it on. Click the ribbon, and type the kernel that finds "
        "upright edges: −1\xa00\xa01, then −2\xa00\xa02, then −1\xa00\xa01. "
        "Or press Space, and let the network find it.",
        Goal("Give the edges of all twenty digits.", sse=1),
        hint="Click a weight, type a number, and press Enter.",
        solution="This is Sobel's kernel. It answers where the right is darker than the left, anywhere in the picture.",
        views=("worked-step",),
    )


def convolution():
    start = _for_epochs(proposed(_on_digits("8x8-8c3p1-p2-10")), 40)
    return exercise(
        start,
        "Filters that learn",
        "Press Space, and watch eight filters grow out of noise. Hover over a unit to see which pixels reach it. "
        "Then open Inside › Pad and draw a digit.",
        Goal("Get 90% of the test set right.", "test", accuracy=90),
        hint="A click on a layer shows its maps.",
        solution="Each filter comes to answer to one kind of stroke. Pooling keeps that, and forgets just where.",
        views=("feature-maps", "filters"),
    )


def mistakes():
    plain = _for_epochs(proposed(_on_digits("8x8-16c3p1-16c3-p2-10")), 40)
    return exercise(
        plain,
        "Mistakes, and shifts",
        "Train, and choose the test set under Data. Click a mistake to see which pixels decided it. Then reset, set "
        "Shift pictures to 1 among the folded settings, and train again.",
        Goal("Get 95% of the test set right.", "test", accuracy=95),
        hint="The test digits are by other writers.",
        solution="A shifted digit is a new example for free, so the network cannot learn the training set by heart.",
        steps=[replace(plain, settings=replace(plain.settings, shift=1))],
        views=("worst-mistakes", "deciding-pixels"),
    )


def autoencoder():
    start = proposed(project("8x8-32-2-32-8x8", generators.Digits().make()).with_inputs_as_targets(True))
    return exercise(
        start,
        "An autoencoder",
        "The network must pass each digit through two units and draw it again. Train, then choose Map of the code "
        "and drag across it.",
        Goal("Bring the SSE below 4,500.", sse=4500),
        hint="Inputs as targets, under Data, makes such a task of any set.",
        solution="Nobody named the classes, yet each digit gets a region of the map. Between two regions lie blends.",
        views=("autoencoder",),
    )


def vanishing_gradients():
    sizes, rule = "8x8-16-16-16-16-16-16-10", rules.Std_Backpropagation(0.05, batch=16)
    start = _on_digits(nnsim.build(sizes, 0, **_SOFTMAX), rule=rule, epochs=30)
    smooth = nnsim.build(sizes, 0, activation="Act_TanH", **_SOFTMAX)
    return exercise(
        start,
        "Vanishing gradients",
        "Train these six logistic layers, and compare the gradient of the first with that of the last. Then select "
        "the hidden layers, make them tanh, take new weights and train again.",
        Goal("Get 90% of the training set right.", accuracy=90),
        hint="Drag a box around the hidden layers. Their activation is in the panel on the right.",
        solution="The logistic slope is at most ¼, and each layer multiplies the error by it. That of tanh reaches 1.",
        steps=[start, replace(start, network=smooth)],
        views=("signals",),
    )


def dead_units():
    network = nnsim.build("8x8-16-16-10", 0, activation="Act_ReLU", **_SOFTMAX)
    start = _on_digits(network, rule=rules.Adam(0.3, 32), epochs=30)
    return exercise(
        start,
        "Dead ReLUs",
        "Choose Dead or saturated units in the view, and train. Then reset, lower the learning rate to 0.01, and "
        "train again.",
        Goal("Get 98% of the training set right.", accuracy=98),
        hint="Ctrl+R resets.",
        solution="One large step can put a ReLU below 0 for every pattern. There its slope is 0, so it never returns.",
        steps=[start, replace(start, rule=rules.Adam(0.01, 32))],
        views=("signals",),
    )


def features():
    start = proposed(project("2-1", generators.Playground("Circle").make()))
    return exercise(
        start,
        "Features",
        "One unit draws one line, which cannot enclose a circle. Train and see. Then tick features above the plot "
        "until it can. Which does Quadrants need?",
        Goal("Get every point right.", accuracy=100),
        hint="A circle is x² + y² = r².",
        solution="With x² and y² as inputs, the circle is a straight line. Hidden units are features that are learned.",
        steps=[SolutionStep(replace(start, network=with_features(start.network, ["x²", "y²"])))],
        views=("decision-regions",),
    )


def spiral():
    logistic = project("2-8-8-1", generators.Playground("Spiral").make())
    return exercise(
        start := proposed(logistic),
        "The spiral",
        "Each unit shows its output over the plane. These are the settings that a drawn 2-8-8-1 gets: tanh units and "
        "Adam. Press Space. Then add noise, or try logistic units with momentum.",
        Goal("Get 99% of the points right.", accuracy=99),
        hint="If it sticks, take new weights.",
        solution="The first layer draws lines, the second bends them into bands, and the output joins those.",
        steps=[start],
        views=("decision-regions",),
    )


ALL = kernel, convolution, mistakes, autoencoder, vanishing_gradients, dead_units, features, spiral
