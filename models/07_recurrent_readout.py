# %% [markdown]
# # 7. A Caputron reads out your own network
#
# Any spiking group can be the input. Here it is a recurrent network of ordinary integrate-and-fire neurons,
# which hears two noisy tones, low then high or high then low. Two Tempotrons must tell the order.
#
# They never hear the tones. Each listens to a random half of the network, and obeys Dale's law: a synapse
# from an excitatory neuron stays positive, and one from an inhibitory neuron stays negative.

# %%
from brian2 import *

from brian_caputron.brian import CaputronTrainer, TempotronGroup, TempotronSynapses
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
start_scope()
seed(0)

n_train, n_test, tone, clock = 250, 50, 20 * ms, Clock(1 * ms)
trial = 3 * tone  # two tones and a pause
labels = np.random.default_rng(0).integers(2, size=n_train + n_test)
melodies = np.array([[[1, 0], [0, 1], [0, 0]], [[0, 1], [1, 0], [0, 0]]])  # (order, time, pitch)
sound = TimedArray(melodies[labels].reshape(-1, 2) * 150 * Hz, dt=tone)

# Your network: plain Brian2, with 160 excitatory and 40 inhibitory neurons
ear = PoissonGroup(40, rates="sound(t, i // 20)", clock=clock)
cortex = NeuronGroup(
    200, "dv/dt = -v/(20*ms) : 1", threshold="v > 1", reset="v = 0", method="exact", clock=clock
)
afferent = Synapses(ear, cortex, on_pre="v += 0.25", clock=clock)
afferent.connect(p=0.1)
recurrent = Synapses(cortex, cortex, "w : 1", on_pre="v += w", clock=clock)
recurrent.connect(p=0.1)
recurrent.w = "0.1*int(i < 160) - 0.5*int(i >= 160)"
recurrent.delay = "1*ms + 7*ms*rand()"


def calm_down():
    cortex.v = 0


# The read-out
outputs = TempotronGroup(2, tau_m=10 * ms, tau_s=2.5 * ms, clock=clock)
readout = TempotronSynapses(cortex, outputs)
readout.connect(p=0.5)
excitatory = readout.i[:] < 160
readout.w = np.where(excitatory, 0.1, -0.1) * np.random.default_rng(1).random(len(readout))
dale = np.where(excitatory, 0, -np.inf), np.where(excitatory, np.inf, 0)
trainer = CaputronTrainer(
    readout, labels[:n_train], trial, alpha=0.8, margin=0.2, bounds=dale, between_trials=calm_down
)

spikes = SpikeMonitor(cortex)
potentials = StateMonitor(outputs, "v", record=True, when="end")
run(n_train * trial)
trainer.learning = False
run(n_test * trial)

correct = trainer.predictions == labels
print(f"Correct in {n_test} new trials, with the weights frozen: {correct[n_train:].mean():.0%}")

# %% [markdown]
# No two trials are alike, so the read-out cannot learn them by heart. Here are six new ones in a row, three
# of each order. The answer is the Tempotron that peaks higher.

# %%
first = next(n for n in range(n_train, len(labels)) if labels[n : n + 6].sum() == 3)
edges, names = np.arange(first, first + 7) * trial / ms, np.array(["low, high", "high, low"])
figure, axs = plt.subplot_mosaic("RL;VL", figsize=(11, 5), width_ratios=(5, 2), layout="constrained")
axs["R"].plot(spikes.t / ms, spikes.i, "k.", markersize=1.5)
axs["R"].set_xticks(
    edges[:-1] + trial / ms / 2, [f"heard {name}" for name in names[labels[first:][:6]]], size=9
)
axs["R"].set(title="The network's spikes in six new trials", ylabel="Neuron", xlim=edges[[0, -1]])
shown = (potentials.t / ms >= edges[0]) & (potentials.t / ms < edges[-1])
for n, dashes in enumerate(["-", "--"]):
    v, label = potentials.v[n][shown], f"Tempotron for {names[n]}"
    axs["V"].plot(potentials.t[shown] / ms, v, dashes, color=COLOURS[n], label=label)
axs["V"].axhline(1, color="black", linestyle=":", label="threshold")
top = potentials.v[:, shown].max() + 0.2
for n, edge in enumerate(edges[:-1], first):
    answer, verdict = trainer.predictions[n], "✓" if correct[n] else "✗ wrong"
    axs["V"].text(
        edge + trial / ms / 2, top, f"{names[answer]} {verdict}", ha="center", size=9, color=COLOURS[answer]
    )
    for ax in (axs["R"], axs["V"]):
        ax.axvline(edge, color="grey", linewidth=0.5)
axs["V"].set(xlabel="Time (ms)", ylabel="Potential (thresholds)", xlim=edges[[0, -1]], ylim=(None, top + 0.4))
axs["V"].set_title("The read-out: the higher peak is the answer")
figure.legend(*axs["V"].get_legend_handles_labels(), loc="outside lower left", ncols=3, frameon=False)

axs["L"].plot(np.arange(25, len(labels) + 1), 100 * np.convolve(correct, np.ones(25) / 25, "valid"), "k")
axs["L"].axhline(50, color="grey", linestyle="--", label="chance")
axs["L"].axvspan(n_train, len(labels), color="grey", alpha=0.2, label="weights frozen")
axs["L"].set(title="Learning", xlabel="Trial", ylabel="Correct in the last 25 trials (%)", ylim=(0, 103))
axs["L"].legend(loc="lower left", frameon=False)
show_or_save(figure, "07_recurrent_readout.png")

# %% [markdown]
# **Try this.** Set `recurrent.w = 0`. Does the read-out need the recurrence, or do the neurons' own time
# constants remember enough? Then thin the read-out with `p=0.1`, or put in a network of your own.
