# %% [markdown]
# # 3. One Tempotron learns spike timing
#
# In each of 20 random patterns, every input fires exactly once, so counting spikes tells nothing. One neuron
# must fire for half of the patterns and stay silent for the rest.
#
# It learns only from mistakes. After one, it finds the moment at which its potential peaked, and changes
# each weight by as much as that input's kernel contributed then: up after a miss, down after a false
# alarm (Equations 4 and 5). This is Gütig and Sompolinsky's rule, the Caputron's special case α = 1.

# %%
from brian2 import *

from brian_caputron import SpikePatterns
from brian_caputron.brian import CaputronTrainer, PatternGroup, TempotronGroup, TempotronSynapses
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
start_scope()
seed(0)

n_patterns, n_inputs, epochs, trial = 20, 50, 12, 100 * ms
patterns = SpikePatterns.from_array(np.random.default_rng(4).uniform(0, 80, (n_patterns, n_inputs)) * ms)
should_fire = np.arange(n_patterns) % 2

source = PatternGroup(patterns, dt=1 * ms)  # one pattern in each trial, round and round
neuron = TempotronGroup(1, tau_m=10 * ms, tau_s=2.5 * ms, dt=1 * ms)
synapses = TempotronSynapses(source, neuron)
synapses.connect()
synapses.w = "0.29*rand()"
trainer = CaputronTrainer(synapses, np.tile(should_fire, epochs), trial, alpha=1, learning_rate=0.2)
potential = StateMonitor(neuron, "v", record=0, when="end")

trainer.learning = False  # the first epoch only shows where we start
run(n_patterns * trial)
trainer.learning = True
run((epochs - 1) * n_patterns * trial)

mistakes = (trainer.predictions.reshape(epochs, n_patterns) != should_fire).sum(axis=1)
print(f"Mistakes in each epoch: {mistakes}")

# %% [markdown]
# At first the two kinds of peak are mixed, so no threshold could part them. Learning stops as soon as every
# peak is on its side of the threshold, however narrowly.

# %%
traces = potential.v[0].reshape(epochs, n_patterns, -1)
figure, axs = plt.subplots(1, 4, figsize=(13, 3.8), layout="constrained")
for n in (0, 1):
    indices, times = patterns[n]
    axs[0].plot(times, indices, "|", color=COLOURS[should_fire[n]], markeredgewidth=2)
axs[0].set(title="One pattern of each kind", xlabel="Time (ms)", ylabel="Input")
for ax, epoch, title in [(axs[1], 0, "Before"), (axs[2], -1, "After")]:
    for label, name, marker in [(0, "should stay silent", "v"), (1, "should fire", "^")]:
        own, colour = traces[epoch, should_fire == label], COLOURS[label]
        ax.plot(own.T, color=colour, linewidth=0.7, alpha=0.35)
        ax.plot(
            own.argmax(axis=1), own.max(axis=1), marker, color=colour, label=f"peak of a pattern that {name}"
        )
    ax.axhline(1, color="black", linestyle=":")
    ax.text(0, 1.02, "threshold")
    ax.set(title=f"{title}: {mistakes[epoch]} on the wrong side", xlabel="Time (ms)")
    ax.set(ylabel="Potential (thresholds)", ylim=(traces.min() - 0.05, traces[[0, -1]].max() + 0.1))
axs[3].plot(mistakes, "k.-")
axs[3].set(title="Learning", xlabel="Epoch", ylabel=f"Mistakes (of {n_patterns} patterns)")
axs[3].locator_params(integer=True)
figure.legend(*axs[1].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
show_or_save(figure, "03_tempotron.png")

# %% [markdown]
# **Try this.** Double `n_patterns`, and again. How many patterns for each synapse can the neuron still
# learn in these epochs? Then give the trainer `margin=0.2`, and watch a gap open around the threshold.
