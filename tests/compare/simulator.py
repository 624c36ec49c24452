"""Someone else's simulator: docs/simulators.md in plain loops. It shares no code with the package."""

import math

import numpy as np

from tests.compare import layered_simulator

# Each of these faults uses one value for a field, whatever the case says.
FIXED = {
    "never shunts": {"shunting": False},
    "always shunts": {"shunting": True},
    "always a winner": {"winner_take_all": True},
    "no margin": {"margin": 0},
    "always Γ(1−α)": {"gamma": "equation"},
    "always Γ(α)": {"gamma": "authors"},
    "one neuron for a class": {"neurons_per_class": 1},
    "α of 1": {"alpha": 1},
    "the paper's rate": {"learning_rate": 0.05},
    "the paper's dt": {"dt": 15 / 49},
    "the paper's taus": {"tau_m": 15, "tau_s": 5},
    "v0 of 1": {"v0": 1},
}


def answer(case, faults=()):
    """Spike steps, traces up to the end of the trial, and the update."""
    if "layers" in case:
        return layered_simulator.answer(case, faults)
    case = case | {name: value for fault in faults for name, value in FIXED.get(fault, {}).items()}
    real = np.float32 if "float32" in faults else float
    weights = [[real(w) for w in row] for row in case["weights"]]
    dt, taus, v0 = case["dt"], (case["tau_m"], case["tau_s"]), case["v0"]
    if "longer tau" in faults:
        taus = (taus[0] * 1.01, taus[1])
    if "normalised" in faults:
        top = math.log(taus[0] / taus[1]) / (1 / taus[1] - 1 / taus[0])
        v0 = 1 / (math.exp(-top / taus[0]) - math.exp(-top / taus[1]))
    keep = [real(1 - dt / tau if "euler" in faults else math.exp(-dt / tau)) for tau in taus]
    if "backward euler" in faults:
        keep = [1 / (1 + dt / tau) for tau in taus]
    if "trapezoid" in faults:
        keep = [(2 - dt / tau) / (2 + dt / tau) for tau in taus]
    threshold = 1.001 if "higher threshold" in faults else 1
    events = input_spikes(case, faults)
    if "double spike once" in faults:
        events = list(dict.fromkeys(events))

    outputs, inputs = len(weights), len(weights[0])
    state = [[real(0), real(0)] for _ in weights]
    eligibility = np.zeros((outputs, 2, inputs), dtype=real)
    spike_steps, traces, peaks = [-1] * outputs, [[] for _ in weights], [0.0] * outputs
    k_max = np.zeros((outputs, inputs), dtype=real)

    def receive(step):
        for j in range(outputs):
            for i, arrival in events:
                if arrival == step and not (
                    case["shunting"] and -1 < spike_steps[j] < step + ("shunts early" in faults)
                ):
                    weight = max(weights[j][i], 0) if "no inhibition" in faults else weights[j][i]
                    weight *= dt if "input times dt" in faults else 1
                    state[j] = [part + weight * real(v0) for part in state[j]]
                    eligibility[j, :, i] *= "last spike in K" not in faults
                    eligibility[j, :, i] += 1 if "no v0 in K" in faults else v0

    for step in range(case["steps"]):
        before = [slow - fast for slow, fast in state]
        if "input before decay" in faults:
            receive(step)
        for j in range(outputs):
            state[j] = [part * factor for part, factor in zip(state[j], keep, strict=True)]
            eligibility[j] *= np.array(keep)[:, None]
            v = state[j][0] - state[j][1]
            traces[j].append(float(before[j] if "monitor at start" in faults else v))
            if v > peaks[j] and not ("peak at the spike" in faults and spike_steps[j] > -1):
                peaks[j] = v
                k_max[j] = eligibility[j, 0] - eligibility[j, 1] * ("slow part as K" not in faults)
            if "K at the end" in faults and peaks[j]:
                k_max[j] = eligibility[j, 0] - eligibility[j, 1]
            if "one winner" in faults and case["winner_take_all"] and step in spike_steps:
                continue
            tested = before[j] if "threshold before decay" in faults else v
            if spike_steps[j] == -1 and (tested > threshold if "output >" in faults else tested >= threshold):
                spike_steps[j] = step
                state[j] = [0, 0] if "resets" in faults else state[j]
        if case["winner_take_all"] and max(spike_steps) > -1 and "no winner" not in faults:
            break
        if "input before decay" not in faults:
            receive(step)

    if "counts from 1" in faults:
        spike_steps = [step + (step > -1) for step in spike_steps]
    update = learn(case, np.array(weights), k_max, peaks, spike_steps, faults)
    return {"spike_steps": spike_steps, "traces": traces, "update": update.tolist()}


def input_spikes(case, faults):
    delay = "delayed input" in faults
    if "drives" not in case:
        return [(i, step + delay) for i, step in zip(case["input_indices"], case["input_steps"], strict=True)]
    events = []
    for i, drive in enumerate(case["drives"]):
        charge = 0.0
        for step in range(case["steps"]):
            charge += drive
            if charge > 1 if "encoder >" in faults else charge >= 1:
                events.append((i, step + delay))
                break
    return events


def learn(case, weights, k_max, peaks, spike_steps, faults):
    alpha, margin, size = case["alpha"], case["margin"], case["neurons_per_class"]
    authors = (case["gamma"] == "authors") != ("gamma" in faults)
    scale = 1 if alpha == 1 else 1 / (math.gamma(alpha if authors else 1 - alpha) * (1 - alpha))
    update = np.zeros_like(weights)
    classes = len(weights) // size
    for group in range(classes):
        j = max(range(group * size, (group + 1) * size), key=peaks.__getitem__)
        if group == case["target"] or ("last class" in faults and group - case["target"] == classes):
            sign = -int(peaks[j] < 1 + margin if margin else spike_steps[j] == -1)
        else:
            sign = int(peaks[j] >= 1 - margin if margin else spike_steps[j] > -1)
        c = weights.min() if "lowest of all rows" in faults else weights[j].min()
        height = abs(weights[j]) if "size of the weight" in faults else weights[j] - c
        power = alpha if "power of α" in faults else 1 - alpha
        sign = min(sign, 0) if "only raises" in faults else sign
        update[j] = -case["learning_rate"] * sign * k_max[j] * height**power * scale
    update *= 1 - alpha if "no 1 − α" in faults and alpha < 1 else 1
    return update * (-1 if "descends" in faults else 1) * (2.5 if "larger steps" in faults else 1)


def complete(cases, *faults, keep=("spike_indices", "spike_steps", "traces", "update")):
    """The parsed file of cases, with these answers added to each trial."""
    answers = (answer(case, faults) for case in cases["trials"])
    trials = [
        {**case, **{name: got[name] for name in keep if name in got}}
        for case, got in zip(cases["trials"], answers, strict=True)
    ]
    return {**cases, "trials": trials}
