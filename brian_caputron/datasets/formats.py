"""The formats in which UCI and MNIST publish their files."""

import gzip
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError


def read_uci(path: Path, label: int = -1) -> tuple[NDArray[np.float64], NDArray[np.str_]]:
    try:
        cells = np.loadtxt(path, dtype=str, delimiter=",", ndmin=2)
        return np.delete(cells, label, axis=1).astype(np.float64), cells[:, label]
    except ValueError as error:
        raise InputError(f"{path} is not the file that UCI publishes: {error}") from None


def read_idx(path: Path) -> NDArray[np.uint8]:
    """Labels as a vector, or images as one row each, from MNIST's gzipped IDX format."""
    try:
        content = gzip.decompress(path.read_bytes())
        dimensions = content[3]
        shape = np.frombuffer(content, ">u4", count=dimensions, offset=4).tolist()
        values = np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)
    except (gzip.BadGzipFile, EOFError, zlib.error, IndexError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a gzipped IDX file: {error}") from None
    return values.reshape(len(values), -1) if dimensions > 1 else values
