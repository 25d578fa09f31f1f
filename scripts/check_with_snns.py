"""Checks that what nnsim saves loads in the real SNNS kernel: python scripts/check_with_snns.py FOLDER..."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from snns_kernel import Snns

import nnsim


def check_file(snns: Snns, path: Path, folder: Path) -> str | None:
    """What went wrong, if anything."""
    try:
        project = nnsim.load_project(path)
    except nnsim.NnsimError:
        return None
    copy = folder / path.name.removesuffix(".gz")
    nnsim.save_project(project, copy)
    if project.sets:
        patterns = project.sets[0].patterns
        if patterns.classes is not None or patterns.remap:
            return None  # this build of the kernel refuses every file with these, SNNS's own included
        snns.ask("s <- SnnsRObjectFactory(); 0")
        found, expected = snns.load_patterns(copy), len(patterns)
    else:
        found, expected = snns.load_network(copy), project.network.n_units
    return None if found == [0, expected] else f"SNNS gives error {found[0]:g} and counts {found[1]:g} of {expected}"


def check_training(snns: Snns, folder: Path) -> str | None:
    """A network with awkward names and tiny weights must learn in SNNS as it does in nnsim."""
    network = nnsim.build("3-4-2", seed=1, shortcuts=True)
    network = nnsim.edits.set_units(network, [0, 1, 2], name=["7", "debt = high | low", "größe"])
    network = nnsim.edits.set_links(network, [0], weight=1e-20)
    rng = np.random.default_rng(0)
    patterns = nnsim.Patterns(rng.normal(0, 1e-5, (6, 3)) * 1e5 ** rng.integers(2, size=(6, 3)), rng.random((6, 2)))
    nnsim.save_network(network, folder / "awkward.net")
    nnsim.save_patterns(patterns, folder / "awkward.pat")
    if (snns.load_network(folder / "awkward.net"), snns.load_patterns(folder / "awkward.pat")) != (
        [0, 9],
        [0, 6],
    ):
        return "SNNS refuses it"
    snns.choose("Std_Backpropagation")
    ours = nnsim.train(network, patterns, nnsim.rules.Std_Backpropagation(0.5), epochs=20, shuffle=False).sse
    return None if np.allclose(snns.errors([0.5], 20), ours, rtol=1e-4) else "the error curves differ"


def main() -> int:
    warnings.simplefilter("ignore", nnsim.NnsimWarning)
    roots = [nnsim.examples(), *map(Path, sys.argv[1:])]
    paths = sorted(path for root in roots for path in root.rglob("*") if {".net", ".pat"} & set(path.suffixes))
    snns = Snns()
    with tempfile.TemporaryDirectory() as folder:
        faults = {str(path): check_file(snns, path, Path(folder)) for path in paths}
        faults["awkward names"] = check_training(snns, Path(folder))
    failed = {name: fault for name, fault in faults.items() if fault}
    for name, fault in failed.items():
        print(f"{name}: {fault}")
    print(f"{len(faults) - len(failed)} passed, {len(failed)} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
