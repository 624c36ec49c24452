"""The pictures of docs/figures.md, from spoken digits, a recording and MNIST.

    python experiments/figures.py --out docs/images

Takes about a minute, and needs the files that spike_sets.py names.
"""

import spike_sets
from common import parse_arguments
from matplotlib.figure import Figure

from brian_caputron import CaputronNetwork, Conv, Dense
from brian_caputron.io import load_dataset
from brian_caputron.plots import plot_weights
from brian_caputron.plots.summary import summary_figure


def main():
    arguments = parse_arguments(__doc__)
    settings = {"epochs": 1 if arguments.quick else 8, "random_state": 0}

    X, y, ((training, test), *_) = spike_sets.patterns("spoken_digits")
    model = CaputronNetwork([Dense(128, delays=4), Dense(64)], **settings)
    model.fit(X[training], y[training], validation=(X[test], y[test]))
    summary = summary_figure(model, X[test], y[test], model.predict(X[test]), "Held-out rows")
    summary.savefig(arguments.out / "network.png", dpi=85)

    figure = Figure(figsize=(12.5, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    X, y, _ = spike_sets.patterns("it_cortex")
    line = CaputronNetwork([], **settings).fit(X, y)
    plot_weights(line, ax=left).set_title("A delay line on 132 units of inferior temporal cortex")
    mnist, images = load_dataset("mnist"), 500 if arguments.quick else 20_000
    model = CaputronNetwork([Conv(16, 7, stride=3)], input_shape=(1, 28, 28), **settings)
    plot_weights(model.fit(mnist.X[:images], mnist.y[:images]), ax=right).set_title("A convolution on MNIST")
    figure.savefig(arguments.out / "weights.png", dpi=85)


if __name__ == "__main__":
    main()
