"""Reading anyone's ``.npz`` files."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError, file_errors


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
