"""Which model ``train`` takes, and what ``predict`` does with it."""

import numpy as np
import pytest

from brian_caputron import Conv, Dense
from brian_caputron.cli import setup
from brian_caputron.cli.hidden import parse_hidden
from tests.io.command import run


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("auto", None),
        ("None", []),
        ("256, 128", [Dense(256), Dense(128)]),
        ("8:delays=4:reset=zero", [Dense(8, delays=4, reset="zero")]),
        ("8:delays=0+2+8", [Dense(8, delays=[0, 2, 8])]),
        ("conv32x5:stride=2,64", [Conv(32, 5, stride=2), Dense(64)]),
    ],
)
def test_layers_are_spelled(text, hidden):
    assert parse_hidden(text) == {"hidden": hidden}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is no layer"),
        ("1x8x8", "is no layer"),
        ("8,0", "neurons must be"),
        ("8:stride=2", "takes delays= and reset="),
        ("8:delays=2:delays=3", "each once"),
        ("8:delays=many", "delays must be"),
        ("conv8x3:reset=never", "reset must be"),
    ],
)
def test_a_wrong_spelling_is_named(text, cause):
    with pytest.raises(ValueError, match=f"--hidden .*{cause}"):
        parse_hidden(text)


@pytest.mark.parametrize("flag", ["--paper", "--one-layer"])
def test_hidden_layers_exclude_the_one_layer_classifier(flag):
    with pytest.raises(ValueError, match=f"{flag} or --hidden"):
        run("train", "iris", "--hidden", "8", flag)


def test_a_convolution_gets_the_shape_of_an_arrays_images(tmp_path):
    def shape_for(shape, hidden="conv2x3"):
        np.savez(tmp_path / "a.npz", X=np.ones((4, *shape)), y=[0, 1] * 2)
        dataset = setup.read_data(str(tmp_path / "a.npz"), flatten=True)
        return setup.caputron_for(dataset, False, 0, hidden).input_shape

    assert (shape_for((4, 9)), shape_for((36,), "1x9x4,conv2x3")) == ((1, 4, 9), (1, 9, 4))
    with pytest.raises(ValueError, match="channels first"):
        shape_for((8, 8, 3))
