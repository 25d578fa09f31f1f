"""Sweeps, capacity, genetic search, resuming, and the cluster."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import nnsim
from nnsim.experiments import journal, plans, trials
from nnsim.experiments.factors import declared_factors, varied
from nnsim.experiments.values import split_values, suggested_values
from nnsim.project import starts
from nnsim.training.settings import Settings
from tests.support import DATA, shared, xor

XOR = nnsim.Project(
    nnsim.build("2-2-1", 0), rule=nnsim.rules.BackpropMomentum(0.3, 0.9), settings=Settings(600)
).with_set(xor())


def results(outcome):
    return [repr(replace(trial, seconds=0)) for trial in outcome.trials]


def test_a_trial_is_an_ordinary_run_whatever_the_workers():
    one, three = (nnsim.sweep(XOR, {"eta": [0.1, 0.5], "hidden": [0, 3]}, seeds=3, workers=count) for count in (1, 3))
    assert results(one) == results(three) and len(one.trials) == 12
    trial = next(t for t in one.trials if t.variant == {"eta": 0.5, "hidden": "3"} and t.number == 2)
    run = nnsim.train(nnsim.build("2-3-1", 2), xor(), nnsim.rules.BackpropMomentum(0.5, 0.9), epochs=600, seed=2)
    assert (trial.curve[-1], trial.reached) == (run.sse[-1], np.argmax(run.accuracy == 1) + 1)
    assert one.project_of(trial).network.links == run.network.links
    assert one.summary["success in %"][[0, 2, 3]].tolist() == [0, 0, 100]


def test_the_four_font_settings_follow_snns():
    project = nnsim.load_project(shared("snns/examples/font_untrained.net")).with_set(
        nnsim.load_patterns(shared("snns/examples/font.pat"))
    )
    outcome = plans.conduct(
        replace(project, settings=Settings(50, shuffle=False)), plans.Sweep(plans.COURSE_SETTINGS, 1)
    )
    cases = {case["learn"]: case for case in json.loads((DATA / "snns/reference/font.json").read_text())["cases"][::-1]}
    for trial in outcome.trials:
        np.testing.assert_allclose(trial.curve[:3], cases[trial.variant["rule"]]["sse"][:3], rtol=1e-4)


def test_every_factor_changes_what_it_names():
    project = replace(XOR, network=nnsim.build("2-8-8-1")).with_set(nnsim.generators.TruthTable("AND").make(), "unused")
    changed = varied(
        project,
        {
            "density": 50,
            "activation": "relu",
            "set": "AND",
            "patterns": 3,
            "coding": "1",
            "rule": "Rprop",
            "noise": 0.2,
        },
        0,
    )
    assert (changed.network.n_links, len(changed.patterns()), changed.settings.noise) == (8 + 32 + 4, 3, 0.2)
    assert set(changed.network.units.activation[2:]) == {"Act_ReLU", "Act_TanH"} and changed.rule == nnsim.rules.Rprop()
    assert changed.patterns().inputs.min() == -1 and changed.patterns().name == "AND"
    assert varied(project, {"shortcuts": True}, 0).network.n_links == 88 + 16 + 2 + 8
    assert len(plans.Sweep.over(XOR, {"rule": ["Rprop", "Quickprop"], "eta": [0.1, 0.2]}).variants) == 3
    for factors, message in (
        ({"speed": [1]}, "cannot be varied"),
        ({"mu": [0.5, 2]}, "mu cannot be 2"),
        ({"delta0": [1]}, "no parameter of"),
    ):
        with pytest.raises(nnsim.NnsimError, match=message):
            nnsim.sweep(XOR, factors)


def test_a_diverged_trial_is_a_result_and_the_report_keeps_names_as_text(tmp_path):
    linear = replace(XOR, network=replace(nnsim.build("2-1", activation="Act_IdentityPlusBias"), name="<script>"))
    outcome = nnsim.sweep(linear, {"eta": [0.01, 900], "mu": [0, 0.5]}, seeds=2)
    assert outcome.summary["diverged"].tolist() == [0, 0, 2, 2] and outcome.best.variant["eta"] == 0.01
    nnsim.save_outcome(outcome, tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page.count("<figure>") == 2 and not any(each in page for each in ("<script", "http", "src=", "nan"))


def test_an_experiment_resumes_without_redoing_trials(monkeypatch):
    def crash(outcome):
        if len(outcome.trials) == 7:
            raise KeyboardInterrupt

    plan, calls, run_trial = plans.Sweep(seeds=20), [], trials.run_trial
    expected = results(plans.conduct(XOR, plan))
    with pytest.raises(KeyboardInterrupt):
        plans.conduct(XOR, plan, show=crash)
    monkeypatch.setattr(trials, "run_trial", lambda *job: calls.append(job) or run_trial(*job))
    assert results(plans.conduct(XOR, plan)) == expected and len(calls) == 13


def test_capacity_grows_with_the_hidden_layer():
    held = [
        nnsim.capacity(replace(XOR, network=nnsim.build(f"10-{size}-10"), sets=()), seeds=3, most=80).capacity
        for size in (1, 2, 4)
    ]
    assert 2 <= held[0] <= 11 and held[0] < held[1] < held[2] < 80  # each output of one hidden unit parts a line once


def test_a_genetic_search_finds_a_front_and_never_sees_the_test_rows():
    noisy = nnsim.generators.Copies(15, flips=0, noise=0.1).make(xor())
    project = replace(XOR, sets=(), settings=Settings(150)).with_set(noisy)
    first, second = (
        nnsim.evolve(project.with_set(test, "test"), generations=4, population=8, largest=8)
        for test in (xor(), noisy.take([0]))
    )
    assert results(first) == results(second) and len(first.trials) == 32
    links, errors = np.array([(t.links, t.validation_mse) for t in first.front]).T
    assert np.all(np.diff(links) > 0) and np.all(np.diff(errors) < 0) and errors[-1] < 0.02


def test_without_an_address_no_socket_is_opened(monkeypatch):
    monkeypatch.setattr(socket.socket, "__init__", lambda *_, **__: pytest.fail("a socket was opened"))
    assert len(nnsim.sweep(XOR, {}, seeds=2).trials) == 2


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path):
    import distributed

    plan = plans.Sweep.over(replace(XOR, settings=Settings(20_000)), {"mu": [0, 0.9], "eta": [0.2, 0.5]}, 25)
    project = replace(XOR, settings=Settings(20_000))
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_port=0, processes=True
    ) as cluster:
        options = (
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
            "--local-directory",
            tmp_path,
        )
        workers = [
            subprocess.Popen([sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, *options])
            for _ in range(2)
        ]
        try:
            with distributed.Client(cluster) as client:
                client.wait_for_workers(2, timeout=60)
            remote = plans.conduct(
                project,
                plan,
                cluster=cluster.scheduler_address,
                show=lambda so_far: len(so_far.trials) == 30 and workers[0].kill(),
            )
            assert workers[0].wait(10) != 0 and workers[1].poll() is None
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert results(remote) == results(plans.conduct(project, plan))


@pytest.mark.parametrize("text", ["0.2,0.5", "0.2, 0.5", "0,2, 0,5", "0,2; 0,5", "0,2 0,5", " 0.2 ;0.5; "])
def test_values_as_people_type_them(text):
    assert split_values("eta", text) == ["0.2", "0.5"]


@pytest.mark.parametrize("text", ["0,5", "0,2,0,5", "0,5,1,5", "25,50, 100"])
def test_a_comma_that_may_be_either_is_refused(text):
    assert split_values("hidden", text) == text.replace(" ", "").split(",")
    assert split_values("eta", "1,2") == ["1", "2"]
    with pytest.raises(nnsim.NnsimError, match="decimal comma"):
        split_values("eta", text)


def test_every_suggestion_of_values_is_valid():
    project = starts.first_project()
    for kind in nnsim.rules.RULES.values():
        for name, declared in declared_factors(kind).items():
            values = split_values(name, suggested_values(name, replace(project, rule=kind())))
            assert values and all(declared.accepts(declared.parse(each)) for each in values), name
    assert suggested_values("mu", replace(project, rule=nnsim.rules.Quickprop())) == "1, 2, 4"


def test_the_best_trial_is_of_the_setting_that_the_verdict_names():
    outcome = nnsim.sweep(replace(starts.first_project(), rule=nnsim.rules.Rprop()), {"hidden": [2, 3]})
    medians = {group[0].variant["hidden"]: np.median([each.mse for each in group]) for group in outcome.groups}
    assert outcome.best.variant["hidden"] == min(medians, key=medians.get)
    assert f"Best: hidden {outcome.best.variant['hidden']}," in outcome.verdict


@pytest.mark.parametrize(("given", "sizes"), [("16", ["16"]), (16, ["16"]), ("2, 8-4", ["2", "8-4"]), ({3}, ["3"])])
def test_a_lone_value_is_one_value(given, sizes):
    project = nnsim.Project(nnsim.build("2-2-1")).with_set(xor())
    assert [each["hidden"] for each in nnsim.sweep(project, {"hidden": given}, seeds=1).variants] == sizes


def test_a_journal_is_private_and_serves_only_the_code_that_wrote_it(monkeypatch, tmp_path):
    monkeypatch.setattr("nnsim.engine.jit.cache.cache_root", lambda: tmp_path)
    (old := tmp_path / "experiments" / "old.jsonl").parent.mkdir()
    old.touch()
    os.utime(old, (0, 0))
    project = nnsim.Project(nnsim.build("2-2-1")).with_set(xor())
    trial = nnsim.sweep(project, {}, seeds=1).trials[0]
    with closing(journal.Journal(project, "restarts")) as first:
        first.add(trial)
    (path,) = old.parent.iterdir()
    assert (path.stat().st_mode & 0o777, old.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    with closing(journal.Journal(project, "restarts")) as same:
        assert len(same.trials) == 1
    monkeypatch.setattr(journal, "code_version", lambda: "another")
    with closing(journal.Journal(project, "restarts")) as other:
        assert not other.trials


def test_a_scheduler_without_workers_is_named(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("nnsim.experiments.trials._PATIENCE_FOR_WORKERS", 0.2)
    project = nnsim.Project(nnsim.build("2-1")).with_set(nnsim.generators.TruthTable("AND").make())
    with (
        distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, protocol="tcp://") as cluster,
        pytest.raises(nnsim.NnsimError, match="has no workers"),
    ):
        nnsim.sweep(project, {}, cluster=cluster.scheduler_address)
