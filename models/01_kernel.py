# %% [markdown]
# # 1. A kernel and a threshold detect coincidence
#
# Each input spike leaves a bump in the potential: the *kernel* K(t) = exp(−t/τm) − exp(−t/τs), Equation 1
# of the paper. Bumps add up (Equation 2), and the neuron fires if their sum reaches the threshold, 1.
#
# Two equal neurons get four spikes each, through equal weights. Only the timing differs.

# %%
from brian2 import *

from brian_caputron import Kernel
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
start_scope()

tau_m, tau_s, weight = 15 * ms, 5 * ms, 0.8
spike_times = np.array([[5, 25, 45, 65], [35, 37, 39, 41]]) * ms  # spread out, and close together

equations = """
dslow/dt = -slow/tau_m : 1
dfast/dt = -fast/tau_s : 1
v = slow - fast : 1
fired : boolean
"""
source = SpikeGeneratorGroup(2, indices=[0, 0, 0, 0, 1, 1, 1, 1], times=spike_times.ravel())
neurons = NeuronGroup(2, equations, threshold="v >= 1 and not fired", reset="fired = True", method="exact")
synapses = Synapses(source, neurons, on_pre="slow += weight; fast += weight")
synapses.connect(j="i")

potentials = StateMonitor(neurons, "v", record=True, when="end")
spikes = SpikeMonitor(neurons, variables="v")
run(100 * ms)
print(f"Peaks: {potentials.v.max(axis=1).round(2)}. Output spikes: {spikes.count[:]}")

# %% [markdown]
# The thin lines are the single bumps of Equation 1, and the thick line is what Brian2 integrated. From
# lesson 3 on, this neuron and its synapses are ready-made: `TempotronGroup` and `TempotronSynapses`.

# %%
kernel, t = Kernel(tau_m, tau_s), potentials.t
titles = ["One spike leaves one bump", "Four, spread out", "Four, close together"]
figure, axs = plt.subplots(1, 3, figsize=(11, 3.6), sharey=True, layout="constrained")
for ax, arrivals, title in zip(axs, [spike_times[0, :1], *spike_times], titles, strict=True):
    ax.plot(arrivals / ms, [-0.07] * len(arrivals), "k^", label="input spike")
    bumps = ax.plot(t / ms, np.transpose([weight * kernel(t - at) for at in arrivals]), "grey", lw=1)
    bumps[0].set_label(f"its bump: {weight} × K")
    ax.axhline(1, color="black", linestyle=":")
    ax.text(100, 1.02, "threshold", ha="right")
    ax.set(title=title, xlabel="Time (ms)")
    ax.spines[["top", "right"]].set_visible(False)
for n, ax in enumerate(axs[1:]):
    own = spikes.i == n
    ax.plot(t / ms, potentials.v[n], color=COLOURS[0], linewidth=2, label="sum of the bumps")
    ax.plot(spikes.t[own] / ms, spikes.v[own], "o", color=COLOURS[1], ms=8, label="the neuron fires")
    ax.set_title(f"{ax.get_title()}: {'it fires' if own.any() else 'it stays silent'}")
axs[0].set_ylabel("Potential (thresholds)")
figure.legend(*axs[2].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
show_or_save(figure, "01_kernel.png")

# %% [markdown]
# **Try this.** Raise `tau_m` until the spread-out spikes fire their neuron too. What has the neuron stopped
# caring about? Then go back to 15 ms and find the range of `weight` that tells the two inputs apart.
