# %% [markdown]
# # 2. Receptive fields turn a number into spike times
#
# A Tempotron reads spikes, and a table holds numbers. So each feature gets a row of input neurons, each
# tuned to one value (section 3.1.2 of the paper). The nearer the number is to a neuron's favourite, the
# stronger its *drive*. The neuron adds that drive up, step by step, and fires once, when the sum reaches 1.

# %%
from brian2 import *

from brian_caputron import GaussianFields
from brian_caputron.brian import EncoderGroup
from brian_caputron.plots import COLOURS, plot_fields, show_or_save

prefs.codegen.target = "numpy"
start_scope()

n_fields = 8
lengths = np.array([[1.4], [4.3], [4.7]])  # three petals, in cm
encoder = GaussianFields(n_fields, gain=0.3, limits=(0, 7)).fit(lengths)

# One copy of the layer for each petal, on the paper's grid of 50 steps
inputs = EncoderGroup(encoder, lengths, copies=len(lengths), dt=15 / 49 * ms)
spikes = SpikeMonitor(inputs)
run(50 * inputs.dt)

petal, field = np.divmod(spikes.i[:], n_fields)
favourite = encoder.centres_[0, field]
for n, (length,) in enumerate(lengths):
    fired = zip(favourite[petal == n], spikes.t[petal == n] / ms, strict=True)
    print(f"{length} cm fires", ", ".join(f"the {cm:g} cm neuron at {time:.1f} ms" for cm, time in fired))

# %% [markdown]
# Distant values fire different neurons. Close values fire nearly the same ones, at different times.

# %%
figure = plt.figure(figsize=(9, 6), layout="constrained")
axs = figure.subplot_mosaic([["fields"] * len(lengths), list(range(len(lengths)))])
top = plot_fields(encoder, [[0], [7]], ax=axs["fields"])
top.set(
    xlabel="Petal length (cm)", title="Each curve is one neuron: the nearer its favourite, the more drive"
)
plt.setp(top.lines, color="grey", linewidth=1)
for n, (length,) in enumerate(lengths):
    ax, colour, own = axs[n], COLOURS[n % 7], petal == n
    style = {"color": colour, "marker": "os^"[n % 3], "linestyle": ""}
    top.axvline(length, color=colour)
    top.plot([length] * n_fields, inputs.drive[:].reshape(-1, n_fields)[n], label=f"{length} cm", **style)
    ax.hlines(encoder.centres_[0], 0, 15, color="lightgrey", linewidth=0.8, zorder=0)
    ax.plot(spikes.t[own] / ms, favourite[own], **style)
    for time, cm in zip(spikes.t[own] / ms, favourite[own], strict=True):
        ax.annotate(f"{time:.1f} ms", (time, cm), (6, 2), textcoords="offset points", fontsize="small")
    ax.set(title=f"The spikes of {length} cm", xlabel="Time (ms)", xlim=(0, 15), yticks=encoder.centres_[0])
    ax.spines[["top", "right"]].set_visible(False)
axs[0].set_ylabel("Neuron, by its favourite (cm)")
top.legend(title="Petal", frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
show_or_save(figure, "02_receptive_fields.png")

# %% [markdown]
# **Try this.** Move the third petal towards the second until both give exactly the same spikes. That is the
# resolution of the code. It varies along the scale, so try several places. Which sharpens it more on the
# whole: twice the `n_fields`, or half the `gain`?
