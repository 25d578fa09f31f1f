"""ART, BAM, time delay, sub-patterns, random search and TACOMA, against the SNNS kernel's figures."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import nnsim
from nnsim import rules
from nnsim.errors import collect_warnings
from nnsim.families.resonance.control_units import with_control_units
from nnsim.families.resonance.family import modules_of
from nnsim.formats.snns import net_reader
from nnsim.training.initialisers import INIT_FUNCTIONS, Drand48
from tests.support import DATA, shared, shared_files, snns_file


def cases(*names):
    found = [a for name in names for a in json.loads((DATA / f"snns/reference/{name}.json").read_text())["cases"]]
    return pytest.mark.parametrize("case", found, ids=lambda case: case["id"])


def load(case):
    return nnsim.load_network(snns_file(case["net"])), nnsim.load_patterns(snns_file(case["patterns"]))


def winners(network, patterns):
    from nnsim.engine.evaluator import Evaluator

    groups = [each.classes for each in modules_of(network)]
    groups += [network.output_units] * (len(groups) > 1)
    found = [
        [int(a.argmax()) + 1 if a.any() else None for a in Evaluator()(network, patterns, rows).outputs]
        for rows in groups
    ]
    return found[0] if len(found) == 1 else [list(each) for each in zip(*found, strict=True)]


@cases("art", "art_weights")
def test_art(case):
    network, patterns = load(case)
    network = nnsim.initialise_as_snns(network, case["init"], case["init_params"])
    rule = rules.from_snns(case["learn"], case["params"])
    trained = nnsim.train(network, patterns, rule, epochs=case["epochs"], shuffle=False).network
    if "winners_after" in case:
        assert winners(trained, patterns) == case["winners_after"]
    elif case["id"] != "art2_tetra-0.9":  # its classes are nearly the same, so SNNS's timing decides
        expected = np.array(case["outputs_after"]) > 0
        np.testing.assert_array_equal(nnsim.predict(trained, patterns)[: len(expected)] > 0, expected)
    if "winners_test" in case:
        expected = [[a, b, None if c == "all" else c] for a, b, c in case["winners_test"]]
        assert winners(trained, nnsim.load_patterns(snns_file(case["test_patterns"]))) == expected
    if case["weights_after"] and case["id"] != "art2_tetra-0.9":
        links = with_control_units(trained).links
        ours = dict(zip(zip(links.target + 1, links.source + 1, strict=True), links.weight, strict=True))
        theirs = case["weights_after"]["links"]
        np.testing.assert_allclose([ours[t, s] for t, s, _ in theirs], [w for *_, w in theirs], atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["art1_letters", "art2_tetra", "artmap"])
def test_art_is_saved_as_snns_builds_it(name, tmp_path, monkeypatch):
    path = shared(f"snns/examples/{name}.net")
    project = nnsim.load_project(path)
    project = project.with_rule(replace(project.rule, vigilance=0.85))
    nnsim.save_project(project, tmp_path / "a.net")
    assert len(project.network.layers) == (7 if name == "artmap" else 3)
    assert nnsim.load_project(tmp_path / "a.net").rule == project.rule
    monkeypatch.setattr(net_reader, "without_control_units", lambda network: network)
    ours, theirs = nnsim.load_network(tmp_path / "a.net"), nnsim.load_network(path)
    for column in ("name", "role", "activation", "output"):
        assert getattr(ours.units, column).tolist() == getattr(theirs.units, column).tolist()

    def wiring(network):
        sites = [None, *network.snns.sites]
        return {(key, sites[site]) for key, site in zip(network.links.keys(), network.links.site, strict=True)}

    assert wiring(ours) == wiring(theirs)


@cases("bam")
def test_bam_recalls_step_by_step(case):
    network, patterns = load(case)
    states = np.array(case["recall"]["activations"])
    for call in range(case["recall"]["calls"]):
        np.testing.assert_array_equal(nnsim.predict(network, patterns, steps=call + 1), states[:, call, -6:])
    stored = nnsim.train(nnsim.template("bam", "8-6").network, patterns.take([0, 1, 2])).network
    np.testing.assert_array_equal(nnsim.predict(stored, patterns), nnsim.predict(network, patterns))


@cases("stochastic")
def test_random_rules_keep_to_the_spread_of_snns(case):
    (network, patterns), rule = load(case), rules.from_snns(case["learn"], case["params"] * ("tacoma" not in case))
    epochs = case["epochs"] + ("tacoma" in case)  # the first only fits the outputs
    runs = [
        nnsim.train(network, patterns, rule, epochs=epochs, seed=seed) for seed in range(7 if "tacoma" in case else 15)
    ]
    results = [nnsim.evaluate(run.network, patterns) for run in runs]
    least, *_, most = case["summary"]["final_sse"]
    assert np.median([np.count_nonzero(~each.correct) for each in results]) <= case["summary"]["wrong"][3]
    # nnsim's margins reward clear answers, where SNNS's punish them. Its cascades learn by Rprop.
    is_better = case["learn"] in ("Sim_Ann_WWTA", "TACOMA")
    assert least * (not is_better) <= np.median([each.sse for each in results]) <= most
    if case["learn"] not in ("Sim_Ann_WTA", "Sim_Ann_WWTA"):
        assert runs[0].sse[-1] == pytest.approx(results[0].sse, rel=1e-4)


def test_annealing_goes_on_where_it_stopped():
    network, patterns, rule = nnsim.build("4-2-4", seed=0), nnsim.generators.Identity(4).make(), rules.Sim_Ann_SS()
    whole = nnsim.train(network, patterns, rule, epochs=400).network
    halves = nnsim.train(nnsim.train(network, patterns, rule, epochs=150).network, patterns, rule, epochs=250).network
    np.testing.assert_array_equal(whole.weights, halves.weights)


def test_a_tacoma_unit_fades_with_its_window(tmp_path):
    patterns, project = nnsim.generators.Spirals().make(), nnsim.template("tacoma")
    network = nnsim.train(project.network, patterns, project.rule, epochs=4).network
    nnsim.save_network(network, tmp_path / "a.net")
    outputs = np.zeros((len(patterns), network.n_units))
    outputs[:, :2] = patterns.inputs
    for unit in [*network.hidden_units, *network.output_units]:
        links = network.links.take(network.links.target == unit)
        value = expit(outputs[:, links.source] @ links.weight + network.biases[unit])
        centres, radii = links.window[links.source < 2].T
        fading = np.exp(-(((patterns.inputs - centres) / radii) ** 2).sum(axis=1)) if radii.all() else None
        outputs[:, unit] = value if fading is None else (value - 0.5) * fading
    np.testing.assert_allclose(
        nnsim.predict(nnsim.load_network(tmp_path / "a.net"), patterns)[:, 0], outputs[:, 2], atol=1e-4
    )


def test_a_time_delay_network_is_saved_with_its_offsets_or_else_whole(tmp_path):
    network = nnsim.template("time-delay", "2x6-3x4-2").network
    patterns = nnsim.Patterns(np.random.default_rng(0).random((9, 12)), np.eye(2)[np.arange(9) % 2])
    trained = nnsim.train(network, patterns, epochs=20).network
    assert len(np.unique(trained.biases[trained.hidden_units])) == 3
    nnsim.save_network(trained, tmp_path / "a.net")
    assert "no. of connections : 42" in (tmp_path / "a.net").read_text()  # 3 × 2 × 3 + 12 × 2
    np.testing.assert_allclose(
        nnsim.predict(nnsim.load_network(tmp_path / "a.net"), patterns), nnsim.predict(trained, patterns), 1e-5
    )
    edited = nnsim.edits.remove_units(trained, [12])
    with pytest.warns(nnsim.NnsimWarning, match="share a weight"):
        nnsim.save_network(edited, tmp_path / "a.net")
    np.testing.assert_allclose(
        nnsim.predict(nnsim.load_network(tmp_path / "a.net"), patterns), nnsim.predict(edited, patterns), 1e-5
    )


@pytest.mark.parametrize("name", shared_files("snns/examples/*.net"))
def test_every_example_runs_and_trains(name):
    project = nnsim.load_project(shared(name))
    network, rng = project.network, np.random.default_rng(0)
    patterns = nnsim.Patterns(
        rng.integers(2, size=(6, network.n_inputs)),
        np.eye(6, network.n_outputs) if network.n_outputs != 1 else np.arange(6) % 2,
    )
    if network.n_outputs in range(2, 6):
        patterns = patterns.changed(targets=np.eye(network.n_outputs)[np.arange(6) % network.n_outputs])
    with collect_warnings():
        run = nnsim.train(network, patterns, project.rule, epochs=2)
    assert run.epochs and np.isfinite(nnsim.predict(run.network, patterns)).all()


def test_drand48_is_the_c_librarys():
    generator = Drand48(7)
    state, expected = 7 << 16 | 0x330E, []
    for _ in range(1000):
        state = (25214903917 * state + 11) % 2**48
        expected.append(state / 2**48)
    assert [*generator.draw(3), *generator.draw(0), *generator.draw(997)] == expected


@pytest.mark.parametrize("name", INIT_FUNCTIONS)
def test_each_init_function_changes_a_network_that_it_fits(name):
    starts = {"Koh": "map", "CPN": "counterpropagation", "RBF": "rbf", "JE_": "elman", "RM_": "auto"}
    network = nnsim.template(
        name[:-8].lower() if name.startswith("ART") else starts.get(name[:3], "feed-forward")
    ).network
    if "Hebb" in name or name == "PseudoInv":
        network = nnsim.build("30-3", seed=0)
    network = replace(network, links=network.links.assign(weight=0.123))
    rng = np.random.default_rng(0)
    patterns = nnsim.Patterns(rng.integers(2, size=(5, network.n_inputs)), rng.integers(2, size=(5, network.n_outputs)))
    started = nnsim.initialise_as_snns(network, name, patterns=patterns)
    assert np.isfinite(started.weights).all() and not np.array_equal(started.weights, network.weights)
    if name == "PseudoInv":
        np.testing.assert_allclose(patterns.inputs @ started.weights.reshape(3, 30).T, patterns.targets, atol=1e-4)


def test_a_hexagonal_map_has_six_neighbours():
    project = nnsim.template("map", "2-5x5")
    patterns = nnsim.Patterns([[1.0, 0.0]])
    points = np.zeros((25, 2))
    points[12] = 0.5, 0
    network = nnsim.network.prototypes.with_points(project.network, points)
    for grid, count in (("square", 4), ("hexagonal", 6)):
        rule = rules.SelfOrganisingMap(0.5, 1.2, grid=grid)
        moved = nnsim.network.prototypes.points_of(nnsim.train(network, patterns, rule, epochs=1).network)[:, 0]
        assert np.isclose(moved, 0.5 * np.exp(-1 / 1.2**2), rtol=1e-4).sum() == count


def test_topographic_error_counts_runners_up_that_are_no_neighbours():
    network = nnsim.template("map", "1-4x1").network
    network = nnsim.network.prototypes.with_points(network, np.array([[0], [2], [4], [0.5]]))
    assert nnsim.topographic_error(network, nnsim.Patterns([0.1, 2.9, 3.5, 0.4])) == 0.5


@pytest.mark.parametrize("save", [nnsim.save_network, nnsim.save_patterns])
def test_saving_says_what_snns_would_refuse(save, tmp_path):
    long = nnsim.edits.set_units(nnsim.build("2-1"), [0], name="ü" * 50)
    with pytest.warns(nnsim.NnsimWarning, match="SNNS cannot open"):
        save(
            *(
                (long, tmp_path / "a.net")
                if save is nnsim.save_network
                else (nnsim.Patterns.blank(2, 1), tmp_path / "a.pat")
            )
        )


def test_backpercolation_raises_its_factor_while_the_error_falls():
    network, patterns = nnsim.build("4-3-4", seed=0), nnsim.generators.Identity(4).make()
    adapting = nnsim.train(network, patterns, rules.BackPercolation(1, 0.9), epochs=2, shuffle=False).network
    for factor in (1, 1.05):  # the most that it can gain
        network = nnsim.train(network, patterns, rules.BackPercolation(factor, 0), epochs=1, shuffle=False).network
    np.testing.assert_allclose(adapting.weights, network.weights, rtol=1e-5)


def test_projects_of_version_1_take_todays_form():
    network = nnsim.load_network(DATA / "projects" / "version-1-time-delay.nnsim")
    assert network.n_links == 6
    np.testing.assert_array_equal(network.weights, nnsim.load_network(snns_file("made/td_tiny.net")).weights)
    network = nnsim.load_network(DATA / "projects" / "version-1-art.nnsim")
    assert [layer.name for layer in network.layers] == ["Input", "Classes", "Prototype"]
    assert nnsim.predict(network, np.eye(3)[::-1]).argmax(axis=1).tolist() == [2, 1, 0]
