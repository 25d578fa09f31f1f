import os

import pytest
from hypothesis import settings

from nnsim import extensions
from nnsim.autofit import ensemble, wide

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def state_folder(tmp_path_factory, monkeypatch):
    """Recent files and autosaves stay out of the user's own folder."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("NNSIM_STATE", str(folder))
    return folder


@pytest.fixture(autouse=True)
def no_extension_stays():
    yield
    for path in list(extensions.LOADED):
        extensions.unload(path)


# Hundreds of tests fit a table, and few are about how good the model is. Those ask for `full_effort`.
ensemble.STYLES = tuple(each._replace(patterns=each.patterns // 5, width=each.width // 2) for each in wide.STYLES)


@pytest.fixture
def full_effort(monkeypatch):
    monkeypatch.setattr(ensemble, "STYLES", wide.STYLES)
