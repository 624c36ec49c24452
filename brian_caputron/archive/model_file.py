"""The model file and its versions. ``load``, which knows the estimators, is in ``loading``."""

import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from brian_caputron import writing
from brian_caputron.archive import schema, version_1, version_2
from brian_caputron.archive.values import own_class, pack, unpack
from brian_caputron.errors import InputError
from brian_caputron.io.arrays.npz import read_arrays

FORMAT = "brian-caputron model"
VERSION = 3
MAX_UNPACKED_BYTES = 2**30
MAX_JSON_BYTES = 2**26

_DAMAGE = (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, ValueError)


def save_model(model: BaseEstimator, path: writing.AnyPath, force: bool = False) -> None:
    """Write the model's settings and all it has learned. If that fails, an older file stays as it was."""
    check_is_fitted(model)
    arrays: dict[str, Any] = {}
    sections = schema.describe(model, own_class(model))
    content = {"format": FORMAT, "version": VERSION} | {
        key: pack(own, key, arrays) for key, own in sections.items()
    }
    text = arrays["json"] = np.frombuffer(json.dumps(content, allow_nan=False).encode(), dtype=np.uint8)
    size = sum(array.nbytes + 1024 for array in arrays.values())  # each has a short header
    if size > MAX_UNPACKED_BYTES or len(text) > MAX_JSON_BYTES:
        raise InputError(f"This model, of {size:,} bytes, is past the limit of what load reads.")
    np.savez_compressed(file := BytesIO(), **arrays)
    writing.write(path, file.getvalue(), is_model, force)


def is_model(path: Path) -> bool:
    """Whether the file says that it is a model, of any version."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("json.npy") as text:
            return json.dumps({"format": FORMAT})[1:-1].encode() in text.read(4096)
    except Exception:  # as in read_arrays
        return False


def read_model(path: Path, estimators: dict[str, type], is_whole: Callable[[Any], bool]) -> Any:
    """The model in the file, if it is one of the ``estimators`` and passes the check ``is_whole``."""
    arrays = read_arrays(path, MAX_UNPACKED_BYTES)
    content = _content(arrays.get("json"))
    version = content.get("version")
    if version not in (1, 2, VERSION):
        raise InputError(
            f"it is a model of format version {version!r:.20}, and this release reads up to "
            f"version {VERSION}. Upgrade brian-caputron."
        )
    try:
        sections = unpack(version_1.retagged(content["model"]) if version == 1 else content, arrays)
        model = estimators[sections["estimator"]](**sections["settings"])
    except _DAMAGE as error:
        raise InputError(f"the model in it is damaged, or from a newer release ({error!r:.200}).") from None
    with suppress(*_DAMAGE):
        sections = version_1.rearranged(sections) if version == 1 else sections
        schema.restore(model, sections if version == VERSION else version_2.completed(sections))
        if is_whole(model):
            return model
    raise InputError("the model in it is damaged: its parts do not fit together.")


def _content(text: Any) -> dict[str, Any]:
    try:
        content = json.loads(text.tobytes()) if text is not None and text.nbytes <= MAX_JSON_BYTES else None
    except (ValueError, RecursionError):
        content = None
    if not (isinstance(content, dict) and content.get("format") == FORMAT):
        raise InputError("this .npz file is not a model. Models come from train --out, or from model.save.")
    return content
