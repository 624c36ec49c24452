import json

import pytest

from brian_caputron.compare import export_cases


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    def export(*own, **settings):
        path = tmp_path_factory.mktemp("cases") / "cases.json"
        export_cases(path, *own, **settings)
        return json.loads(path.read_text())

    return export


@pytest.fixture(scope="session")
def cases(exported):
    return exported()


@pytest.fixture(scope="session")
def layered(exported):
    return exported(features="delays, subtract, zero, bias, hidden, convolutions, learning")
