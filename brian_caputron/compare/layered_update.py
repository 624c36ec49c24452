"""The update of a layered trial. Stored records fix it for good, so it shares no constant with training."""

import numpy as np
from scipy.special import softmax

from brian_caputron.compare.sheet import Sheet, delayed, synapses
from brian_caputron.compare.trials import Case, Expected, Floats, Lesson
from brian_caputron.model.network import THRESHOLD

REACH = 0.8  # of the surrogate slope, to either side of the threshold


def layered_update(case: Case, lesson: Lesson, trial: Expected) -> list[Floats]:
    layers, updates = case.network.layers, []
    outputs = trial.traces[case.first_neurons[-2] :]
    psi = softmax(outputs.max(axis=1)) - (np.arange(len(outputs)) == lesson.target)
    in_potential = psi[:, None] * (outputs.argmax(axis=1)[:, None] == np.arange(case.grid.steps))
    for position, layer in reversed(list(enumerate(layers))):
        sheet = Sheet.of(case, trial, position)
        in_arrival, sent = sheet.filtered(in_potential[:, ::-1])[:, ::-1], sheet.sent[:, :-1]
        gradient, in_spikes = np.zeros(layer.weights.size), np.zeros(sent.shape if position else 0)
        for delay, own, matrix in synapses(layer):
            later = delayed(in_arrival, -delay)
            gradient += np.bincount(own.weight, (sent @ later.T)[own.source, own.target], len(gradient))
            if position:
                in_spikes += matrix.T @ later
        factor = relative_factor(layer.weights.reshape(len(layer.weights), -1), lesson.rule.alpha)
        updates.append(-lesson.rate * gradient.reshape(factor.shape) * factor)
        if position:
            below = trial.traces[case.first_neurons[position - 1] : case.first_neurons[position]]
            in_potential = in_spikes * np.maximum(1 - abs(below - THRESHOLD) / REACH, 0) / REACH
    return case.rows(updates[::-1])


def relative_factor(rows: Floats, alpha: float) -> Floats:
    height = rows - rows.min(axis=-1, keepdims=True)
    mean = height.mean(axis=-1, keepdims=True)
    return np.divide(height, mean, out=np.ones_like(height), where=mean > 0) ** (1 - alpha)
