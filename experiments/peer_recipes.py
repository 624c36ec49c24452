"""Our shapes in snnTorch and SpikingJelly, with the settings of those tools' own documentation.

A recipe is built from a list of layers and gives ``loss(X, y)`` and ``scores(X)``. Each layer does all its
steps in one product, and an image's first layer is computed once, which is quicker than in the tutorials.
"""

import snntorch
import torch
from snntorch import functional, surrogate
from spikingjelly import activation_based
from spikingjelly.activation_based import encoding, neuron
from spikingjelly.activation_based.functional import reset_net
from torch import nn
from torch.nn.functional import cross_entropy, mse_loss, one_hot, pad

FRAMES, DELAYS = 50, (0, 4, 8, 12)  # of a spoken digit; the delays are in frames, and about as long as ours


class Delayed(nn.Linear):
    """For (frames, samples, inputs): a synapse of each delay from each input."""

    def __init__(self, inputs, neurons):
        super().__init__(inputs * len(DELAYS), neurons)

    def forward(self, frames):
        return super().forward(torch.cat([pad(frames, (0, 0, 0, 0, d, 0))[: len(frames)] for d in DELAYS], 2))


def dense(_):
    return [nn.Sequential(nn.Flatten(), nn.Linear(784, 256)), nn.Linear(256, 10)]


def convolutions(normalised):
    def convolution(*shape):
        return nn.Sequential(nn.Conv2d(*shape, stride=2), *[nn.BatchNorm2d(shape[1])] * normalised)

    return [convolution(1, 32, 5), convolution(32, 64, 4), nn.Sequential(nn.Flatten(), nn.Linear(1600, 10))]


def delayed(_):
    return [Delayed(64, 128), Delayed(128, 10)]


class Recipe(nn.Module):
    batch_size, normalised = 128, False

    def __init__(self, shape):
        super().__init__()
        self.layers = nn.ModuleList(shape(self.normalised))
        self.neurons = nn.ModuleList(self.neuron() for _ in self.layers)

    def forward(self, X):
        """The outputs' spikes, of shape (steps, samples, classes)."""
        spikes = self.fire(self.neurons[0], self.first_current(X))
        for layer, neurons in zip(self.layers[1:], self.neurons[1:], strict=True):
            spikes = self.fire(neurons, at_each_step(layer, spikes))
        return spikes

    def first_current(self, X):
        if isinstance(self.layers[0], Delayed):
            return self.layers[0](X.transpose(0, 1))
        return [self.layers[0](X)] * self.steps

    def scores(self, X):
        return self(X).sum(0)


def at_each_step(layer, spikes):
    if isinstance(layer, Delayed):
        return layer(spikes)
    return layer(spikes.flatten(0, 1)).unflatten(0, spikes.shape[:2])


class SnnTorchTutorial(Recipe):
    """Tutorial 5: 25 steps, β = 0.95, the cross-entropy of the potentials, batches of 128."""

    steps, rate = 25, 5e-4

    def neuron(self):
        return snntorch.Leaky(beta=0.95)

    def fire(self, neurons, currents):
        potential, spikes, self.potentials = neurons.reset_mem(), [], []
        for current in currents:
            fired, potential = neurons(current, potential)
            spikes.append(fired)
            self.potentials.append(potential)
        return torch.stack(spikes)

    def loss(self, X, y):
        self(X)
        return sum(cross_entropy(potential, y) for potential in self.potentials)

    def scores(self, X):
        """The potentials that the loss reads, where the tutorial counts spikes."""
        self(X)
        return sum(self.potentials)


class SnnTorchQuickstart(SnnTorchTutorial):
    """The quickstart: 25 steps, β = 0.9, a fast sigmoid, the squared error of the counts, batches of 128."""

    rate, scores = 2e-3, Recipe.scores

    def neuron(self):
        return snntorch.Leaky(beta=0.9, spike_grad=surrogate.fast_sigmoid())

    def loss(self, X, y):
        return functional.mse_count_loss(correct_rate=0.8, incorrect_rate=0.2)(self(X), y)


class SpikingJellyShort(Recipe):
    """The example `conv_fashion_mnist`: 4 steps, IF neurons, batch normalisation after a convolution, the
    squared error of the rates, batches of 128."""

    steps, rate, normalised = 4, 1e-3, True

    def neuron(self):
        return neuron.IFNode(surrogate_function=activation_based.surrogate.ATan(), step_mode="m")

    def fire(self, neurons, currents):
        reset_net(neurons)
        return neurons(torch.stack(currents) if isinstance(currents, list) else currents)

    def loss(self, X, y):
        return mse_loss(self(X).mean(0), one_hot(y, 10).float())


class SpikingJellyPoisson(SpikingJellyShort):
    """The example `lif_fc_mnist`: 100 steps of Poisson spikes, LIF neurons, the squared error of the rates,
    batches of 64."""

    steps, batch_size = 100, 64

    def neuron(self):
        return neuron.LIFNode(tau=2.0, surrogate_function=activation_based.surrogate.ATan(), step_mode="m")

    def first_current(self, X):
        if isinstance(self.layers[0], Delayed):
            return super().first_current(X)
        return at_each_step(self.layers[0], encoding.PoissonEncoder()(X.expand(self.steps, *X.shape)))
