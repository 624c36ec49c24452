"""Images as rows of pixels, and the shape that a convolution reads them in."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.checks import check_count
from brian_caputron.errors import InputError, warn
from brian_caputron.intake.encoding import look_like_images
from brian_caputron.spikes.encoders import LinearLatency

MOST_COLOURS = 4
NEARLY_WHITE = 0.75  # of the range of the values


def as_rows(X: Any) -> tuple[Any, tuple[int, ...] | None]:
    """``X`` with each image as one row, and their (channels, height, width). Other data stays as it is."""
    if isinstance(X, list | tuple):
        try:
            X = np.array(X) if X and np.ndim(X[0]) > 1 else X
        except ValueError:
            raise InputError(
                "X holds lists of unequal lengths. For spike trains, pass SpikePatterns.from_trains(X); "
                "images must all have one shape."
            ) from None
    if getattr(X, "ndim", 0) not in (3, 4):
        return X, None
    images = np.asanyarray(X)
    return images.reshape(len(images), math.prod(images.shape[1:])), (1, *images.shape[1:])[-3:]


def encoder_for(samples: Any, of_images: tuple[int, ...] | None, given_shape: Any) -> LinearLatency | None:
    """That of images, or None if the samples are spikes or a table."""
    if not isinstance(samples, np.ndarray):
        return None
    if of_images and given_shape is None:
        _warn_if_raster(samples, of_images)
    return (
        pixel_encoder(samples) if of_images or given_shape is not None or look_like_images(samples) else None
    )


def _warn_if_raster(rows: NDArray[Any], shape: tuple[int, ...]) -> None:
    """Spike counts are small, whole and mostly 0, and there are seldom as many bins as units."""
    some, (channels, *sides) = rows[:: math.ceil(len(rows) / 50)], shape
    are_counts = np.isin(some, range(10)).all() and 0 < np.count_nonzero(some) < some.size / 2
    if channels == 1 and max(sides) >= 2 * min(sides) and are_counts:
        warn(
            f"X is read as images of {sides[0]} × {sides[1]} pixels, but looks like spike counts in bins. "
            "If it is, pass SpikePatterns.from_counts(X, dt) to keep their timing; if not, give input_shape."
        )


def pixel_encoder(rows: NDArray[Any]) -> LinearLatency:
    """Few steps are quick, and enough for ink on paper. Shades of grey get twice as many."""
    values = rows[:: math.ceil(len(rows) / 200)].astype(np.float64)
    lit = values[values > values.min()] - values.min()  # none if a value is NaN, which the encoder refuses
    return LinearLatency(8 if len(lit) and np.median(lit) < NEARLY_WHITE * lit.max() else 4)


def settle_shape(
    given: Any, of_images: tuple[int, ...] | None, inputs: int, convolves: bool
) -> tuple[int, ...]:
    """(channels, height, width) if that is known, or else (inputs,)."""
    if given is None:
        shape = of_images or (inputs,)
        if convolves and len(shape) == 3 and shape[2] <= MOST_COLOURS < shape[0]:
            raise InputError(
                f"The images have shape {shape}, which looks like (height, width, channels). A convolution "
                "wants channels first: pass X.transpose(0, 3, 1, 2), or confirm the shape with input_shape."
            )
    else:
        if not (isinstance(given, list | tuple) and len(given) in (2, 3)):
            raise InputError(f"input_shape must be (channels, height, width), not {given!r}.")
        shape = (1, *(check_count("Each side of input_shape", side) for side in given))[-3:]
        if of_images not in (None, shape):
            raise InputError(
                f"input_shape is {shape}, but the images in X have shape {of_images}. Leave it out."
            )
    if math.prod(shape) == inputs:
        return shape
    if given is None and not convolves:  # the encoder has made several inputs of each pixel
        return (inputs,)
    raise InputError(
        f"The input layer's shape {shape} makes {math.prod(shape):,} inputs, but the data has {inputs:,}. "
        "Correct input_shape, and use an encoder with one input for each value."
    )


def check_same_shape(of_images: tuple[int, ...] | None, fitted: tuple[int, ...]) -> None:
    if of_images is not None and len(fitted) == 3 and of_images != tuple(fitted):
        raise InputError(
            f"The images in X have shape {of_images}, but the model was fitted on {tuple(fitted)}."
        )
