"""What the views show, against the networks' own arithmetic."""

from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim.project import timeline
from nnsim.project.runs import RunRecord
from nnsim.views.activity import ActivationPlot, Analyzer, Codes
from nnsim.views.figure import Line, Subject
from nnsim.views.landscapes import LANDSCAPES
from nnsim.views.regions import Regions
from nnsim.views.surface import Surface
from nnsim.views.weights import Histograms, Weights
from tests import oracle
from tests.support import random_graph, random_patterns, xor

VIEWS = [
    kind(mode)
    for kind in (Regions, Surface, Weights, Histograms, Codes, Analyzer, ActivationPlot)
    for mode in range(len(kind.modes) or 1)
]
XOR = Subject(nnsim.Project(nnsim.build("2-2-1", 0)), xor())


def with_run(network, patterns, epochs=6):
    states = [network]
    for _ in range(epochs):
        states.append(nnsim.train(states[-1], patterns, nnsim.rules.Rprop(), epochs=1).network)
    project = nnsim.Project(states[-1])
    run = RunRecord.start((), project.rule, project.settings, patterns, None, network)
    return replace(project, runs=(replace(run, moments=tuple(states[:-1]), network=states[-1]),))


@pytest.mark.filterwarnings("ignore:The targets run from")
@pytest.mark.parametrize("view", VIEWS, ids=lambda view: f"{view.title}-{view.mode}")
def test_every_view_works_on_any_graph_and_says_what_it_needs(view):
    with pytest.raises(nnsim.NnsimError, match="This view needs a network"):
        view.figure(Subject(nnsim.Project()))
    for seed in range(8):
        network = random_graph(seed, tuple(oracle.FUNCTIONS), most_units=12 + 9 * seed)
        patterns = random_patterns(network, 1 + 5 * seed)
        subject = Subject(with_run(network, patterns), patterns, units=network.links.target[: seed % 3])
        figure = view.adopting(subject).figure(subject)
        assert figure.across[0] < figure.across[1] and figure.up[0] < figure.up[1] and len(figure.table) > 0


def test_regions_show_the_output_and_each_line_is_where_its_unit_is_half_on():
    project = nnsim.Project(nnsim.initialise(nnsim.build("3-4-1"), seed=1, spread=2))
    subject = Subject(project, random_patterns(project.network, 30), index=4, units=np.array([0, 2]))
    figure, held = Regions().adopting(subject).figure(subject), subject.patterns.inputs[4, 1]
    x, y, output = (np.ravel(each) for each in figure.numbers.values())
    np.testing.assert_allclose(output, oracle.outputs(project.network, np.c_[x, 0 * x + held, y])[:, 0], atol=1e-5)
    lines = [
        (each.unit, ends) for each in figure.boundaries if (ends := each.ends(figure.across, figure.up)) is not None
    ]
    assert len(lines) > 1
    for unit, ends in lines:
        np.testing.assert_allclose(
            subject.outputs(nnsim.Patterns(np.insert(ends, 1, held, axis=1)), [unit]), 0.5, atol=1e-5
        )


def test_one_input_gives_the_curve_and_each_hidden_units_share():
    network = nnsim.build("1-3-1", 0, output_activation="Act_IdentityPlusBias")
    _, fitted, *shares = (
        Regions().figure(Subject(nnsim.Project(network), nnsim.generators.SampledCurve().make())).numbers.values()
    )
    np.testing.assert_allclose(fitted, np.sum(shares, axis=0) + network.biases[-1], atol=1e-6)


def test_the_surface_is_the_error_over_the_two_chosen_numbers():
    subject = replace(XOR, links=np.array([4]), units=np.array([4]))
    figure = Surface().adopting(subject).figure(subject)
    assert figure.titles == ("unit 3 → unit 5", "bias of unit 5")
    for x, y, error in np.array([np.ravel(each) for each in figure.numbers.values()]).T[::97]:
        numbers = oracle.parameters_of(XOR.network)
        numbers[[4, 10]] = x, y
        assert error == pytest.approx(2 * oracle.loss(XOR.network, xor(), numbers), rel=1e-4)
    (arrow,) = (mark for mark in figure.marks if isinstance(mark, Line) and mark.has_arrow)
    way, downhill = np.diff([arrow.x, arrow.y]).ravel(), oracle.downhill(XOR.network, xor())[[4, 10]]
    np.testing.assert_allclose(way / np.linalg.norm(way), downhill / np.linalg.norm(downhill), atol=0.01)


