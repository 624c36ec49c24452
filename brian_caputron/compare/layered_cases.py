"""Layered trials for another simulator, which use no feature but those that it asks for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from brian_caputron.compare.layer_record import LATER_PARAMETERS, later_parameters
from brian_caputron.compare.reference import expected_of
from brian_caputron.compare.trials import ONLY_ADDS, Case, Lesson
from brian_caputron.core.grid import TimeGrid
from brian_caputron.learning.paper_rule import Rule
from brian_caputron.model.depression import Depression
from brian_caputron.model.kernel import Kernel
from brian_caputron.model.network import Layer, Network

LAYERED_FEATURES = ("delays", "subtract", "zero", "bias", "hidden", "convolutions")
LATER_FEATURES = (*LATER_PARAMETERS, "depression")  # they need version 3 of the record

GRID = TimeGrid(steps=40, dt=0.5)
KERNELS = (Kernel(8.0, 2.0, v0=2.0), Kernel(5.0, 1.0, v0=1.5), Kernel(12.0, 4.0, v0=2.5))
DEPRESSIONS = (Depression(0.6, 7.0), Depression(1.5, 20.0))
HIGHEST = 3.0  # where a random layer's V would peak without resets, so that its neurons fire again


def features_of(network: Network) -> set[str]:
    found = {"hidden"} if len(network.layers) > 1 else set()
    found |= {"depression"} if network.depression else set()
    for layer in network.layers:
        uses = (layer.delays.any(), layer.reset == "subtract", layer.reset == "zero", layer.bias.any())
        found |= {feature for feature, is_used in zip(LAYERED_FEATURES, uses, strict=False) if is_used}
        found |= {"convolutions"} if layer.is_convolution else set()
        found |= later_parameters(layer).keys()
    return found


def layered_cases(features: set[str]) -> list[Case]:
    """Cases small enough to follow by hand, and then random networks with all of ``features``."""
    small = [case for case in _small_cases() if features_of(case.network) <= features]
    taught = _random_cases(features - {"recurrent"}, learns=True) if "learning" in features else ()
    return [*small, *_random_cases(features, learns=False), *taught]


def _layer(
    weights: Any, reset: str | None = "once", delays: Any = (0,), bias: Any = 0.0, **others: Any
) -> Layer:
    weights = np.atleast_3d(np.array(weights, dtype=np.float64))
    layer = Layer(weights, np.array(delays), np.zeros(len(weights)) + bias, KERNELS[0], reset)
    return replace(layer, **others)


def _case(
    note: str,
    layers: list[Layer],
    indices: Any,
    steps: Any,
    grid: TimeGrid = GRID,
    tiring: Depression | None = None,
) -> Case:
    return Case(
        note, Network(grid, tuple(layers), "peak", depression=tiring), np.array(indices), np.array(steps)
    )


def _small_cases() -> Iterator[Case]:
    yield _case("one input spike, and a neuron that fires once", [_layer([[2.0], [0.5]])], [0], [3])
    yield _case("a neuron that never fires", [_layer([[2.0]], None)], [0], [3])
    yield _case("two spikes of one input in one step", [_layer([[0.7]])], [0, 0], [3, 3])
    sums = _layer([[0.25, 0.75], [0.25, 0.5]], kernel=ONLY_ADDS)
    yield _case("V is exactly 1", [sums], [0, 1], [0, 2], TimeGrid(steps=6, dt=1.0))
    yield _case("a delay of 7 steps", [_layer([[2.0]], delays=[7])], [0], [3])
    yield _case(
        "delays bring two spikes together", [_layer([[[0, 0.7], [0.7, 0]]], delays=[0, 20])], [0, 1], [2, 22]
    )
    yield _case("a delay carries a spike past the end", [_layer([[2.0]], delays=[12])], [0], [33])
    yield _case("two spikes are on their way at once", [_layer([[0.7]], delays=[9])], [0, 0], [1, 4])
    for reset in ("subtract", "zero"):
        yield _case(f"one input spike, and several resets by {reset!r}", [_layer([[4.5]], reset)], [0], [3])
        yield _case(f"input in the steps of {reset!r}", [_layer([[0.8]], reset)], [0] * 12, range(2, 14))
        yield _case(f"a bias, and {reset!r}", [_layer([[2.0]], reset, bias=0.45)], [0], [3])
    yield _case(
        "a bias helps, hinders, and fires alone",
        [_layer([[0.8], [1.3], [0]], bias=[0.5, -0.5, 1.2])],
        [0],
        [3],
    )
    relay = [_layer([[2.0]]), _layer([[1.5]], kernel=KERNELS[1])]
    yield _case("a hidden neuron passes a spike on", relay, [0], [3])
    corner = _layer([[[[2.0, 0.5], [0.2, -1.0]]]], input_shape=(1, 3, 3))
    yield _case("a filter, and one spike in the middle of its input", [corner], [4], [3])
    loop = _layer([[2.0], [0.0]], recurrent=np.array([[0, -0.4], [1.8, 0]]))
    yield _case("a neuron fires its neighbour, which inhibits it", [loop], [0], [3])
    yield _case("a neuron hears itself", [_layer([[2.0]], recurrent=np.array([[0.5]]))], [0], [3])
    paces = _layer([[1.2]] * 3, time_scales=np.array([0.5, 1, 3]))
    yield _case("one input spike, at three time scales", [paces], [0], [3])
    driven = _layer([[0.0], [1.3]], drive=np.array([0.06, -0.05]))
    yield _case("a drive fires alone, and hinders", [driven], [0], [3])
    for note, layer, indices, steps in (
        (
            "an input tires and recovers, and its neighbour is fresh",
            _layer([[0.4, 0.3]]),
            [0, 0, 1, 0],
            [1, 3, 4, 25],
        ),
        ("three spikes in one step tire one after the other", _layer([[0.4]]), [0, 0, 0], [3, 3, 3]),
        ("a spike counts the same through each delay", _layer([[[0.4, 0.5]]], delays=[0, 5]), [0, 0], [1, 4]),
    ):
        yield _case(note, [layer], indices, steps, tiring=DEPRESSIONS[0])


def _random_cases(features: set[str], learns: bool) -> Iterator[Case]:
    generator = np.random.default_rng(0)
    resets = [*(reset for reset in ("subtract", "zero") if reset in features), "once"]
    for number in range(6):
        grid = (GRID, TimeGrid(steps=55, dt=0.4))[number % 2]
        shape: tuple[int, ...] = (2, 6, 5) if "convolutions" in features and number >= 3 else (10,)
        inputs = int(np.prod(shape))
        spikes = generator.integers(0, inputs, 3 * inputs), np.sort(generator.integers(0, 30, 3 * inputs))
        layers, tiring = list[Layer](), DEPRESSIONS[number % 2] if "depression" in features else None
        depth = 2 + number % 2 if "hidden" in features else 1
        for position in range(depth):
            is_last = position == depth - 1
            is_dense = len(shape) == 1 or (is_last and (learns or depth > 1))
            layer = _random_layer(generator, (int(np.prod(shape)),) if is_dense else shape, features)
            layer = replace(layer, kernel=KERNELS[(number + position) % 3], reset=None)
            traces = expected_of(_case("", [*layers, layer], *spikes, grid, tiring)).traces
            scale = HIGHEST / traces[-layer.n_neurons :].max()
            bias = (
                generator.uniform(-0.3, 0.3, len(layer.bias)).round(4) if "bias" in features else layer.bias
            )
            reset = None if learns and is_last else resets[(number + position) % len(resets)]
            layers.append(replace(layer, weights=(scale * layer.weights).round(4), bias=bias, reset=reset))
            layers[-1], shape = _with_later_parameters(generator, layers[-1], features), layer.shape
        lesson = Lesson(Rule((1.0, 0.8, 0.4)[number % 3]), number % 5, rate=0.1 / (1 + number // 2))
        case = _case("weights of both signs", layers, *spikes, grid, tiring)
        yield replace(case, note="an update through the layers", lesson=lesson) if learns else case


def _random_layer(generator: np.random.Generator, below: tuple[int, ...], features: set[str]) -> Layer:
    if len(below) == 3:  # filters that are not square, so that rows cannot pass for columns
        size, stride = ((3, 2), int(generator.integers(1, 3))) if below[1] > 4 else ((2, 1), 1)
        return _layer(generator.normal(0.4, 0.6, (3, below[0], *size)), input_shape=below, stride=stride)
    delays = np.sort(generator.choice(9, 3, replace=False)) if "delays" in features else [0]
    return _layer(generator.normal(0.4, 0.6, (5, below[0], len(delays))), delays=delays)


def _with_later_parameters(generator: np.random.Generator, layer: Layer, features: set[str]) -> Layer:
    size = len(layer.bias)
    ranges: dict[str, tuple[float, float, int | tuple[int, int]]] = {
        "time_scales": (0.5, 2.0, size),
        "drive": (-0.02, 0.03, size),
    }
    if not layer.is_convolution:
        ranges["recurrent"] = -0.3, 0.25, (size, size)
    drawn: dict[str, Any] = {
        name: generator.uniform(*own).round(4) for name, own in ranges.items() if name in features
    }
    return replace(layer, **drawn)
