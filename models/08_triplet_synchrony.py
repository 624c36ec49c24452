# %% [markdown]
# # 8. Only the third cumulant sees triplet synchrony
#
# Six neurons form two trios. In one trio, all three fire together. In the other, they fire two at a
# time. The classes swap the trios, so every firing rate and every pairwise correlation is the same in
# both. A read-out of means and covariances has nothing to go on.

# %%
from brian2 import *

from brian_caputron import CumulantPerceptron, SpikePatterns
from brian_caputron.brian import CumulantGroup, CumulantSynapses, PatternGroup
from brian_caputron.cumulants import explain
from brian_caputron.plots import plot_orders, show_or_save

prefs.codegen.target = "numpy"
start_scope()
defaultclock.dt = 1 * ms
duration, rate, shared = 2 * second, 20 * Hz, 8 * Hz
rng = np.random.default_rng(0)


def recording(label):
    """Each assembly fires as one Poisson process; lone spikes bring every neuron up to `rate`."""
    (a, b, c), (d, e, f) = np.roll([[0, 1, 2], [3, 4, 5]], label, axis=0)
    assemblies = [([a, b, c], shared), ([d, e], shared), ([e, f], shared), ([d, f], shared)]
    assemblies += [([n], rate - shared) for n in (a, b, c)] + [([n], rate - 2 * shared) for n in (d, e, f)]
    indices, times = [], []
    for members, frequency in assemblies:
        for time in rng.uniform(0, duration / ms, rng.poisson(frequency * duration)):
            indices += members
            times += [time] * len(members)
    return indices, times


labels = np.arange(300) % 2
patterns = SpikePatterns.from_events([recording(label) for label in labels], n_inputs=6, duration=duration)
train, test = slice(0, 200), slice(200, 300)

explanation = explain(patterns[train], labels[train], random_state=0)
print(explanation)

# %% [markdown]
# The fitted model is a small Brian2 network: synapses mix the spike trains, and each of two units keeps
# running moments of its input. Here 100 copies watch the 100 held-out recordings side by side.

# %%
model = CumulantPerceptron.from_poster(orders=(1, 2, 3), random_state=0).fit(patterns[train], labels[train])

source = PatternGroup(patterns[test], copies=100)
units = CumulantGroup(model, copies=100)
synapses = CumulantSynapses(source, units)
monitor = StateMonitor(units, "Z", record=True, when="end")
run(duration)

print(f"Held-out accuracy in Brian2: {np.mean(units.predictions == labels[test]):.2f}")
print(
    f"Largest difference in Z from NumPy: {np.abs(units.outputs - model.outputs(patterns[test])).max():.0e}"
)

# %%
figure, ax = plt.subplot_mosaic("AOT;BOT", figsize=(12, 3.8), layout="constrained")
for label, panel in enumerate([ax["A"], ax["B"]]):
    indices, times = patterns[label]
    _, event, size = np.unique(times, return_inverse=True, return_counts=True)
    colours = np.array(["#BBBBBB", "#0072B2", "#D55E00"])[size[event] - 1]
    panel.vlines(times, indices - 0.4, indices + 0.4, colors=colours)
    panel.set(xlim=(0, 600), yticks=range(6), ylabel=f"Neuron, class {label}")
ax["A"].set_title("Alone (grey), pairs (blue), triplets (orange)")
ax["B"].set_xlabel("Time (ms)")

plot_orders(explanation, ax["O"]).set_title("Which order carries the class")

decisions = monitor.Z.reshape(100, 2, -1).argmax(axis=1)
ax["T"].plot(monitor.t / ms, (decisions == labels[test, None]).mean(axis=0), color="#0072B2")
ax["T"].axhline(0.5, color="black", linestyle=":", label="chance")
ax["T"].legend(frameon=False, loc="center right")
ax["T"].set(xlabel="Time watched (ms)", ylabel="Held-out accuracy", title="Deciding online, in Brian2")
show_or_save(figure, "08_triplet_synchrony.png")

# %% [markdown]
# **Try this.** Jitter each spike of an assembly by a few milliseconds, in `recording`. How much jitter
# does order 3 survive, and does a slower filter (`tau=20` in `explain` and `from_poster`) win it back?
