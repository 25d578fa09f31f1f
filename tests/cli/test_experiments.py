"""The commands for experiments."""

import nnsim


def test_a_sweep_gives_a_row_per_trial_and_its_best_network(nnsim_says):
    options = "--rule BackpropMomentum --vary eta=0.2,0.5 --vary mu=0,0.9 --seeds 5 --epochs 50"
    report = nnsim_says(f"sweep encoder_4-2-4.net encoder_4.pat {options} -o runs.csv -o runs.html --best best.net")
    table = nnsim.load_table("runs.csv")
    assert (len(table), table.names[:3], report["best"]) == (20, ["eta", "mu", "seed"], {"eta": 0.5, "mu": 0.9})
    assert abs(nnsim_says("predict best.net encoder_4.pat")["sse"] / table["sse"].min() - 1) < 1e-5


def test_capacity_prune_rewire_and_evolve(nnsim_says):
    assert nnsim_says("capacity encoder_8-3-8.net --rule Rprop --epochs 300 --seeds 3")["capacity"] >= 4
    nnsim_says("train font_untrained.net font.pat --rule BackpropMomentum --set eta=0.8 -o font.nnsim")
    pruned = nnsim_says("prune font.nnsim --accepted 5 --retraining 10 -o small.nnsim")
    assert pruned["after"]["links"] == nnsim.load_network("small.nnsim").n_links < 4000 and pruned["after"]["sse"] <= 5
    assert nnsim_says("rewire font.nnsim")["after"]["links"] == 4752
    assert nnsim_says("evolve font.nnsim --epochs 3 --generations 2 --population 4")["trials"] == 8
