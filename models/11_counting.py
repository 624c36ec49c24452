# %% [markdown]
# # 11. Told only how often, a neuron finds out when
#
# A short pattern of spikes recurs in a long recording, among others that do not matter. Nobody marks where.
# Each recording has one label: how many times the pattern is in it.
#
# Our neuron is reset after a spike, so it can fire again. It starts out favouring the inputs that fire more
# where the label is high. Then, if it fires too seldom, its highest peak under the threshold is raised; if
# too often, its weakest spike is lowered. The simplest way to get every count right is to fire at the
# pattern itself (Gütig, 2016).

# %%
from brian2 import *

from brian_caputron import CaputronCounter, SpikePatterns
from brian_caputron.plots import COLOURS, plot_confusion, show_or_save

prefs.codegen.target = "numpy"
start_scope()
rng = np.random.default_rng(0)

n_inputs, rate, length, slots, n_train = 100, 10 * Hz, 50, 24, 200  # a recording has 24 slots of 50 ms


def noise():
    return rng.random((n_inputs, length)) < rate * ms


motifs = [noise() for _ in range(4)]  # frozen noise, at the background's rate. Number 0 is the one to count.
contents = rng.integers(12, size=(n_train + 100, slots))  # from 4 up, a slot is fresh noise
rasters = [np.hstack([motifs[k] if k < len(motifs) else noise() for k in row]) for row in contents]
patterns = SpikePatterns.from_counts(np.array(rasters), dt=1 * ms)
counts = (contents == 0).sum(axis=1)

counter = CaputronCounter(random_state=0).fit(patterns[:n_train], counts[:n_train])
exact = counter.score(patterns[n_train:], counts[n_train:])
print(f"Exact counts in 100 new recordings: {exact:.0%}")

# %% [markdown]
# That ran on the fast simulator. Now Brian2 runs the trained neuron on a new recording. The shading shows
# where the pattern is, which the neuron was never told.

# %%
shown = next(n for n in range(n_train, len(counts)) if (contents[n] == 0).sum() == 4)
layers = counter.to_brian(patterns[shown : shown + 1])
potential = StateMonitor(layers.outputs, "v", record=0, when="thresholds")
spikes = SpikeMonitor(layers.outputs)
Network(layers, potential, spikes).run(layers.trial)

figure, axs = plt.subplot_mosaic("RL;VL", figsize=(11, 4.6), width_ratios=(3, 1), layout="constrained")
indices, times = patterns[shown]
axs["R"].plot(times, indices, "k.", markersize=1.5)
axs["R"].set(title="A new recording, which holds the pattern 4 times", ylabel="Input")
axs["V"].plot(potential.t / ms, potential.v[0], color=COLOURS[0])
axs["V"].plot(spikes.t / ms, [1.3] * spikes.num_spikes, "v", color=COLOURS[0], label="the neuron fires")
axs["V"].axhline(1, color="black", linestyle=":", label="threshold")
axs["V"].set(
    title=f"The neuron counts {spikes.num_spikes}", xlabel="Time (ms)", ylabel="Potential (thresholds)"
)
for ax in (axs["R"], axs["V"]):
    for name, colour, slots_of in [
        ("the pattern", COLOURS[4], contents[shown] == 0),
        ("other recurring patterns", "lightgrey", (contents[shown] > 0) & (contents[shown] < len(motifs))),
    ]:
        spans = [(length * slot + 1, length - 2) for slot in np.flatnonzero(slots_of)]
        ax.broken_barh(
            spans, (0, 1), transform=ax.get_xaxis_transform(), color=colour, alpha=0.5, lw=0, label=name
        )
    ax.set_xlim(0, layers.trial / ms)
figure.legend(*axs["V"].get_legend_handles_labels(), loc="outside lower left", ncols=4, frameon=False)

plot_confusion(counts[n_train:], counter.predict(patterns[n_train:]), axs["L"])
axs["L"].set(title="100 new recordings", xlabel="The neuron's spikes", ylabel="True count")
show_or_save(figure, "11_counting.png")

# %% [markdown]
# **Try this.** How few recordings, `n_train`, are enough? Then label each recording with twice its count.
# Where do the additional spikes go?
