"""The rule's gradients against PyTorch's autograd, with the same surrogate."""

import numpy as np
import pytest

from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.learning.backpropagation import REACH, gradients
from brian_caputron.learning.cross_entropy import CrossEntropy
from brian_caputron.model.record import Keep
from tests.engines import drawn

pytestmark = pytest.mark.slow


def autograd(network, inputs, targets, reach):
    torch = pytest.importorskip("torch")
    spikes, learned = (
        torch.tensor(1.0 * np.array([inputs.counts(n, drawn.GRID.steps) for n in range(len(inputs))])),
        [],
    )
    for layer in network.layers:
        weights, bias = (torch.tensor(values, requires_grad=True) for values in (layer.weights, layer.bias))
        learned += [weights, bias]
        a = b = spent = torch.zeros(len(inputs), layer.n_neurons, dtype=torch.float64)
        potentials, fired = [], []
        for step in range(drawn.GRID.steps):
            a, b = (
                x * np.exp(-drawn.GRID.dt / tau)
                for x, tau in ((a, layer.kernel.tau_m), (b, layer.kernel.tau_s))
            )
            v = a - b + bias.repeat_interleave(layer.n_neurons // len(bias))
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
            a, b = a + layer.kernel.v0 * arrived, b + layer.kernel.v0 * arrived
            a = a - spike * {"subtract": 1, "zero": (a - b).detach()}.get(layer.reset, 0)
            spent = spent + spike * (layer.reset == "once")
        spikes, v = torch.stack(fired, 2), torch.stack(potentials, 2)
    scores = v[:, :, -1] if network.readout == "end" else v.max(2).values
    torch.nn.functional.cross_entropy(scores, torch.tensor(targets), reduction="sum").backward()
    return np.concatenate([values.grad.numpy().ravel() for values in learned])


@pytest.mark.parametrize("kind", drawn.KINDS)
def test_gradients_are_autograds(kind):
    network = drawn.network(kind)
    inputs, targets = drawn.raster(network.n_inputs), np.arange(6) % 3
    record = FastEngine().run(network, inputs, Keep.ALL)
    slopes = gradients(network, inputs, record, CrossEntropy(confident=1).slopes(network, record, targets))
    ours = np.concatenate([slopes[key].ravel() for key in network.parameters])
    np.testing.assert_allclose(ours, autograd(network, inputs, targets, REACH), atol=1e-10)
    if len(network.layers) > 1:
        assert not np.allclose(ours, autograd(network, inputs, targets, 0.9 * REACH), atol=1e-3)
