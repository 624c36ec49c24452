# %% [markdown]
# # 7. A Caputron reads out your own network
#
# Any spiking group can be the input. Here it is a recurrent network of ordinary integrate-and-fire neurons,
# with a task that needs memory. It hears a low or a high tone, and then only noise. After a pause of four
# times its longest time constant, two Tempotrons begin to listen, and must tell which tone it was.
#
# Each listens to a random half of the network, and obeys Dale's law: a synapse from an excitatory neuron
# stays positive, and one from an inhibitory neuron stays negative.

# %%
from brian2 import *

from brian_caputron.brian import CaputronTrainer, TempotronGroup, TempotronSynapses
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
start_scope()
seed(0)

n_train, n_test, clock = 60, 40, Clock(1 * ms)
tone, pause, listening = 40 * ms, 120 * ms, 40 * ms
trial = tone + pause + listening
labels = np.random.default_rng(0).integers(2, size=n_train + n_test)
pitch = TimedArray(labels, dt=trial)

# Your network: plain Brian2. Each tone excites 80 neurons, which excite each other. 40 more inhibit them all.
ear = PoissonGroup(40, "20*Hz + 150*Hz * int(i // 20 == pitch(t) and t % trial < tone)", clock=clock)
equations = """
dv/dt = (0.6 + current - v) / (20*ms) : 1 (unless refractory)
dcurrent/dt = -current / (30*ms) : 1
"""
cortex = NeuronGroup(
    200, equations, threshold="v > 1", reset="v = 0", refractory=5 * ms, method="exact", clock=clock
)
afferent = Synapses(ear, cortex, on_pre="v += 0.15", clock=clock)
afferent.connect("i // 20 == j // 80", p=0.2)
recurrent = Synapses(cortex, cortex, "w : 1", on_pre="current += w", clock=clock)
recurrent.connect("i // 80 == j // 80 or i >= 160 or j >= 160", p=0.2)
recurrent.w = "0.08*int(i < 160) - 0.15*int(i >= 160)"


def calm_down():
    cortex.v = cortex.current = 0


# The read-out
outputs = TempotronGroup(2, tau_m=10 * ms, tau_s=2.5 * ms, clock=clock)
readout = TempotronSynapses(cortex, outputs)
readout.connect(p=0.5)
excitatory = readout.i[:] < 160
readout.w = np.where(excitatory, 0.1, -0.1) * np.random.default_rng(1).random(len(readout))
dale = np.where(excitatory, 0, -np.inf), np.where(excitatory, np.inf, 0)
onsets = np.arange(len(labels)) * trial + tone + pause
trainer = CaputronTrainer(
    readout, labels, listening, onsets=onsets, margin=0.2, bounds=dale, between_trials=calm_down
)

spikes = SpikeMonitor(cortex)
potentials = StateMonitor(outputs, "v", record=True, when="end")
run(n_train * trial)
trainer.learning = False
run(n_test * trial)

correct = trainer.predictions == labels
print(f"Correct in {n_test} new trials, with the weights frozen: {correct[n_train:].mean():.0%}")

# %% [markdown]
# The neurons that the tone excited keep each other firing through the pause: that is the memory. Here are
# four new trials in a row, two of each tone. The answer is the Tempotron that peaks higher.

# %%
first = next(n for n in range(n_train, len(labels)) if labels[n : n + 4].sum() == 2)
figure, axs = plt.subplot_mosaic("RL;VL", figsize=(11, 5), width_ratios=(5, 2), layout="constrained")
names, limits = ["low", "high"], np.array([first, first + 4]) * trial / ms
axs["R"].plot(spikes.t / ms, spikes.i, "k.", markersize=1.5)
axs["R"].set(title="The network's spikes in four new trials", ylabel="Neuron", xlim=limits, ylim=(0, 225))
for n in range(first, first + 4):
    start, onset, answer = n * trial / ms, onsets[n] / ms, trainer.predictions[n]
    axs["R"].axvspan(start, start + tone / ms, color=COLOURS[labels[n]], alpha=0.25, linewidth=0)
    axs["R"].text(start + 2, 207, f"{names[labels[n]]} tone", size=9)
    for ax in (axs["R"], axs["V"]):
        band = ax.axvspan(onset, onset + listening / ms, color="grey", alpha=0.2, linewidth=0)
    heard = slice(round(onsets[n] / clock.dt), round((n + 1) * trial / clock.dt))
    lines = [axs["V"].plot(potentials.t[heard] / ms, potentials.v[k, heard], COLOURS[k])[0] for k in (0, 1)]
    axs["V"].text(onset - 4, 1.1, f"{names[answer]} {'✓' if correct[n] else '✗'}", ha="right", size=9)
threshold = axs["V"].axhline(1, color="black", linestyle=":")
axs["V"].set(title="The read-out's answers", xlabel="Time (ms)", ylabel="Potential (thresholds)", xlim=limits)
keys = ["Tempotron for low", "Tempotron for high", "threshold", "they listen"]
figure.legend([*lines, threshold, band], keys, loc="outside lower left", ncols=4, frameon=False)

peaks = potentials.v.reshape(2, len(labels), -1)[:, :, -round(listening / clock.dt) :].max(axis=2)
axs["L"].plot(np.where(labels, 1, -1) * (peaks[1] - peaks[0]), "k.")
axs["L"].axhline(0, color="grey", linestyle="--", label="wrong below this line")
axs["L"].axvspan(n_train, len(labels), color=COLOURS[2], alpha=0.15, label="weights frozen")
axs["L"].set(title="Learning", xlabel="Trial", ylabel="Lead of the right Tempotron's peak (thresholds)")
axs["L"].legend(loc="lower right", framealpha=1)
show_or_save(figure, "07_recurrent_readout.png")

# %% [markdown]
# **Try this.** Set `recurrent.w = 0`. Can any `learning_rate` bring the answer back? Then go back, and
# weaken only the excitation, step by step: when does the memory fade? Or put in a network of your own.
