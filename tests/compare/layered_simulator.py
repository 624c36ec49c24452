"""Someone else's simulator of layered trials: docs/simulators.md in plain loops, step by step."""

import math
from collections import defaultdict
from itertools import product

import numpy as np


def synapses(layer, faults, dt):
    """For each input its (neuron, delay, weight), and each neuron's bias."""
    weights, found = np.array(layer["weights"]), defaultdict(list)
    if "input_shape" not in layer:
        for (j, i, tap), weight in np.ndenumerate(weights):
            delay = layer["delays"][tap] * ("no delays" not in faults)
            found[i].append((j, round(delay / dt) if "delays in ms" in faults else delay, weight))
        return found, np.array(layer["bias"])
    if "true convolution" in faults:
        weights = np.flip(weights, (2, 3))
    (_, height, width), stride = layer["input_shape"], layer["stride"]
    rows, columns = (height - weights.shape[2]) // stride + 1, (width - weights.shape[3]) // stride + 1
    for ((c, d, u, v), weight), y, x in product(np.ndenumerate(weights), range(rows), range(columns)):
        i = (d * height + y * stride + u) * width + x * stride + v
        found[i].append(((c * rows + y) * columns + x, 0, weight))
    return found, np.repeat(layer["bias"], rows * columns)


RESETS = {
    "always subtracts": {"zero": "subtract"},
    "always to zero": {"subtract": "zero"},
    "clears both": {"zero": "clear"},
    "no reset": {"zero": "nothing", "subtract": "nothing"},
    "fires once": {"zero": "once", "subtract": "once"},
    "fires again": {"once": "subtract"},
    "silent layers fire": {"never": "once"},
}


def run_layer(case, layer, events, faults):
    outgoing, bias = synapses(layer, faults, case["dt"])
    bias, reset = bias * ("no bias" not in faults), layer["reset"]
    for fault in faults:
        reset = RESETS.get(fault, {}).get(reset, reset)
    kernel = case["layers"][0] if "first kernel" in faults else layer
    rates = [case["dt"] / kernel[tau] * (1.01 if "faster" in faults else 1) for tau in ("tau_m", "tau_s")]
    keep_a, keep_b = (1 - rate if "euler" in faults else math.exp(-rate) for rate in rates)
    queue = defaultdict(lambda: np.zeros(len(bias)))
    for i, step in events:
        for j, delay, weight in outgoing[i]:
            queue[step + delay + ("longer delays" in faults)][j] += weight * kernel["v0"]

    a, b, spent, spikes, traces = 0 * bias, 0 * bias, np.zeros(len(bias), bool), [], []
    for step in range(case["steps"]):
        a, b = a * keep_a, b * keep_b
        v = a - b + bias
        fired = (v > 1 if "output >" in faults else v >= 1) & ~spent & (reset != "never")
        spikes += [(int(j), step) for j in np.flatnonzero(fired)]
        a, b = a + queue[step], b + queue[step]
        if reset == "once":
            spent |= fired
        elif reset == "subtract":
            a[fired] -= 1
        elif reset == "zero":
            a[fired] = b[fired]
        elif reset == "clear":
            a[fired] = b[fired] = 0
        traces.append(a - b + bias if "monitor at end" in faults else v)
    return spikes, np.transpose(traces).tolist()


def answer(case, faults=()):
    events = list(zip(case["input_indices"], case["input_steps"], strict=True))
    if "double spike once" in faults:
        events = list(dict.fromkeys(events))
    indices, steps, traces = [], [], []
    for layer in case["layers"]:
        events, potentials = run_layer(case, layer, events, faults)
        indices += [len(traces) + j for j, _ in events]
        steps += [step + ("counts from 1" in faults) for _, step in events]
        traces += potentials
        events = [(j, step + ("passes on late" in faults)) for j, step in events]
    return {"spike_indices": indices, "spike_steps": steps, "traces": traces}
