# %% [markdown]
# # 6. Iris, learned inside one Brian2 run
#
# The pieces of lessons 2 to 5 make the paper's classifier: 15 receptive fields for each of four measurements,
# three Tempotrons, winner-take-all and the Caputron update.
#
# Each call of `run` costs far more than a trial, so we do not call it for each flower. `CaputronTrainer` is a
# hook, a `NetworkOperation`, that acts between trials: it notes the answer, updates the weights, returns
# the neurons to rest and shows the next flower.

# %%
from brian2 import *
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from brian_caputron import GaussianFields
from brian_caputron.brian import (
    CaputronTrainer,
    EncoderGroup,
    TempotronGroup,
    TempotronSynapses,
    WinnerTakeAll,
)
from brian_caputron.plots import COLOURS, plot_confusion, show_or_save

prefs.codegen.target = "numpy"
start_scope()
seed(0)

iris = load_iris()
train, test = train_test_split(np.arange(150), test_size=60, stratify=iris.target, random_state=0)
epochs, rng = 4, np.random.default_rng(0)
shown = np.concatenate([*(rng.permutation(train) for _ in range(epochs)), test])

clock = Clock(15 / 49 * ms)  # the paper's grid: 50 steps, from 0 to 15 ms
trial = 50 * clock.dt

encoder = GaussianFields(15).fit(iris.data[train])
inputs = EncoderGroup(encoder, iris.data[shown], clock=clock)
outputs = TempotronGroup(3, tau_m=15 * ms, tau_s=5 * ms, clock=clock)
synapses = TempotronSynapses(inputs, outputs)
synapses.connect()
synapses.w = "rand()"
start = synapses.weight_matrix()
competition = WinnerTakeAll(outputs)
labels = iris.target[shown[: -len(test)]]
trainer = CaputronTrainer(synapses, labels, trial, alpha=0.947, learning_rate=0.05, gamma="authors")

run(len(labels) * trial)
trainer.learning = False
run(len(test) * trial)

correct = trainer.predictions[: len(labels)] == labels
answers = trainer.predictions[len(labels) :]
accuracy = np.mean(answers == iris.target[test])
print(f"Correct on {len(test)} flowers that it has not seen: {accuracy:.1%}")

# %% [markdown]
# Most is learned from the first few flowers; the mistakes that remain are between two similar species. Each
# neuron has come to weigh its own range of petal sizes. For work rather than study,
# `CaputronClassifier.from_paper("iris")` trains this network on the fast simulator.

# %%
figure, axs = plt.subplot_mosaic(
    "L01H;L23H", figsize=(12, 4.4), layout="constrained", width_ratios=(4, 3, 3, 4)
)
cuts = np.array([0, 5, len(train), len(labels)])
wrong = [100 * np.mean(~part) for part in np.split(correct, cuts[1:-1])]
bars = axs["L"].bar(np.char.mod("%d–", cuts[:-1] + 1) + cuts[1:].astype(str), wrong, color="grey")
axs["L"].bar_label(bars, fmt="%.0f%%")
axs["L"].axhline(100 * 2 / 3, color="black", linestyle="--", label="guessing")
axs["L"].set(
    title="Learning", xlabel="Flowers, in the order shown", ylabel="Wrong answers (%)", ylim=(0, 100)
)
axs["L"].legend(frameon=False)

weights = synapses.weight_matrix()
gains = (weights - start).reshape(3, 4, -1)  # (species, measurement, field)
for feature, name in enumerate(iris.feature_names):
    ax = axs[str(feature)]
    for n, species in enumerate(iris.target_names):
        ax.plot(
            encoder.centres_[feature],
            gains[n, feature],
            "os^"[n] + "-",
            color=COLOURS[n],
            ms=3,
            label=species,
        )
    ax.set(xlabel=name.capitalize(), ylim=(gains.min() - 0.1, gains.max() + 0.1))
    ax.set_ylabel("" if feature % 2 else "Weight gained\n(thresholds)")
figure.legend(
    handles=ax.lines,
    title="What each neuron learned, by its inputs' favourite sizes",
    loc="outside upper center",
    ncols=3,
    frameon=False,
)

plot_confusion(iris.target_names[iris.target[test]], iris.target_names[answers], axs["H"]).set_title(
    "Held out"
)
show_or_save(figure, "06_iris.png")

# %% [markdown]
# **Try this.** Set `alpha=1`, plain gradient descent, and count the wrong answers. Now multiply its
# `learning_rate` by the factor that lesson 5 printed. How much of the difference is left?
