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


LATER = ("recurrent", "time_scales", "drive")


def strengths(case, layer, events, faults):
    if layer is not case["layers"][0] or "depression" not in case or "no depression" in faults:
        return [1] * len(events)
    found = []
    for number, (i, step) in enumerate(events):
        ties = 0 if "a step's spikes count alike" in faults else number
        earlier = [k for n, (other, k) in enumerate(events) if other == i and (k, n) < (step, ties)]
        fatigue = sum(math.exp((k - step) * case["dt"] / case["recovery"]) for k in earlier)
        found.append(1 / math.sqrt(1 + case["depression"] * fatigue))
    return found


def run_layer(case, layer, events, faults):
    outgoing, bias = synapses(layer, faults, case["dt"])
    bias, reset = bias * ("no bias" not in faults), layer["reset"]
    for fault in faults:
        reset = RESETS.get(fault, {}).get(reset, reset)
    kernel = case["layers"][0] if "first kernel" in faults else layer
    own = {name: np.array(layer[name]) for name in LATER if name in layer and f"no {name}" not in faults}
    scales, drive = (
        np.repeat(own[name], len(bias) // len(own[name])) if name in own else usual
        for name, usual in (("time_scales", 1), ("drive", 0))
    )
    loop = own.get("recurrent", np.zeros((len(bias), len(bias))))
    loop = loop.T if "loop from by to" in faults else loop
    rates = [
        case["dt"] / kernel[tau] / scales * (1.01 if "faster" in faults else 1) for tau in ("tau_m", "tau_s")
    ]
    keep_a, keep_b = (1 - rate if "euler" in faults else np.exp(-rate) for rate in rates)
    queue = defaultdict(lambda: np.zeros(len(bias)) + drive * kernel["v0"])
    for (i, step), strength in zip(events, strengths(case, layer, events, faults), strict=True):
        for j, delay, weight in outgoing[i]:
            queue[step + delay + ("longer delays" in faults)][j] += strength * weight * kernel["v0"]

    a, b, spent, spikes, traces = 0 * bias, 0 * bias, np.zeros(len(bias), bool), [], []
    for step in range(case["steps"]):
        a, b = a * keep_a, b * keep_b
        v = a - b + bias
        fired = (v > 1 if "output >" in faults else v >= 1) & ~spent & (reset != "never")
        spikes += [(int(j), step) for j in np.flatnonzero(fired)]
        queue[step + ("slow loop" in faults)] += kernel["v0"] * loop @ fired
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
    indices, steps, traces, heard, by_layer = [], [], [], [], []
    for layer in case["layers"]:
        heard.append(events)
        events, potentials = run_layer(case, layer, events, faults)
        by_layer.append(np.array(potentials))
        indices += [len(traces) + j for j, _ in events]
        steps += [step + ("counts from 1" in faults) for _, step in events]
        traces += potentials
        events = [(j, step + ("passes on late" in faults)) for j, step in events]
    update = {"update": learn(case, heard, by_layer, faults)} if "target" in case else {}
    return {"spike_indices": indices, "spike_steps": steps, "traces": traces, **update}


def learn(case, heard, by_layer, faults):
    scores, steps = by_layer[-1].max(axis=1), np.arange(case["steps"])
    psi = np.exp(scores) / np.exp(scores).sum() if "no softmax" not in faults else scores.copy()
    psi[case["target"]] -= 1
    peaks = by_layer[-1].argmax(axis=1) - ("K before the peak" in faults)
    slopes, updates = psi[:, None] * (steps == peaks[:, None]), []
    for position, layer in reversed(list(enumerate(case["layers"]))):
        weights, lags = np.array(layer["weights"]), case["dt"] * np.maximum(steps[:, None] - steps, 0)
        v0 = 1 if "no v0 in K" in faults else layer["v0"]
        scales = np.array(layer.get("time_scales", [1]))
        lags = lags / np.repeat(scales, len(slopes) // len(scales))[:, None, None]
        kernels = v0 * (np.exp(-lags / layer["tau_m"]) - np.exp(-lags / layer["tau_s"]))
        arrival = np.einsum("jk,jkl->jl", slopes, kernels)
        numbered = {**layer, "weights": np.arange(weights.size).reshape(weights.shape)}
        outgoing, gradient = synapses(numbered, (), case["dt"])[0], np.zeros(weights.size)
        for (i, step), strength in zip(
            heard[position], strengths(case, layer, heard[position], faults), strict=True
        ):
            for j, delay, number in outgoing[i]:
                gradient[number] += strength * arrival[j, step + delay] if step + delay < len(steps) else 0
        height = np.array([row - row.min() for row in weights.reshape(len(weights), -1)])
        height /= 1 if "factor not normalised" in faults else height.mean(axis=1, keepdims=True)
        change = -case["learning_rate"] * gradient * height.ravel() ** (1 - case["alpha"])
        updates.insert(0, change.reshape(weights.shape).tolist())
        if position:
            below, reach = by_layer[position - 1], 0.5 if "narrow surrogate" in faults else 0.8
            slopes = np.zeros_like(below)
            for i in range(len(below)):
                for j, delay, number in outgoing[i]:
                    delay *= "no delays on the way back" not in faults
                    slopes[i, : len(steps) - delay] += weights.flat[number] * arrival[j, delay:]
            slopes *= np.maximum(1 - abs(below - 1) / reach, 0) / (1 if "low surrogate" in faults else reach)
    return updates