def test_the_plane_of_a_path_of_two_numbers_keeps_its_lengths():
    project = with_run(
        LANDSCAPES["Plateau"].project("").network, patterns := LANDSCAPES["Plateau"].project("").patterns()
    )
    path = next(mark for mark in Surface(mode=1).figure(Subject(project, patterns)).marks if isinstance(mark, Line))
    real = np.array([oracle.parameters_of(each) for each in project.runs[0].states])
    np.testing.assert_allclose(
        np.hypot(np.diff(path.x), np.diff(path.y)), np.linalg.norm(np.diff(real, axis=0), axis=1), rtol=1e-4
    )


def race_on(name):
    project = LANDSCAPES[name].project(name)
    figure = LANDSCAPES[name].view.figure(Subject(project, project.patterns()))
    trails = {mark.label.split(":")[0]: mark for mark in figure.marks if isinstance(mark, Line) and mark.label}
    errors = nnsim.train(project.network, project.patterns(), project.rule, epochs=100).sse
    return trails["Backpropagation, batch"], trails["Rprop"], errors, figure.numbers["SSE"].min()


def test_the_presets_show_what_they_are_named_for():
    _, rprop, errors, _ = race_on("Plateau")
    assert errors[-1] > 0.99 * errors[0] and (rprop.x[-1], rprop.y[-1]) == pytest.approx((np.log(9), 0), abs=0.01)
    descent, _, errors, _ = race_on("Gorge")
    assert np.all(np.diff(descent.x)[:20] * np.diff(descent.x)[1:21] < 0) and errors[-1] > 0.5
    _, _, errors, lowest = race_on("Lost minimum")
    assert errors[0] < lowest + 0.2 and errors[-1] > lowest + 1.5
    _, rprop, errors, lowest = race_on("Local minimum")
    assert np.all(np.diff(errors) < 0) and errors[-1] > lowest + 1 and rprop.y[-1] > 4


def test_a_units_picture_has_the_shape_of_its_source():
    network = nnsim.load_network(nnsim.examples() / "font_untrained.net")
    picture = Weights(mode=2).figure(Subject(nnsim.Project(network), units=np.array([576 + 5]))).marks[0]
    weights = network.weights[network.links.target == 576 + 5]
    np.testing.assert_allclose(picture.levels[5], weights / np.abs(weights).max())
    assert np.isnan(np.delete(picture.levels, 5, axis=0)).all()


def test_saturation_codes_and_the_derivative():
    network = nnsim.edits.set_units(XOR.network, [2], bias=9)
    assert Histograms(mode=1).figure(Subject(nnsim.Project(network), xor())).numbers["saturated in %"].tolist() == [
        100,
        0,
    ]
    identity = nnsim.generators.Identity(4).make()
    encoder = nnsim.train(nnsim.build("4-2-4", 0), identity, nnsim.rules.Std_Backpropagation(2), epochs=3000).network
    assert "4 patterns have 4 different codes" in Codes().figure(Subject(nnsim.Project(encoder), identity)).caption
    x, values, slopes = ActivationPlot().figure(XOR).numbers.values()
    np.testing.assert_allclose(slopes, np.gradient(values, x), atol=1e-4)


def test_moments_stay_within_their_cap():
    runs = with_run(nnsim.build("2-50-1", 0), xor(), 40).runs * 3
    size = runs[0].network.weights.nbytes + runs[0].network.biases.nbytes
    kept = timeline.thinned(runs, 30 * size)
    assert 15 <= sum(len(run.states) for run in kept) <= 30
    assert all(run.network is runs[0].network and run.moments[0] is runs[0].moments[0] for run in kept)
    assert [len(run.states) for run in timeline.thinned(runs, 2 * size)] == [0, 1, 1]
