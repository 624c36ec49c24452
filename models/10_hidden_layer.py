# %% [markdown]
# # 10. A hidden layer solves what one layer cannot
#
# Two inputs fire once each, and a third marks the start of the trial. Are the two both early or both late,
# or is one early and one late? This is exclusive-or, in spike times.
#
# A delay line cannot tell, however many synapses it has. Its answer is a sum: one term for the time of each
# spike. But neither time says anything alone. A hidden neuron fires only if its inputs reach the threshold
# *together*, so its spikes stand for a combination of times, and the outputs can add those up.

# %%
from brian2 import *
from matplotlib.colors import ListedColormap

from brian_caputron import CaputronNetwork, Dense, Kernel, SpikePatterns
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
start_scope()

window, squares, n_hidden = 20, 2, 32  # ms; squares along each side of the board


def task(times):
    """The spike patterns for these pairs of times, and their classes."""
    patterns = SpikePatterns.from_array(np.column_stack([times, np.zeros(len(times))]), duration=window)
    return patterns, (times * squares // window).sum(axis=1).astype(int) % 2


train = task(np.random.default_rng(0).uniform(0, window, (1000, 2)))
side = (np.arange(40) + 0.5) * window / 40
test, truth = task(np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2))  # every pair of times

kernel = Kernel.normalized(tau_m=8 * ms, tau_s=2 * ms)
one_layer = CaputronNetwork(hidden=[], random_state=0).fit(*train)
two_layers = CaputronNetwork(hidden=[Dense(n_hidden, delays=4)], kernel=kernel, random_state=0).fit(*train)

# %% [markdown]
# Both were trained on the fast simulator. Now Brian2 runs the network with the hidden layer, on all new
# pairs side by side, and tells us which hidden neurons fired.

# %%
activity = two_layers.set_params(backend="brian2").simulate(test)
answers = {"One layer": one_layer.predict(test), "Hidden layer": activity.scores.argmax(axis=1)}
accuracy = {name: np.mean(answer == truth) for name, answer in answers.items()}
print("Correct:", ", ".join(f"{name.lower()} {share:.0%}" for name, share in accuracy.items()))

hidden = activity.hidden[0].counts()
telling = abs(hidden[truth == 1].mean(axis=0) - hidden[truth == 0].mean(axis=0)).argmax()

figure, axs = plt.subplots(1, 4, figsize=(13, 3.9), layout="constrained")
boards = {"The task": truth} | {f"{name}: {accuracy[name]:.0%} correct": answers[name] for name in answers}
for ax, (title, classes) in zip(axs, boards.items(), strict=False):
    ax.pcolormesh(side, side, classes.reshape(40, 40), cmap=ListedColormap(COLOURS[:2]), vmin=0, vmax=1)
    ax.set_title(title)
image = axs[3].pcolormesh(side, side, hidden[:, telling].reshape(40, 40), cmap="Greys")
figure.colorbar(image, label="Its spikes", ticks=range(hidden[:, telling].max() + 1), shrink=0.8)
axs[3].set_title("One hidden neuron")
for ax in axs:
    ax.set(xlabel="Time of spike A (ms)", ylabel="Time of spike B (ms)", aspect="equal")
keys = [Rectangle((0, 0), 1, 1, color=colour) for colour in COLOURS[:2]]
names = ["class 0: both early or both late", "class 1: one early, one late"]
figure.legend(keys, names, loc="outside lower center", ncols=2, frameon=False)
show_or_save(figure, "10_hidden_layer.png")

# %% [markdown]
# **Try this.** How few hidden neurons are enough? Then fit a `CaputronClassifier`, whose peak is itself more
# than a sum. How far does it get, and how far on a board with `squares = 3`?
