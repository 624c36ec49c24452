"""A model's weights, as a matrix or as one image for each neuron."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.plots.style import SIGNED, axes, colour_bar, plain
from brian_caputron.plots.trial import classes_with_neurons

SMALLEST_IMAGE = 8
MOST_NEURONS_PICTURED = 6
MOST_CLASSES_NAMED = 40


def plot_weights(model: Any, shape: tuple[int, int] | None = None, ax: Axes | None = None) -> Axes:
    """The weights of a fitted model: red excites and blue inhibits.

    With ``shape=(height, width)`` each neuron is an image, for at most six neurons of each class. A model
    with one input for each pixel of a square image, as for MNIST, needs no ``shape``. Any other is a matrix.
    """
    return WeightPicture(model, "Weight (thresholds)", shape, ax).ax


class WeightPicture:
    """Axes that show a model's weights, and then any array of their shape that is given to ``show``."""

    def __init__(self, model: Any, label: str, shape: tuple[int, int] | None, ax: Axes | None) -> None:
        self._inputs, self._neurons = model.weights_.shape[1], model.neurons_per_class_
        self._names = [plain(name, 14) for name in classes_with_neurons(model)]
        shape = _square_image(model) if shape is None else _checked_shape(shape, self._inputs)
        self.ax = axes(ax)
        self._cells = self._lay_out_matrix() if shape is None else self._lay_out_images(*shape)
        self._image = self.ax.imshow(self._cells, cmap=SIGNED, interpolation="nearest")
        if shape is None:
            self._image.set_extent((-0.5, self._inputs - 0.5, len(self._names) - 0.5, -0.5))
            self.ax.set_aspect("auto")
        self.show(model.weights_)
        colour_bar(self.ax, self._image, label, ticks=MaxNLocator(4, symmetric=True))

    def show(self, weights: NDArray[np.float64]) -> None:
        picture = np.ma.masked_array(weights.ravel()[self._cells], self._cells < 0)
        limit = float(np.abs(picture).max()) or 1.0
        self._image.set(data=picture, clim=(-limit, limit))

    def _lay_out_matrix(self) -> NDArray[np.intp]:
        """Label the axes, and return for each cell of the picture its position in the flat weights."""
        ax, classes = self.ax, len(self._names)
        if classes <= MOST_CLASSES_NAMED:
            ax.set_yticks(range(classes), self._names)
            ax.hlines(np.arange(1, classes) - 0.5, -0.5, self._inputs - 0.5, color="black", linewidth=0.6)
        ax.set(
            xlabel="Input", ylabel="Class" if self._neurons == 1 else f"Class ({self._neurons} neurons each)"
        )
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        ax.spines[:].set_visible(True)
        return np.arange(classes * self._neurons * self._inputs).reshape(-1, self._inputs)

    def _lay_out_images(self, height: int, width: int) -> NDArray[np.intp]:
        """The same for a mosaic, with a column of neurons under each class's name, and −1 in the gaps."""
        ax, classes, shown = self.ax, len(self._names), min(self._neurons, MOST_NEURONS_PICTURED)
        across = min(classes, math.ceil(math.sqrt(2.5 * classes * shown)))
        gap, heading = max(1, width // 14), math.ceil(0.4 * height)
        tall, wide = heading + shown * (height + gap), width + gap
        cells = np.full((math.ceil(classes / across) * tall, across * wide), -1)
        pixels = np.arange(self._inputs).reshape(height, width)
        for number, name in enumerate(self._names):
            top, left = number // across * tall + heading, number % across * wide
            for neuron in range(shown):
                row, output = top + neuron * (height + gap), number * self._neurons + neuron
                cells[row : row + height, left : left + width] = output * self._inputs + pixels
            if classes <= MOST_CLASSES_NAMED:
                ax.text(left + (width - 1) / 2, top - 0.5, name, ha="center", va="bottom", fontsize="small")
        ax.set(xticks=[], yticks=[], xlabel=f"Images of {height} × {width} pixels, by class")
        if self._neurons > 1:
            ax.set_ylabel(f"{shown} of {self._neurons} neurons")
        ax.spines[:].set_visible(False)
        return cells


def _square_image(model: Any) -> tuple[int, int] | None:
    inputs = model.weights_.shape[1]
    side = math.isqrt(inputs)
    is_image = model.encoder_ is not None and side**2 == inputs == model.n_features_in_
    return (side, side) if is_image and side >= SMALLEST_IMAGE else None


def _checked_shape(shape: Any, inputs: int) -> tuple[int, int]:
    sides = np.asarray(shape)
    if not (sides.shape == (2,) and sides.dtype.kind in "iu" and sides.min() > 0 and sides.prod() == inputs):
        raise InputError(
            f"shape must be (height, width) with a pixel for each of {inputs} inputs, not {shape!r}."
        )
    return int(sides[0]), int(sides[1])
