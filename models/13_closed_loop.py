# %% [markdown]
# # 13. Follow place cells, and close the loop
#
# A rat runs up and down a track of 100 cm, and each of its place cells fires near one spot. There are no
# trials and no classes here: a recurrent network learns to tell where the rat is, at every moment.
#
# First the rat runs freely, and we fit the network on its spikes.

# %%
from brian2 import *

from brian_caputron import CaputronRegressor, Recurrent, SpikeStream
from brian_caputron.brian import TrainedNetwork
from brian_caputron.plots import COLOURS, show_or_save

prefs.codegen.target = "numpy"
seed(0)

training, free, steered, clock = 120 * second, 12 * second, 16 * second, Clock(20 * ms)
highest_rate, reaction = 30 * Hz, 600 * ms
goal = TimedArray([20, 80, 40, 65], dt=steered / 4)
begins = training + free

equations = """
dx/dt = int(t < begins)*(wish - x)/(300*ms) + int(t >= begins)*(goal(t - begins) - decoded)/reaction : 1
wish = 50 + 50*sin(0.8*t/second + 2*sin(0.3*t/second)) : 1
decoded : 1
"""
rat = NeuronGroup(1, equations, method="euler", clock=clock)
fields = "x : 1 (linked)\nrate = 1*Hz + highest_rate*exp(-(x - 100*i/(N - 1))**2/128) : Hz"
cells = NeuronGroup(24, fields, threshold="rand() < rate*dt", clock=clock)
cells.x = linked_var(rat, "x")
spikes, path = SpikeMonitor(cells), StateMonitor(rat, "x", record=True)
network = Network(rat, cells, spikes, path)
network.run(training)

model = CaputronRegressor([Recurrent(32)], epochs=30, random_state=0)
model.fit(SpikeStream(spikes, path.t, start=0), path.x[0])

# %% [markdown]
# Now the fitted network joins the simulation. Its `estimate` is a group like any other, so synapses can
# carry it. After some more free running, it takes over: the rat is pushed by the distance between a goal
# and where its own cells say that it is. Nothing that steers it knows its true position.

# %%
decoder = TrainedNetwork(model, cells)
steering = Synapses(decoder.estimate, rat, "decoded_post = value_pre : 1 (summed)", clock=clock)
steering.connect()
estimates = StateMonitor(decoder.estimate, "value", record=True)
network.add(decoder, steering, estimates)
network.run(free + steered)

error = abs(estimates.value[0] - np.interp(estimates.t_, path.t_, path.x[0])).mean()
ends = np.arange(1, 5) * steered / 4 + begins
missed = abs(np.interp(ends / second, path.t_, path.x[0]) - goal.values).mean()
print(f"The estimate is off by {error:.1f} cm, and the rat stops {missed:.1f} cm from its goals.")

figure, (top, ax) = plt.subplots(2, figsize=(10, 5), sharex=True, height_ratios=(1, 2), layout="constrained")
top.plot(spikes.t_, spikes.i, "k|", markersize=2.5, markeredgewidth=0.6)
top.set(title="Place cells", ylabel="Cell", xlim=(training / second, ends[-1] / second))
ax.axvspan(begins / second, ends[-1] / second, color="grey", alpha=0.12, linewidth=0, label="steered")
ax.hlines(goal.values, (ends - steered / 4) / second, ends / second, COLOURS[2], "dashed", label="goal")
ax.plot(estimates.t_, estimates.value[0], color=COLOURS[1], linewidth=1, label="estimate")
ax.plot(path.t_, path.x[0], "k", label="rat")
ax.set(xlabel="Time (s)", ylabel="Position (cm)")
figure.legend(loc="outside lower center", ncols=4, frameon=False)
show_or_save(figure, "13_closed_loop.png")

# %% [markdown]
# **Try this.** Lower `highest_rate` to 3 Hz: what does the steering make of a poor estimate? Then go back,
# and shorten `reaction` to 50 ms. Why does a quicker controller do worse?
