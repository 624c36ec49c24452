# %% [markdown]
# # 7. A network learns to read your own neurons
#
# Any spiking group can be the input. Here it is a recurrent network of ordinary integrate-and-fire neurons,
# with a task that needs memory. It hears a low or a high tone, and then only noise. After a pause of four
# times its longest time constant, a `LearningNetwork` begins to listen, and must tell which tone it was.
#
# It is made of Brian2 neurons too. It only listens to the first ten trials, and then learns as they go by.

# %%
from brian2 import *

from brian_caputron import CaputronNetwork
from brian_caputron.brian import LearningNetwork
from brian_caputron.plots import COLOURS, plot_script, show_or_save

prefs.codegen.target = "numpy"
start_scope()
seed(0)

n_train, n_test, clock = 50, 40, Clock(1 * ms)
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
cortex.run_regularly("v = 0; current = 0", dt=trial)  # it forgets between trials

# The read-out. A trial whose target is None only tests.
targets = [*labels[:n_train], *[None] * n_test]
onsets = np.arange(len(labels)) * trial + tone + pause
learner = LearningNetwork(CaputronNetwork(), cortex, targets, trial=listening, onsets=onsets)

spikes = SpikeMonitor(cortex)
potentials = StateMonitor(learner.outputs, "v", record=True, when="end")
run(len(labels) * trial)

correct = learner.predictions == labels
print(f"Correct in {n_test} new trials, with the weights frozen: {correct[n_train:].mean():.0%}")

# %% [markdown]
# The neurons that the tone excited keep each other firing through the pause: that is the memory. Here are
# four new trials in a row, two of each tone. The answer is the output that ends higher.

# %%
first = next(n for n in range(n_train, len(labels)) if labels[n : n + 4].sum() == 2)
figure, axs = plt.subplot_mosaic("RL;VL", figsize=(11, 5), width_ratios=(5, 2), layout="constrained")
names, limits = ["low", "high"], np.array([first, first + 4]) * trial / ms
axs["R"].plot(spikes.t / ms, spikes.i, "k.", markersize=1.5)
axs["R"].set(title="The network's spikes in four new trials", ylabel="Neuron", xlim=limits, ylim=(0, 225))
for n in range(first, first + 4):
    start, onset, answer = n * trial / ms, onsets[n] / ms, learner.predictions[n]
    axs["R"].axvspan(start, start + tone / ms, color=COLOURS[labels[n]], alpha=0.25, linewidth=0)
    axs["R"].text(start + 2, 207, f"{names[labels[n]]} tone", size=9)
    for ax in (axs["R"], axs["V"]):
        band = ax.axvspan(onset, onset + listening / ms, color="grey", alpha=0.2, linewidth=0)
    heard = slice(round(onsets[n] / clock.dt), round((n + 1) * trial / clock.dt))
    lines = [axs["V"].plot(potentials.t[heard] / ms, potentials.v[k, heard], COLOURS[k])[0] for k in (0, 1)]
    axs["V"].text(onset - 4, 0.5, f"{names[answer]} {'✓' if correct[n] else '✗'}", ha="right", size=9)
axs["V"].set(title="The read-out's answers", xlabel="Time (ms)", ylabel="Potential", xlim=limits)
keys = ["output for low", "output for high", "they listen"]
figure.legend([*lines, band], keys, loc="outside lower left", ncols=3, frameon=False)
plot_script(learner, ax=axs["L"]).set(title="Learning")
show_or_save(figure, "07_recurrent_readout.png")

# %% [markdown]
# **Try this.** Set `recurrent.w = 0`. Can a hidden layer, as in `CaputronNetwork([Dense(32)])`, bring the
# answer back? Then go back, and weaken only the excitation, step by step: when does the memory fade? Or put
# in a network of your own.
