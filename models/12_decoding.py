# %% [markdown]
# # 12. Decoding, and its traps
#
# A decoder that beats chance has found something that goes with the label. It need not be the label.
#
# Here are twenty neurons whose rates wander slowly, as real ones do. They know nothing of the stimulus. We
# show one stimulus for 60 trials and then another, and cross-validate in the usual way.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score

from brian_caputron import CaputronNetwork, Kernel, SpikePatterns, decode
from brian_caputron.errors import InputError
from brian_caputron.plots import COLOURS, show_or_save

rng = np.random.default_rng(0)
n_trials, n_units, block, drift = 120, 20, 60, 0.06
line = CaputronNetwork(hidden=[], kernel=Kernel.normalized(30, 7.5), epochs=15, random_state=0)

labels = np.arange(n_trials) // block % 2
wander = np.exp(rng.normal(0, drift, (n_trials, n_units)).cumsum(axis=0))
drifting = SpikePatterns.from_counts(rng.poisson(0.2 * wander[:, :, None], (n_trials, n_units, 50)), dt=10)

stimuli = rng.permutation(labels)  # the same stimuli, shown in random order
folds = StratifiedKFold(shuffle=True, random_state=0)
in_blocks, at_random = (cross_val_score(line, drifting, y, cv=folds).mean() for y in (labels, stimuli))
print(f"Shown in blocks: {in_blocks:.0%}. Shown in random order: {at_random:.0%}.")
try:
    verdict = decode(drifting, labels, model=line, random_state=0)
except InputError as refusal:
    verdict = refusal
print(verdict)

# %% [markdown]
# The decoder has read the time. `decode` sees that the rates change as much within a block as between
# blocks, and refuses. Only the design of the experiment can mend that.
#
# The second trap is to credit timing. Now the stimulus does raise the rates, evenly, from 0 to 100 ms. The
# trial also holds 900 ms in which nothing happens. They add noise to a count, and a delay line ignores them.

# %%
rates = np.full((n_trials, n_units, 100), 0.2)  # spikes in 10 ms
rates[:, :, 50:60] += 0.18 * (np.arange(n_units) % 2 == stimuli[:, None])[:, :, None]
rate_code = decode(
    SpikePatterns.from_counts(rng.poisson(rates), dt=10, start=-500), stimuli, model=line, random_state=0
)
print(rate_code)

# %% [markdown]
# The delay line beats the count over the whole trial. It does not beat the count in the right window, so it
# has read nothing but rates.

# %%
figure, axs = plt.subplots(1, 3, figsize=(11, 3.4), width_ratios=(3, 2, 3), layout="constrained")
axs[0].set_prop_cycle(color=COLOURS)
axs[0].plot(20 * wander[:, :4], linewidth=1)
spans = [(first - 0.5, block) for first in range(block, n_trials, 2 * block)]
axs[0].broken_barh(spans, (0, 1), transform=axs[0].get_xaxis_transform(), color="grey", alpha=0.2, lw=0)
axs[0].set(title="Rates drift; one stimulus is shaded", xlabel="Trial", ylabel="Rate (Hz)")
drift_bars = {"Shown in\nblocks": in_blocks, "Shown in\nrandom order": at_random}
timing_bars = {
    "Counts,\nwhole trial": rate_code.count_accuracy,
    "Delay line": rate_code.accuracy,
    "Counts,\nbest window": rate_code.window_accuracy,
}
for ax, bars, title in [(axs[1], drift_bars, "Trap 1: no code"), (axs[2], timing_bars, "Trap 2: no timing")]:
    drawn = ax.bar(list(bars), [100 * own for own in bars.values()], color=COLOURS[0])
    ax.bar_label(drawn, fmt="%.0f")
    ax.axhline(50, color="black", linestyle=":", label="chance")
    ax.set(title=title, ylabel="Accuracy (%)", ylim=(0, 108))
axs[1].legend(frameon=False)
show_or_save(figure, "12_decoding.png")

# %% [markdown]
# **Try this.** Set `block` to 10: what does `decode` hold out? Set it back, with `drift` at 0: does it
# still refuse? Then crop the second recording with `.crop(0, 100)` before decoding it.
