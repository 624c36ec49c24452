# %% [markdown]
# # 5. What α does to an update
#
# The Caputron replaces the gradient by a Caputo derivative of order α. The result (Equation 16) is the
# ordinary update times a factor that depends on how far the weight w lies above the neuron's lowest one, c:
#
# $$L_\alpha = \frac{(w - c)^{1 - \alpha}}{\Gamma(1 - \alpha)\,(1 - \alpha)}$$
#
# To see it alone, let all inputs fire together, so that gradient descent would move all weights equally.
# The neuron fires when it should not, and we measure its one update.

# %%
import math

from brian2 import *

from brian_caputron.brian import CaputronTrainer, TempotronGroup, TempotronSynapses
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
start_scope()

alphas = [0.3, 0.6, 0.8, 0.947]  # the last is the paper's choice for Iris
weights = np.linspace(0, 2, 17)


def update(alpha, gamma="equation"):
    """The change of each weight after one false alarm."""
    source = SpikeGeneratorGroup(len(weights), range(len(weights)), np.zeros(len(weights)) * ms)
    neuron = TempotronGroup(1)
    synapses = TempotronSynapses(source, neuron)
    synapses.connect()
    synapses.w = weights
    trainer = CaputronTrainer(synapses, labels=[0], trial=15 * ms, alpha=alpha, gamma=gamma)
    Network(source, neuron, synapses, trainer).run(15 * ms)
    return synapses.w[:] - weights


descent = update(alpha=1)
factors = {gamma: [update(alpha, gamma) / descent for alpha in alphas] for gamma in ("equation", "authors")}
print(f"At α = {alphas[-1]}, the authors' step is {factors['authors'][-1][-1]:.1f} times gradient descent's")

# %% [markdown]
# The lowest weight never moves, and high ones move most; the lower α, the more so. The authors' program
# divides by Γ(α) where the paper prints Γ(1 − α). That keeps the shape and changes the size, exactly as
# another learning rate would. Lines are the formula, and dots are the updates measured in Brian2.

# %%
height = np.linspace(0, weights.max() - weights.min(), 1000)
figure, axs = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
for ax, gamma in zip(axs, factors, strict=True):
    ax.axhline(1, color="black", linestyle=":", label="gradient descent")
    for alpha, measured, colour in zip(alphas, factors[gamma], COLOURS, strict=False):
        divisor = math.gamma(1 - alpha if gamma == "equation" else alpha) * (1 - alpha)
        ax.plot(height, height ** (1 - alpha) / divisor, color=colour, label=f"α = {alpha}")
        ax.plot(weights - weights.min(), measured, ".", color=colour)
    ax.plot([], [], "k.", label="measured in Brian2")
    ax.set(
        xlabel="Height above the lowest weight, w − c (thresholds)", ylabel="Update (× gradient descent's)"
    )
axs[0].set_title("As printed, with Γ(1 − α): high weights move most")
axs[1].set_title("The authors' program, with Γ(α): another size")
axs[0].legend(frameon=False)
show_or_save(figure, "05_alpha.png")

# %% [markdown]
# **Try this.** Add 0.99 to `alphas`. Which panel approaches gradient descent, as a derivative of order
# near 1 should? Then make all `weights` equal, and explain why this neuron can never learn with α < 1.
