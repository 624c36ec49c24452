# %% [markdown]
# # 9. One peak sees one moment; delays see the whole trial
#
# We record 12 noisy neurons while two stimuli are shown, and ask of each trial: which one was it? Each
# stimulus makes each neuron fire a little more at some moments and a little less at others. So the spike
# counts are alike, and any one moment holds only a little evidence.
#
# A Tempotron answers with its highest peak, which sums the spikes of a few τm. A *delay line* gives each
# neuron many synapses of different delays, so that all moments of the trial arrive together, at its end.

# %%
from brian2 import *
from matplotlib.colors import CenteredNorm
from sklearn.linear_model import LogisticRegression

from brian_caputron import CaputronClassifier, CaputronNetwork, SpikePatterns
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
start_scope()
seed(0)

n_neurons, n_trials, moment, depth = 12, 500, 50 * ms, 0.25
rng, ups_and_downs = np.random.default_rng(0), [1, 1, 1, 1, -1, -1, -1, -1]
response = rng.permuted(np.tile(ups_and_downs, (n_neurons, 1)), axis=1).T  # (moments, neurons)
hertz = 20 * (1 + depth * np.array([-response, response]))  # for each stimulus
stimuli, trial = rng.integers(2, size=n_trials), len(response) * moment

drive = TimedArray(hertz[stimuli].reshape(-1, n_neurons) * Hz, dt=moment)
neurons = PoissonGroup(n_neurons, "drive(t, i)", dt=10 * ms)
recording = SpikeMonitor(neurons)
run(n_trials * trial)

# As with your own data: a spike train for each neuron, and the time at which each stimulus came on
onsets = np.arange(n_trials) * trial
trials = SpikePatterns.from_recording(recording.spike_trains(), onsets, window=(0 * ms, trial))
train, test = slice(0, 300), slice(300, None)

one_peak = CaputronClassifier(random_state=0).fit(trials[train], stimuli[train])
delay_line = CaputronNetwork(hidden=[], random_state=0).fit(trials[train], stimuli[train])
counting = LogisticRegression(max_iter=1000).fit(trials[train].counts(), stimuli[train])
accuracy = {
    "spike counts": counting.score(trials[test].counts(), stimuli[test]),
    "one peak": one_peak.score(trials[test], stimuli[test]),
    "delay line": delay_line.score(trials[test], stimuli[test]),
}
print("Correct in new trials:", ", ".join(f"{name} {share:.0%}" for name, share in accuracy.items()))

# %% [markdown]
# A synapse with a long delay listens to the start of the trial, and one with a short delay to its end. Drawn
# by the moment that each listens to, the learned weights are a picture of how the two responses differ.

# %%
figure, axs = plt.subplots(1, 4, figsize=(13, 3.7), width_ratios=(3, 3, 3, 2.4), layout="constrained")
indices, times = trials[n_trials - 1]
axs[0].plot(times, indices, "k|")
axs[0].set_title("One trial: which stimulus?")

moments = (np.arange(len(response)) + 0.5) * moment / ms
image = axs[1].pcolormesh(
    moments, range(n_neurons), (hertz[1] - hertz[0]).T, cmap="RdBu_r", vmin=-20, vmax=20
)
figure.colorbar(image, label="Rate for stimulus 1 − for 0 (Hz)")
axs[1].set_title("The evidence is spread out")

layer, grid = delay_line.network_.layers[0], delay_line.grid_
weights = layer.weights[1] - layer.weights[0]
heard = grid.times[-1] - layer.delays * grid.dt - layer.kernel.peak_time
image = axs[2].pcolormesh(heard, range(n_neurons), weights, cmap="RdBu_r", norm=CenteredNorm())
figure.colorbar(image, label="Weight for stimulus 1 − for 0")
axs[2].set_title("The delay line weighs all of it")
for ax in axs[:3]:
    ax.set(
        xlabel="Time in the trial (ms)", ylabel="Neuron", xlim=(0, trial / ms), ylim=(-0.5, n_neurons - 0.5)
    )

names = [name.replace(" ", "\n") for name in accuracy]
bars = axs[3].bar(names, [100 * share for share in accuracy.values()], color=["grey", COLOURS[4], COLOURS[2]])
axs[3].bar_label(bars, fmt="%.0f%%", padding=2)
axs[3].axhline(50, color="black", linestyle=":", label="chance")
axs[3].set(title="New trials", ylabel="Correct (%)", ylim=(0, 108))
axs[3].legend(frameon=False, loc="upper left")
show_or_save(figure, "09_delays.png")

# %% [markdown]
# **Try this.** Raise `depth` to 0.8, so that single moments say more. How much of the gap is left? Then go
# back, and make all `ups_and_downs` 1: the rates now differ all through the trial. Is timing worth anything?
