"""A layer's weights: as a matrix, by delay, or as images and filters."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.estimators.base import SpikingEstimator
from brian_caputron.estimators.regressor import CaputronRegressor
from brian_caputron.model.network import Layer, Network
from brian_caputron.plots.fitted import input_names, network_of, neuron_ticks, output_names
from brian_caputron.plots.memory import draw_memory, has_memory
from brian_caputron.plots.style import SIGNED, axes, colour_bar, plain, rows_of_text

SMALLEST_IMAGE = 8
MOST_IN_A_COLUMN = 6
MOST_NAMED = 40
MOST_IMAGES = 32  # of hidden neurons, or of filters
MOST_BY_DELAY = 12  # hidden neurons


def plot_weights(
    model: SpikingEstimator, shape: tuple[int, int] | None = None, ax: Axes | None = None, *, layer: int = 0
) -> Axes:
    """The weights of one layer of a fitted model: red excites and blue inhibits.

    ``layer`` is a position in ``network_.layers``; −1 is the output layer. A convolution shows its filters,
    and a layer with several delays a panel of inputs by delays for each neuron.

    With ``shape=(height, width)`` each neuron is an image, for at most six neurons of each class. A layer
    with one input for each pixel of an image, as for MNIST, needs no ``shape``. Any other is a matrix.

    A layer with a loop, or with time constants of its own, shows these above its weights. The axes that are
    returned then hold the panels as their ``child_axes``.
    """
    network = network_of(model, "plot_weights")
    position = _checked_position(layer, network)
    label = "Weight when rested" if network.depression and position == 0 else "Weight (thresholds)"
    if not has_memory(network.layers[position]):
        return WeightPicture(model, label, shape, ax, position).ax
    ax = axes(ax)
    ax.set_axis_off()
    WeightPicture(model, label, shape, ax.inset_axes((0, 0, 1, 0.45)), position)
    draw_memory(network.layers[position], ax, height=0.39)
    return ax


class _Groups(NamedTuple):
    """``cells`` holds positions in the flat weights, and has the shape (groups, members, inputs)."""

    cells: NDArray[np.intp]
    names: list[str]
    group: str
    members: str


class WeightPicture:
    """Axes that show a layer's weights, and then any array of their size that is given to ``show``."""

    def __init__(
        self,
        model: SpikingEstimator,
        label: str,
        shape: tuple[int, int] | None,
        ax: Axes | None,
        position: int = 0,
    ) -> None:
        network = network_of(model, "plot_weights")
        layer = network.layers[position]
        shape = _image_shape(model, layer, position) if shape is None else _checked_shape(shape, layer)
        is_named = layer is network.layers[-1] and not isinstance(model, CaputronRegressor)
        groups = _groups(layer, output_names(model) if is_named else None)
        names = input_names(model) if position == 0 else None
        self.ax = axes(ax)
        if shape is not None:
            self._cells = _lay_out_images(self.ax, groups, *shape)
        elif len(layer.delays) > 1:
            self._cells = _lay_out_delays(self.ax, groups, layer.delays * network.grid.dt, names)
        else:
            self._cells = _lay_out_matrix(self.ax, groups, names)
        self._image = self.ax.imshow(self._cells, cmap=SIGNED, interpolation="nearest")
        if shape is None:
            self.ax.set_aspect("auto")
            if len(layer.delays) > 1:
                self.ax.invert_yaxis()  # inputs count upward, as in a raster
            else:
                self._image.set_extent((-0.5, layer.n_inputs - 0.5, len(groups.names) - 0.5, -0.5))
        self.show(layer.weights)
        colour_bar(self.ax, self._image, label, ticks=MaxNLocator(4, symmetric=True))

    def show(self, weights: NDArray[np.float64]) -> None:
        picture = np.ma.masked_array(weights.ravel()[self._cells], self._cells < 0)
        limit = float(np.abs(picture).max()) or 1.0
        self._image.set(data=picture, clim=(-limit, limit))


def _groups(layer: Layer, outputs: NDArray[Any] | None) -> _Groups:
    cells, numbers = np.arange(layer.weights.size).reshape(layer.weights.shape), range(len(layer.weights))
    if layer.is_convolution:
        return _Groups(
            cells.reshape(*cells.shape[:2], -1), list(map(str, numbers)), "filter", "input channels"
        )
    names = [plain(name, 14) for name in (numbers if outputs is None else outputs)]
    group = "neuron" if outputs is None else "output" if layer.reset in ("subtract", "zero") else "class"
    members = "delays" if len(layer.delays) > 1 else "neurons"
    return _Groups(cells.swapaxes(1, 2).reshape(len(names), -1, layer.n_inputs), names, group, members)


def _first(groups: _Groups, most: int) -> tuple[_Groups, str]:
    """Every class, but only the first of a hidden layer's groups; and a note of that."""
    if groups.group == "class" or len(groups.names) <= most:
        return groups, ""
    shown = groups._replace(cells=groups.cells[:most], names=groups.names[:most])
    return shown, f" ({most} of {len(groups.names):,})"


