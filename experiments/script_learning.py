"""How soon an unfitted model learns inside a Brian2 script, with no tuning.

    python experiments/script_learning.py

Writes results/script_learning.md in about 5 minutes.
"""

import brian2 as b2
import numpy as np
from brian2 import ms, mV
from common import parse_arguments, table, write_report
from sklearn.datasets import load_digits

from brian_caputron import CaputronClassifier, CaputronNetwork, Dense
from brian_caputron.brian import LearningNetwork

TRIALS, JUDGED, SEEDS = 150, slice(100, 150), range(5)
MODELS = CaputronNetwork(), CaputronNetwork([Dense(32)]), CaputronClassifier()
CONDUCTANCES = """
dv/dt = (-65*mV - v + ge*(0*mV - v) + gi*(-80*mV - v))/(20*ms) : volt (unless refractory)
dge/dt = -ge/(5*ms) : 1
dgi/dt = -gi/(10*ms) : 1
"""


def orders(rng):
    """Three groups of Poisson inputs fire in turn, in one of three orders, and drive a recurrent network."""
    clock, labels = b2.Clock(0.5 * ms), rng.integers(3, size=TRIALS)
    turns = np.array([[0, 1, 2, -1], [1, 2, 0, -1], [2, 0, 1, -1]])[labels].ravel()
    firing = {"turn": b2.TimedArray(turns, dt=25 * ms)}
    inputs = b2.PoissonGroup(30, "5*Hz + 75*Hz*int(i // 10 == turn(t))", clock=clock, namespace=firing)
    neurons = b2.NeuronGroup(
        100, CONDUCTANCES, "euler", threshold="v > -50*mV", reset="v = -65*mV", refractory=3 * ms, clock=clock
    )
    neurons.v = -65 * mV
    synapses = [
        b2.Synapses(source, neurons, on_pre=code, clock=clock)
        for source, code in ((inputs, "ge += 0.4"), (neurons[:80], "ge += 0.05"), (neurons[80:], "gi += 0.5"))
    ]
    for each, share in zip(synapses, (0.2, 0.1, 0.1), strict=True):
        each.connect(p=share)
    return neurons, labels, 100 * ms, [inputs, synapses]


def digits(rng):
    """Handwritten digits from 0 to 4, with each pixel as the rate of a Poisson neuron."""
    images, labels = load_digits(n_class=5, return_X_y=True)
    shown = rng.permutation(len(labels))[:TRIALS]
    firing = {"pixel": b2.TimedArray(images[shown] / 16, dt=50 * ms)}
    return b2.PoissonGroup(64, "100*Hz*pixel(t, i)", dt=1 * ms, namespace=firing), labels[shown], 50 * ms, []


def accuracies(task, seed):
    b2.seed(seed)
    source, labels, trial, others = task(np.random.default_rng(seed))
    learners = [LearningNetwork(model, source, labels, trial) for model in MODELS]
    b2.Network(source, others, learners).run(TRIALS * trial, namespace={})
    return [np.mean(learner.predictions[JUDGED] == labels[JUDGED]) for learner in learners]


if __name__ == "__main__":
    arguments, rows = parse_arguments(__doc__), []
    b2.prefs.codegen.target = "numpy"
    for task in (orders, digits):
        by_model = np.transpose([accuracies(task, seed) for seed in SEEDS[: 1 if arguments.quick else None]])
        for model, shares in zip(MODELS, by_model, strict=True):
            each = ", ".join(f"{share:.0%}" for share in shares)
            rows.append([task.__name__, f"`{model!r}`", f"{shares.mean():.0%}", each])
    write_report(
        arguments.out / "script_learning.md",
        "# Learning in a script",
        "An unfitted model in a `LearningNetwork` sees each trial once. The table has its correct answers in "
        "trials 101 to 150. The rates were chosen on other seeds of these two tasks.",
        "\n".join(f"- `{task.__name__}`: {task.__doc__}" for task in (orders, digits)),
        table(["Task", "Model", "Mean", "Each seed"], rows),
    )
