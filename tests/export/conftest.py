import pytest


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    from brian2 import prefs

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(prefs, "codegen.target", prefs["codegen.target"])  # the script sets it
