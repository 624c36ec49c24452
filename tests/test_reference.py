import pytest
from brian2 import prefs

from tests.references import NAMES, assert_reproduces

QUICK_IN_BRIAN2 = ("iris_mixed_sign", "sonar_caputron")


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        pytest.param(
            name, backend, marks=[] if backend == "fast" or name in QUICK_IN_BRIAN2 else pytest.mark.slow
        )
        for name in NAMES
        for backend in ("fast", "brian2")
    ],
)
def test_reproduces_the_authors_program(name, backend, request):
    assert_reproduces(name, request, backend=backend)


@pytest.mark.slow
def test_reproduces_the_authors_program_on_the_cython_target(request, monkeypatch):
    monkeypatch.setitem(prefs, "codegen.target", "cython")
    for name in NAMES:
        assert_reproduces(name, request, backend="brian2")


def test_the_other_gamma_does_not_reproduce_it(request):
    with pytest.raises(AssertionError):
        assert_reproduces("iris_caputron", request, gamma="equation")
