"""The model file and its versions. ``load``, which knows the estimators, is in ``loading``."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from brian_caputron.archive.npz import read_arrays, replacing
from brian_caputron.archive.packing import Packer, Unpacker, own_class
from brian_caputron.errors import InputError

FORMAT = "brian-caputron model"
VERSION = 1
MAX_UNPACKED_BYTES = 2**30
MAX_JSON_BYTES = 2**26


def save_model(model: Any, path: str | Path) -> None:
    """Write the model's settings and all it has learned. If that fails, an older file stays as it was."""
    check_is_fitted(model)
    own_class(model)
    packer = Packer()
    content = {"format": FORMAT, "version": VERSION, "model": packer.pack(model, "model")}
    text = np.frombuffer(json.dumps(content, allow_nan=False).encode(), dtype=np.uint8)
    arrays: dict[str, Any] = {"json": text, **packer.arrays}
    size = sum(array.nbytes + 1024 for array in arrays.values())  # each has a short header
    if size > MAX_UNPACKED_BYTES or len(text) > MAX_JSON_BYTES:
        raise InputError(f"This model, of {size:,} bytes, is past the limit of what load reads.")
    with replacing(Path(path).expanduser()) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_model(path: Path, estimators: tuple[type, ...]) -> Any:
    """The model in the file, which is of one of the classes ``estimators``."""
    arrays = read_arrays(path, MAX_UNPACKED_BYTES)
    content = _content(arrays.get("json"))
    if content.get("version") != VERSION:
        raise InputError(
            f"it is a model of format version {content.get('version')!r:.20}, and this release reads up to "
            f"version {VERSION}. Upgrade brian-caputron."
        )
    try:
        model = Unpacker(arrays, estimators).unpack(content["model"])
    except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, ValueError) as error:
        raise InputError(f"the model in it is damaged, or from a newer release ({error!r:.200}).") from None
    if not isinstance(model, estimators):
        raise InputError("it holds no classifier.")
    return model


def _content(text: Any) -> dict[str, Any]:
    try:
        content = json.loads(text.tobytes()) if text is not None and text.nbytes <= MAX_JSON_BYTES else None
    except (ValueError, RecursionError):
        content = None
    if not (isinstance(content, dict) and content.get("format") == FORMAT):
        raise InputError("this .npz file is not a model. Models come from train --out, or from model.save.")
    return content
