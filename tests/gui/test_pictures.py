"""Drawing convolutional networks, their views, the playground, and what a drawn network starts with."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF

import nnsim
from nnsim.network import maps
from nnsim.network.features import feature_units
from nnsim.project import starts
from nnsim.project.proposals import proposed
from tests.gui.test_drawing import link
from tests.support import exercise_file


@pytest.fixture
def reader(user):
    """With a small convolutional network that has learned the digits."""
    user.draw("8x8-6c3-p2-10")
    user.click("Digits")
    user.document.edit("Fewer", lambda project: replace(project, settings=replace(project.settings, epochs=10)))
    user.train()
    return user


def open_exercise(user, name):
    user.document.open(nnsim.load_project(exercise_file(name)))
    user.settle()


def test_a_typed_convolutional_network_learns_the_digits_with_what_is_proposed(reader):
    assert nnsim.evaluate(reader.network, reader.document.project.patterns("test")).accuracy > 0.8
    assert isinstance(reader.document.project.rule, nnsim.rules.Adam)


def test_convolution_in_the_link_popover_sizes_the_target_and_is_one_undo_step(user):
    user.draw("8x8", across=0.3)
    user.draw("3", across=0.7)
    before, (source, target) = user.network, (layer.id for layer in user.network.layers)
    link(user, source, target, "Convolution")
    made = user.network.layer(target)
    assert (made.width, made.height, made.maps, user.network.n_links) == (6, 6, 6, 54)
    user.press("Ctrl+Z")
    assert user.network == before


def test_the_receptive_field_goes_back_to_the_input():
    network = nnsim.build("10x10-2c3-p2-3c2-4")
    unit = maps.grid_of(network, network.layers[3].id)[1, 0, 1]
    reached = np.isin(network.input_units, maps.receptive_field(network, unit)).reshape(10, 10)
    assert np.argwhere(reached).tolist() == [[y, x] for y in range(6) for x in range(2, 8)]


def test_a_kernel_is_typed_and_the_worked_step_slides_it(user):
    open_exercise(user, "modern-01-kernel")
    (ribbon,) = user.canvas.viewport.scene.ribbons
    user.click(user.canvas, QPointF(*user.canvas.camera.points(ribbon.middle).tolist()))
    cells = user.canvas.popover.cells
    user.click(cells, QPointF(*cells.frame.pixels(2.5, -0.5)[0].tolist()))
    user.fill("Weight in the matrix", "-2")
    assert maps.kernels_of(user.network, user.network.slidings[0])[0, 0].tolist() == [[0, 0, -2], [0, 1, 0], [0, 0, 0]]
    user.canvas.close_popover()
    user.settle()
    pane, answers = user.window.views.first, nnsim.predict(user.network, user.document.patterns)[0]
    for _ in range(3):
        user.click("Next")
        user.settle()
        step = pane.page.set_step.step
        assert step.equations[0].result == pytest.approx(answers[step.units[-1] - 64], abs=1e-6)


def test_filters_and_maps_show_the_networks_own_numbers(reader):
    network = reader.network
    sliding = next(each for each in network.slidings if each.has_kernels)
    kernels = maps.kernels_of(network, sliding)
    np.testing.assert_array_equal(reader.view("Filters").figure.numbers["weight"], kernels.ravel())
    windows = np.lib.stride_tricks.sliding_window_view(reader.document.patterns.inputs[0].reshape(8, 8), (3, 3))
    biases = network.biases[maps.grid_of(network, sliding.target)]
    expected = np.maximum(np.einsum("yxij,mij->myx", windows, kernels[:, 0]) + biases, 0)
    np.testing.assert_allclose(reader.view("Feature maps").figure.numbers["output"], expected.ravel(), atol=1e-5)


def test_the_worst_mistakes_are_mistakes(reader):
    numbers, patterns = reader.view("Worst mistakes").figure.numbers, reader.document.patterns
    answers = nnsim.predict(reader.network, patterns).argmax(axis=1)[numbers["pattern"] - 1]
    assert numbers["answer"].tolist() == list(map(str, answers))
    assert np.all(numbers["answer"] != numbers["class"])


def test_the_deciding_pixel_is_the_one_that_the_network_reads(user):
    network = nnsim.edits.set_links(nnsim.build("8x8-1", seed=0), range(64), weight=3 * np.eye(64)[19])
    user.document.open(nnsim.Project(network).with_set(nnsim.Patterns([np.arange(64) // 8 == 2, np.zeros(64)], [1, 0])))
    assert np.flatnonzero(user.view("Deciding pixels").figure.numbers["support"] > 1e-4).tolist() == [19]


def test_the_pad_reads_a_seven_and_lets_go_when_closed(reader):
    pad = reader.view("Pad").pad
    reader.drag(pad, *(pad.area.center() + QPointF(*each) for each in ((-50, -70), (50, -70), (-10, 80))))
    reader.settle()
    assert reader.window.probe.reading.values[reader.network.output_units].argmax() == 7
    reader.view("Pad")
    assert not reader.window.probe.shows_own_inputs


def test_one_switch_makes_the_inputs_the_targets_and_back(reader):
    before = reader.document.project.sets
    reader.click("Data")
    reader.click("Inputs as targets")
    assert all(reader.document.project.patterns(use).n_outputs == 64 for use in ("training", "test"))
    reader.click("Inputs as targets")
    assert reader.document.project.sets == before


def test_dragging_on_the_map_of_the_code_decodes_that_point(user):
    open_exercise(user, "autoencoder")
    user.window.views.first.set_view(replace(user.window.views.first.view, mode=1))
    user.settle()
    pane = user.window.views.first
    before, middle = pane.figure.aside.marks[0].levels, pane.frame.area.center()
    user.drag(pane.body, middle, middle + QPointF(40, 40))
    user.settle()
    assert pane.view.point == pytest.approx(pane.frame.place(middle + QPointF(40, 40)), abs=0.05)
    assert not np.array_equal(pane.figure.aside.marks[0].levels, before)


def test_gradients_are_seen_to_vanish(user):
    open_exercise(user, "vanishing-gradients")
    ends = [mark.y[-1] for mark in user.window.views.first.figure.marks if getattr(mark, "label", "")]
    assert ends == sorted(ends) and ends[-1] - ends[0] > 2  # powers of ten


def test_two_switches_let_one_unit_learn_the_circle(user):
    open_exercise(user, "features")
    user.click("x²")
    user.click("y²")
    user.train()
    assert nnsim.evaluate(user.network, user.document.patterns).accuracy == 1
    field = user.window.probe.reading.fields[feature_units(user.network)[0]]
    assert np.ptp(field, axis=0).max() == 0 and field[0, 0] > 20 > 1 > field[0].min()  # x² depends on x alone


def test_what_the_user_has_chosen_is_kept_when_data_come(user):
    user.draw("2-8-8-1")
    user.choose("Learning rule", "Rprop")
    weights = user.network.weights
    user.click("Spiral")
    assert isinstance(user.document.project.rule, nnsim.rules.Rprop)
    np.testing.assert_array_equal(user.network.weights, weights)


def test_the_spiral_is_learned_from_ninety_of_a_hundred_seeds():
    patterns, learned = nnsim.generators.Playground("Spiral").make(), 0
    for seed in range(100):
        blank = starts.blank_project()
        project = replace(blank, network=nnsim.build("2-8-8-1", seed), settings=replace(blank.settings, seed=seed))
        project = proposed(project.with_set(patterns))
        run = nnsim.train(project.network, patterns, project.rule, **project.settings.values())
        learned += nnsim.evaluate(run.network, patterns).accuracy >= 0.99
    assert learned >= 90


def test_a_window_is_changed_by_typing_its_word_and_keeps_its_kernels(user):
    user.draw("12x12-8c3-p2-4")
    before = user.network.weights[:72]
    user.click(user.canvas, user.title("Conv"))
    user.press("F2")
    assert user.find("Size").text() == "8c3"
    user.type("8c3s2")
    assert (user.network.layer("Conv").width, user.network.layer("Pool").width) == (5, 2)
    np.testing.assert_array_equal(user.network.weights[:72], before)


def test_the_link_popover_opens_on_the_window_that_is_there(user):
    user.draw("12x12-8c3p1-4")
    link(user, "Input", "Conv")
    assert maps.spelled(user.network.slidings[0], user.network.layer("Conv").maps) == "8c3p1"


def test_deleting_a_pooling_layer_leaves_the_next_convolution_one(user):
    user.draw("12x12-2c3-p2-3c3-4")
    user.click(user.canvas, user.title("Pool"))
    user.press("Del")
    assert [each.kind for each in user.network.slidings] == ["convolution"] * 2
    assert user.network.layer("Conv 2").width == 8
