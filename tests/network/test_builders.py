"""Layers, wirings and edits, through the Python interface."""

import numpy as np
import pytest

import nnsim
from nnsim import Role, edits, layers, wiring
from nnsim.network import graph, layout
from nnsim.network.projections import find_projections
from nnsim.network.sketch import sketch
from nnsim.project.diagnostics import find_problems
from tests.support import xor


def two_layers(source, target):
    return nnsim.add_layer(nnsim.add_layer(nnsim.Network(), source, "input"), target, "output")


def sources_by_target(network):
    return [network.links.source[network.links.target == unit].tolist() for unit in network.output_units]


def weights_by_id(network):
    return dict(zip(network.link_ids.tolist(), network.weights.tolist(), strict=True))


@pytest.mark.parametrize(
    ("source", "target", "how", "expected", "kind"),
    [
        (2, 2, wiring.Full(), [[0, 1], [0, 1]], "full"),
        (3, 3, wiring.OneToOne(), [[0], [1], [2]], "rows"),
        ("3x2", 2, wiring.Rows(), [[0, 1, 2], [3, 4, 5]], "rows"),
        ("3x2", 3, wiring.Columns(), [[0, 3], [1, 4], [2, 5]], "columns"),
        ("4x2", 2, wiring.ReceptiveFields(2, 2, 2), [[0, 1, 4, 5], [2, 3, 6, 7]], "fields 2×2"),
        (
            "3x3",
            "2x2",
            wiring.ReceptiveFields(2, 2),
            [[0, 1, 3, 4], [1, 2, 4, 5], [3, 4, 6, 7], [4, 5, 7, 8]],
            "fields 2×2",
        ),
    ],
)
def test_wirings(source, target, how, expected, kind):
    network = nnsim.connect(two_layers(source, target), "Input", "Output", how)
    assert sources_by_target(network) == expected
    assert [projection.kind for projection in find_projections(network)] == [
        "one to one" if how == wiring.OneToOne() else kind
    ]


def test_random_wiring_makes_the_share_asked_for():
    first, again, other = (nnsim.connect(two_layers(20, 10), 1, 2, wiring.Random(75, seed)) for seed in (0, 0, 1))
    assert [len(each) for each in sources_by_target(first)] == [15] * 10
    assert sources_by_target(first) == sources_by_target(again) != sources_by_target(other)


def test_a_wiring_that_does_not_fit_says_what_would():
    with pytest.raises(nnsim.NnsimError, match=r"24 rows, so the target needs 24 units\. It has 10"):
        nnsim.connect(two_layers("24x24", 10), 1, 2, wiring.Rows())


def test_links_within_a_layer():
    network = two_layers(1, 3)
    assert sources_by_target(nnsim.connect(network, 2, 2)) == [[2, 3], [1, 3], [1, 2]]
    assert sources_by_target(nnsim.connect(network, 2, 2, wiring.OneToOne())) == [[1], [2], [3]]


def test_shortcuts_and_linking_again_keep_the_old_weights():
    network = nnsim.build("2-3-4-5", seed=0)
    more = nnsim.connect(edits.add_shortcuts(network), "Input", "Hidden 1")
    assert more.n_links == network.n_links + 2 * 4 + 2 * 5 + 3 * 5
    assert weights_by_id(network).items() <= weights_by_id(more).items()


def test_resizing_a_picture_keeps_each_weight_at_its_pixel():
    network = nnsim.build("3x2-1", seed=0)
    wider = layers.resize_layer(network, "Input", "4x3")
    by_pixel = wider.weights[np.argsort(wider.links.source)].reshape(3, 4)
    np.testing.assert_array_equal(by_pixel[:2, :3], network.weights.reshape(2, 3))
    assert weights_by_id(layers.resize_layer(wider, "Input", "3x2")) == weights_by_id(network)


def test_a_duplicate_has_the_links_of_its_original_and_a_paste_only_its_own():
    network = nnsim.build("2-3-1", seed=0)
    doubled = layers.duplicate(network, "Hidden")
    assert sorted(doubled.weights) == sorted([*network.weights] * 2)
    pasted = layers.paste(network, layers.copy(network, np.arange(5)))
    assert [layer.name for layer in pasted.layers] == ["Input", "Hidden", "Output", "Input 2", "Hidden 2"]
    assert (pasted.n_links, len(set(pasted.units.id))) == (9 + 6, 11)


def test_inserting_a_layer():
    network = nnsim.add_layer(nnsim.build("2-1"), 3, name="New")
    inserted = layers.insert_layer(network, "New", "Input", "Output")
    assert (inserted.n_links, sources_by_target(inserted)) == (9, [[3, 4, 5]])


def test_aligning():
    network = layers.align_layers(nnsim.build("2-5-1"), [1, 2, 3], "top")
    assert len({layer.y - layout.size(layer)[1] / 2 for layer in network.layers}) == 1


def test_sketched_layers_get_their_role_from_their_place_and_never_overlap():
    network = nnsim.Network()
    for sizes, at in (("8x8", (0, 0)), ("4x4", (500, 0)), ("4x4", (520, 30)), ("3", (1000, 0))):
        network = sketch(network, sizes, at, seed=0)
    roles = [network.units.role[network.members(layer.id)[0]] for layer in network.layers]
    assert roles == [Role.INPUT, Role.HIDDEN, Role.HIDDEN, Role.OUTPUT]
    upper, lower = network.layers[1:3]
    assert upper.x == lower.x and lower.y - upper.y > layout.size(upper)[1]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda n: nnsim.connect(n, "Output", "Hidden"), "A cycle is closed by 2 links"),
        (lambda n: nnsim.connect(n, "Hidden", "Hidden", wiring.OneToOne()), "A cycle is closed by 2 links"),
        (lambda n: edits.remove_links(n, [5]), "Unit 4 reaches no output"),
        (lambda n: edits.remove_links(n, range(6)), "No input reaches an output"),
        (lambda n: layers.resize_layer(n, "Input", 5), "The patterns have 2 inputs, the network 5"),
        (lambda n: layers.resize_layer(n, "Output", 3), "The patterns have 1 target, the network 3"),
    ],
)
def test_each_problem_has_a_fix_that_works(spoil, message):
    project = nnsim.Project(spoil(nnsim.build("2-2-1"))).with_set(xor())
    (problem,) = find_problems(project)
    assert problem.message.startswith(message)
    fix, *_ = problem.fixes.values()
    assert find_problems(fix(project)) == []
    fixed = fix(project).network
    assert (fixed.n_links, len(graph.feedback_links(fixed))) == (6, 0)


@pytest.mark.parametrize("sizes", ["100000-100000", "3000000-1", "4", "4-0-4", "4-x"])
def test_impossible_sizes_are_refused(sizes):
    with pytest.raises(nnsim.NnsimError, match=r"limit|not a network|at least one unit|not a layer size"):
        nnsim.build(sizes)
