"""Our shapes in snnTorch and SpikingJelly, and how they are trained.

A recipe gives ``loss(X, y)`` and ``scores(X)``. Each layer does all its steps in one product, but for its
loop, and an image's first layer is computed once, which is quicker than in those tools' tutorials.
"""

import math
import time
from functools import cache

import numpy as np
import snntorch
import torch
from snntorch.surrogate import fast_sigmoid
from spikingjelly.activation_based import layer, neuron, surrogate
from spikingjelly.activation_based.functional import reset_net
from torch import nn
from torch.nn.functional import cross_entropy, dropout, mse_loss, one_hot

FRAMES, NEURONS = 32, 128
RATE_STEP = 2


class Images(nn.Module):
    """SpikingJelly's example `conv_fashion_mnist`: 4 steps, IF neurons, batch normalisation after a
    convolution, the squared error of the rates, batches of 128."""

    steps, batch_size, rate = 4, 128, 0.003  # results/peers.md says how the rate was found

    def __init__(self, *layers):
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.neurons = nn.ModuleList(
            neuron.IFNode(surrogate_function=surrogate.ATan(), step_mode="m") for _ in layers
        )

    @staticmethod
    def arrays(images):
        return images[:, None].astype(np.float32) / 255

    def scores(self, X):
        reset_net(self.neurons)
        spikes = self.neurons[0](torch.stack([self.layers[0](X)] * self.steps))
        for synapses, neurons in zip(self.layers[1:], self.neurons[1:], strict=True):
            spikes = neurons(synapses(spikes.flatten(0, 1)).unflatten(0, spikes.shape[:2]))
        return spikes.mean(0)

    def loss(self, X, y):
        return mse_loss(self.scores(X), one_hot(y, 10).float())


class DenseImages(Images):
    def __init__(self, X, classes):
        super().__init__(nn.Sequential(nn.Flatten(), nn.Linear(784, 256)), nn.Linear(256, classes))


class ConvolvedImages(Images):
    def __init__(self, X, classes):
        super().__init__(
            nn.Sequential(nn.Conv2d(1, 32, 5, stride=2), nn.BatchNorm2d(32)),
            nn.Sequential(nn.Conv2d(32, 64, 4, stride=2), nn.BatchNorm2d(64)),
            nn.Sequential(nn.Flatten(), nn.Linear(1600, classes)),
        )


class Loop(nn.Module):
    """One recurrent layer, on the square roots of binned counts. Its outputs do not spike: they add up its
    spikes, and learn by cross-entropy. Training drops some counts, stretches the trials in time as ours does,
    and clips the gradient."""

    batch_size, rate, lost, warp = 64, 0.02, 0.1, 0.15

    def __init__(self, X, classes):
        super().__init__()
        self.mean, self.spread = float(X.mean()), float(X.std())
        self.inputs, self.outputs = nn.Linear(X.shape[2], NEURONS), nn.Linear(NEURONS, classes)

    @staticmethod
    def arrays(patterns):
        edges = [np.linspace(0, patterns.duration, FRAMES + 1), np.arange(patterns.n_inputs + 1)]
        counts = [np.histogram2d(times, units, edges)[0] for units, times in patterns]
        return np.sqrt(counts, dtype=np.float32)

    def scores(self, X):
        currents = self.inputs((X.transpose(0, 1) - self.mean) / self.spread)
        return self.outputs(4 * self.fire(currents).mean(0))

    def loss(self, X, y):
        return cross_entropy(self.scores(dropout(stretched(X, self.warp), self.lost)), y)


def stretched(X, most):
    """Each trial of (samples, frames, inputs), slower or faster by up to the share ``most``."""
    samples, frames, _ = X.shape
    places = torch.arange(frames) * torch.empty(samples, 1).uniform_(1 - most, 1 + most)
    return (1 - (places[:, :, None] - torch.arange(frames)).abs()).relu() @ X


class SnnTorchLoop(Loop):
    """``RLeaky``, all to all. Each neuron learns its decay."""

    def __init__(self, X, classes):
        super().__init__(X, classes)
        self.neurons = snntorch.RLeaky(
            torch.linspace(0.2, 0.8, NEURONS),
            linear_features=NEURONS,
            learn_beta=True,
            spike_grad=fast_sigmoid(5),
        )

    def fire(self, currents):
        self.neurons.reset_mem()
        return torch.stack([self.neurons(current)[0] for current in currents])


class SpikingJellyLoop(Loop):
    """``LIFNode``, all to all. The example `rsnn_sequential_fmnist` has ``LinearRecurrentContainer``, which
    would multiply the input by a second matrix at each step."""

    def __init__(self, X, classes):
        super().__init__(X, classes)
        self.back = nn.Linear(NEURONS, NEURONS, bias=False)
        cells = neuron.LIFNode(2.0, decay_input=False, surrogate_function=surrogate.ATan(), detach_reset=True)
        self.neurons = layer.ElementWiseRecurrentContainer(
            cells, lambda spikes, current: current + self.back(spikes), step_mode="m"
        )

    def fire(self, currents):
        reset_net(self.neurons)
        return self.neurons(currents)


def batches(samples, size):
    rng = np.random.default_rng(0)
    while True:
        yield from np.array_split(rng.permutation(samples), -(-samples // size))


def fit_for(seconds, recipe, rate, data):
    """A whole fit's seconds and accuracy in %. Adam's rate falls along a cosine, to 0 when the time is up."""
    X, y, X_test, y_test = map(torch.from_numpy, data)
    torch.manual_seed(0)
    model = recipe(X, int(y.max()) + 1)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    spent, order = 0.0, batches(len(y), model.batch_size)
    while spent < seconds:
        started, chosen = time.process_time(), next(order)
        optimiser.param_groups[0]["lr"] = rate * (1 + math.cos(math.pi * spent / seconds)) / 2
        optimiser.zero_grad()
        model.loss(X[chosen], y[chosen]).backward()
        if isinstance(model, Loop):
            nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimiser.step()
        spent += time.process_time() - started
    with torch.no_grad():
        guesses = torch.cat([model.eval().scores(part).argmax(1) for part in X_test.split(100)])
    return spent, 100 * (guesses == y_test).double().mean().item()


def tuned_rate(seconds, recipe, X, y):
    """Climb from the recipe's rate, for as long as a held-out fifth of the training samples gains."""
    held, kept = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 5])

    @cache
    def score(power):
        return fit_for(seconds, recipe, recipe.rate * RATE_STEP**power, (X[kept], y[kept], X[held], y[held]))[
            1
        ]

    best = 0
    for direction in (-1, 1):
        while score(best + direction) > score(best):
            best += direction
    return recipe.rate * RATE_STEP**best
