"""The rule's gradients against PyTorch's autograd, with the same surrogate."""

import numpy as np
import pytest

from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.learning.backpropagation import REACH, gradients
from brian_caputron.learning.cross_entropy import CrossEntropy
from brian_caputron.learning.lessons import Lessons, Plastic
from brian_caputron.learning.network_rule import GradientRule
from brian_caputron.model.record import Keep
from tests.engines import drawn
from tests.engines.plain import plain_strengths

pytestmark = pytest.mark.slow


def autograd(network, inputs, targets, reach):
    torch = pytest.importorskip("torch")
    spikes = torch.tensor(np.array([plain_strengths(network, inputs, n) for n in range(len(inputs))]))
    learned = {key: torch.tensor(values, requires_grad=True) for key, values in network.parameters.items()}
    for position, layer in enumerate(network.layers):
        weights, loop = learned[position, "weights"], learned.get((position, "recurrent"))
        bias, scales, drive = (
            learned[position, name].repeat_interleave(layer.n_neurons // len(layer.bias))
            for name in ("bias", "time_scales", "drive")
        )
        a = b = spent = torch.zeros(len(inputs), layer.n_neurons, dtype=torch.float64)
        potentials, fired = [], []
        for step in range(drawn.GRID.steps):
            a, b = (
                x * torch.exp(-drawn.GRID.dt / (tau * scales))
                for x, tau in ((a, layer.kernel.tau_m), (b, layer.kernel.tau_s))
            )
            v = a - b + bias
            spike = (v >= 1).double() * (1 - spent)
            x = ((v - 1) / reach).clamp(-1, 1)
            ramp = x - x * x.abs() / 2  # its slope is the triangle
            potentials.append(v)
            fired.append(spike + ramp - ramp.detach())
            if layer.is_convolution:
                image = spikes[:, :, step].reshape(-1, *layer.input_shape)
                arrived = torch.nn.functional.conv2d(image, weights, stride=layer.stride).flatten(1)
            else:
                taps = [(n, step - delay) for n, delay in enumerate(layer.delays) if delay <= step]
                arrived = sum(spikes[:, :, sent] @ weights[:, :, n].T for n, sent in taps)
            arrived = arrived + drive + (0 if loop is None else fired[-1] @ loop.T)
            a, b = a + layer.kernel.v0 * arrived, b + layer.kernel.v0 * arrived
            resets = fired[-1] if loop is not None and layer.reset == "subtract" else spike
            a = a - resets * {"subtract": 1, "zero": (a - b).detach()}.get(layer.reset, 0)
            spent = spent + spike * (layer.reset == "once")
        spikes, v = torch.stack(fired, 2), torch.stack(potentials, 2)
    scores = {"end": v[:, :, -1], "mean": v.mean(2), "peak": v.max(2).values}[network.readout]
    torch.nn.functional.cross_entropy(
        scores, torch.tensor(targets), reduction="sum", label_smoothing=0.1
    ).backward()
    return {key: values.grad.numpy() for key, values in learned.items()}


class Listener(GradientRule):
    objective = CrossEntropy(1, 0.1)

    def descend(self, plastic, gradient, *_):
        self.gradient = gradient


@pytest.mark.parametrize("kind", [*drawn.KINDS, *drawn.LOOP_KINDS, "tiring line"])
def test_gradients_are_autograds(kind):
    network = drawn.network(kind)
    inputs, targets = drawn.raster(network.n_inputs), np.arange(6) % 3
    record, compiled = FastEngine().run(network, inputs, Keep.ALL), Listener()
    slopes, batch = compiled.objective.slopes(network, record, targets), Lessons.of(inputs, targets, 0.0)
    FastEngine(precision=np.float64).train(Plastic(network), compiled, [batch], lambda *_: None)
    expected, in_numpy = autograd(network, inputs, targets, REACH), gradients(network, inputs, record, slopes)
    assert in_numpy.keys() == expected.keys() or kind not in drawn.LOOP_KINDS
    for ours in (in_numpy, compiled.gradient):
        for key, values in ours.items():
            np.testing.assert_allclose(values, expected[key], atol=1e-10, err_msg=str(key))
    if len(network.layers) > 1:
        other = autograd(network, inputs, targets, 0.9 * REACH)
        assert not np.allclose(in_numpy[0, "weights"], other[0, "weights"], atol=1e-3)
