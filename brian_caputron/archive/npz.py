"""Reading anyone's ``.npz`` files, and writing files so that no crash leaves half of one."""

import os
import shutil
import time
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import FileError, InputError, file_errors

PAUSES = (0, 0.1, 0.3, 0.6)  # seconds before each attempt to replace a file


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
        _move(draft, target)


def _move(draft: Path, target: Path) -> None:
    """Windows refuses while any program has either file open, as a virus scanner briefly does."""
    for pause in PAUSES:
        time.sleep(pause)
        with suppress(PermissionError):
            os.replace(draft, target)
            return
    raise FileError("another program has it open, or another user owns it. Close it, or use another name")


def check_replaceable(path: Path) -> None:
    with _draft_for(path) as (draft, _):
        draft.write_bytes(b"trial")


@contextmanager
def _draft_for(path: Path) -> Iterator[tuple[Path, Path]]:
    target = path.resolve()  # a link stays a link
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise FileError("it is read-only, or not an ordinary file")
        # Not in a folder of tempfile's: on Windows the file would keep that folder's owner-only rights.
        draft = target.with_name(f".draft-{uuid.uuid4().hex[:12]}{target.suffix}")
        try:
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
