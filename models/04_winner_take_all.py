# %% [markdown]
# # 4. Winner-take-all makes the first spike the answer
#
# With one neuron for each class, several may fire. Under winner-take-all the first spike ends the trial
# (section 3.1.1 of the paper): nobody else fires, and later potentials no longer count as peaks. The answer
# comes early, and it can differ from the one that waiting would give.
#
# Two equal layers hear the same spikes. Neuron 0 likes the early inputs, 1 the middle and 2 the late ones.

# %%
from brian2 import *

from brian_caputron.brian import TempotronGroup, TempotronSynapses, WinnerTakeAll
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
start_scope()

source = SpikeGeneratorGroup(6, indices=range(6), times=[2, 4, 9, 11, 16, 18] * ms)
weights = np.array(
    [
        [1.5, 1.5, 0.0, 0.0, 0.0, 0.0],
        [0.5, 0.5, 1.4, 1.4, 0.0, 0.0],
        [0.2, 0.2, 0.3, 0.3, 2.0, 2.0],
    ]
)

network, recordings = Network(source), {}
for compete in (False, True):
    outputs = TempotronGroup(3, tau_m=15 * ms, tau_s=5 * ms)
    synapses = TempotronSynapses(source, outputs)
    synapses.connect()
    synapses.w = weights[synapses.j[:], synapses.i[:]]
    potentials = StateMonitor(outputs, "v", record=True, when="end")
    network.add(outputs, synapses, potentials)
    if compete:
        network.add(WinnerTakeAll(outputs))  # synapses from every output to every output
    recordings[compete] = outputs, potentials
network.run(40 * ms)

# %% [markdown]
# The peaks matter, since the learning rule works at the peak. Under winner-take-all a loser learns from the
# inputs that came before the winner's spike, and only from those.

# %%
figure, axs = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True, layout="constrained")
for ax, (compete, (outputs, potentials)) in zip(axs, recordings.items(), strict=True):
    title, times = "With winner-take-all" if compete else "Without", potentials.t / ms
    fired = np.flatnonzero(outputs.spike_step[:] >= 0)
    print(f"{title}: neurons {fired} fire, and the peaks are {outputs.peak[:].round(2)}")
    end = outputs.spike_step[fired[0]] + 1 if compete and len(fired) else len(times)
    for n, trace in enumerate(potentials.v):
        ax.plot(times, trace, color=COLOURS[n], alpha=0.2)
        ax.plot(times[:end], trace[:end], color=COLOURS[n], label=f"neuron {n}")
    ax.plot(
        times[outputs.spike_step[:][fired]], [1] * len(fired), "ko", fillstyle="none", ms=11, label="spike"
    )
    ax.plot(times[outputs.peak_step[:]], outputs.peak[:], "k^", label="peak")
    ax.axhline(1, color="black", linestyle=":")
    ax.text(0, 1.02, "threshold")
    if end < len(times):
        ax.axvline(times[end - 1], color="grey", linewidth=0.8)
        ax.text(times[end], 1.87, " the trial ends: pale lines no longer count", color="grey")
    ax.set(title=f"{title}: {len(fired)} of 3 fire", xlabel="Time (ms)", ylim=(-0.1, 2))
axs[0].set_ylabel("Potential (thresholds)")
axs[0].legend(frameon=False, loc="upper left")
show_or_save(figure, "04_winner_take_all.png")

# %% [markdown]
# **Try this.** Make neuron 2 win by changing only the spike times. Then give two neurons the same weights:
# who wins when both reach the threshold in the same step?
