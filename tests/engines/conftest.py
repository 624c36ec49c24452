import pytest

from brian_caputron.engines.by_name import engine_named


@pytest.fixture(params=["fast", "brian2"])
def engine(request):
    return engine_named(request.param)
