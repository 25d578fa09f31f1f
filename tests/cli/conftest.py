import json
import shlex
import shutil

import pytest

import nnsim
from nnsim.cli.main import main


@pytest.fixture
def nnsim_says(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with the examples, and gives its JSON report."""
    shutil.copytree(nnsim.examples(), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main([*shlex.split(line), "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return run