def _lay_out_matrix(ax: Axes, groups: _Groups, names: tuple[str, ...] | None) -> NDArray[np.intp]:
    """Label the axes, and return for each cell of the picture its position in the flat weights."""
    count, members, inputs = groups.cells.shape
    if count <= MOST_NAMED:
        ax.set_yticks(range(count), groups.names)
        ax.hlines(np.arange(1, count) - 0.5, -0.5, inputs - 0.5, color="black", linewidth=0.6)
    each = "" if members == 1 else f" ({members} {groups.members} each)"
    ax.set(xlabel="Input", ylabel=groups.group.capitalize() + each)
    if names is None:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    else:
        ax.set_xticks(*neuron_ticks(inputs, names, rows_of_text(ax, across=True)), rotation=90, size="small")
    ax.spines[:].set_visible(True)
    return groups.cells.reshape(-1, inputs)


def _lay_out_delays(
    ax: Axes, groups: _Groups, delays: NDArray[Any], names: tuple[str, ...] | None
) -> NDArray[np.intp]:
    """The same for a panel of inputs by delays for each neuron, side by side."""
    groups, note = _first(groups, MOST_BY_DELAY)
    count, taps, inputs = groups.cells.shape
    lefts = taps * np.arange(count) - 0.5
    ax.vlines(lefts[1:], -0.5, inputs - 0.5, color="black", linewidth=0.8)
    named = slice(None, None, -(-count // MOST_NAMED))
    slant = 90 if len("".join(groups.names[named])) > 1.5 * rows_of_text(ax, across=True) else 0
    ax.set_xticks((lefts + taps / 2)[named], groups.names[named], rotation=slant)
    ax.tick_params("x", length=0)
    ax.set_yticks(*neuron_ticks(inputs, names, rows_of_text(ax)), size="small")
    span = f"{taps} delays from {delays[0]:.4g} to {delays[-1]:.4g} ms"
    ax.set(xlabel=f"{groups.group.capitalize()}{note}; across each, {span}", ylabel="Input")
    ax.spines[:].set_visible(True)
    return groups.cells.reshape(-1, inputs).T


def _lay_out_images(ax: Axes, groups: _Groups, height: int, width: int) -> NDArray[np.intp]:
    """The same for a mosaic, with a column of images under each group's name, and −1 in the gaps."""
    members = groups.cells.shape[1]
    shown = min(members, MOST_IN_A_COLUMN)
    groups, note = _first(groups, MOST_IMAGES if shown == 1 else MOST_IMAGES // 2)
    count = len(groups.names)
    chosen = np.linspace(0, members - 1, shown).astype(int) if groups.members == "delays" else range(shown)
    across = min(count, math.ceil(math.sqrt(2.5 * count * shown)))
    gap, is_named = max(1, width // 14), count <= MOST_NAMED
    heading = math.ceil(0.4 * height) + (height < SMALLEST_IMAGE) if is_named else gap * (shown > 1)
    tall, wide = heading + shown * (height + gap), width + gap
    cells = np.full((math.ceil(count / across) * tall, across * wide), -1)
    for number, name in enumerate(groups.names):
        top, left = number // across * tall + heading, number % across * wide
        for place, member in enumerate(chosen):
            row = top + place * (height + gap)
            cells[row : row + height, left : left + width] = groups.cells[number, member].reshape(
                height, width
            )
        if is_named:
            ax.text(left + (width - 1) / 2, top - 0.5, name, ha="center", va="bottom", fontsize="small")
    size = f"{height} × {width}"
    label = (
        f"Filters of {size}" if groups.group == "filter" else f"Images of {size} pixels, by {groups.group}"
    )
    ax.set(xticks=[], yticks=[], xlabel=label + note)
    if members > 1:
        ax.set_ylabel(f"{shown} of {members} {groups.members}")
    ax.spines[:].set_visible(False)
    return cells


def _image_shape(model: SpikingEstimator, layer: Layer, position: int) -> tuple[int, int] | None:
    if layer.is_convolution:
        return layer.weights.shape[-2], layer.weights.shape[-1]
    if position > 0:
        return None
    match getattr(model, "input_shape_", None):
        case (1, height, width):
            return height, width
    side = math.isqrt(layer.n_inputs)
    is_image = model.encoder_ is not None and side**2 == layer.n_inputs == model.n_features_in_
    return (side, side) if is_image and side >= SMALLEST_IMAGE else None


def _checked_position(position: Any, network: Network) -> int:
    count = len(network.layers)
    if not (isinstance(position, int | np.integer) and -count <= position < count):
        raise InputError(
            f"layer must be a position from 0 to {count - 1}, the output layer, not {position!r}."
        )
    return int(position) % count


def _checked_shape(shape: Any, layer: Layer) -> tuple[int, int]:
    if layer.is_convolution:
        raise InputError("A convolution's filters have a shape of their own. Leave shape out.")
    sides, inputs = np.asarray(shape), layer.n_inputs
    if not (sides.shape == (2,) and sides.dtype.kind in "iu" and sides.min() > 0 and sides.prod() == inputs):
        raise InputError(
            f"shape must be (height, width) with a pixel for each of {inputs} inputs, not {shape!r}."
        )
    return int(sides[0]), int(sides[1])
