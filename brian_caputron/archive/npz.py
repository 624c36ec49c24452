"""Reading anyone's ``.npz`` files, and writing files so that no crash leaves half of one."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import FileError, InputError, file_errors


def read_arrays(path: Path, most_bytes: int) -> dict[str, NDArray[Any]]:
    """All arrays of the file, without pickle, unless they unpack to more than ``most_bytes``."""
    with file_errors(), path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if size <= most_bytes:
                    names = [name for name in archive.namelist() if name.endswith(".npy")]
                    return {name[:-4]: np.lib.format.read_array(archive.open(name)) for name in names}
        except Exception as error:  # damage shows as any error of zipfile, zlib or NumPy's header parser
            if "allow_pickle" in str(error):
                raise InputError(
                    "it holds Python objects, which are not safe to load. Save plain arrays: text with "
                    "labels.astype(str), and series of unequal lengths padded with NaN."
                ) from None
            raise InputError(f"it is cut short, damaged or not an .npz file ({error}).") from None
    raise InputError(f"it unpacks to {size:,} bytes; the limit is {most_bytes:,}.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of ``path`` only once it is whole and on the disk."""
    with _draft_for(path) as (draft, target):
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def check_replaceable(path: Path) -> None:
    with _draft_for(path) as (draft, _):
        draft.write_bytes(b"trial")


@contextmanager
def _draft_for(path: Path) -> Iterator[tuple[Path, Path]]:
    target = path.resolve()  # a link stays a link
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise FileError("it is read-only, or not an ordinary file")
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder:
            yield Path(folder, target.name), target
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
