"""Which files are read at all: their kind and their size."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brian_caputron.errors import InputError, file_errors

MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 200_000_000
MAX_SPIKE_TIMES = 500_000_000
MAX_LABEL_CHARACTERS = 1000
MAX_FILE_BYTES = 4 * 2**30
MAX_LINE_BYTES = 8 * 2**20
_FOREIGN_FORMATS = (
    ".xls .xlsb .ods .numbers .json .jsonl .xml .html .arff .mat .npy .h5 .parquet .pkl .zip .pdf"
)


@contextmanager
def reading(path: Path, is_session: bool = False) -> Iterator[None]:
    """Check that ``path`` can be data at all, and put its name in front of what is found wrong with it."""
    if not (path.is_file() or (is_session and path.is_dir())):
        found = "a folder" if path.is_dir() else "a pipe or a device" if path.exists() else None
        raise InputError(f"{path} is {found}, not a file." if found else f"There is no file {path}.")
    try:
        if not is_session and path.suffix.lower() in _FOREIGN_FORMATS.split():
            raise InputError(f"{path.suffix} files are not read. Save it as .csv, .xlsx, .npz, .ts or .nwb.")
        check_limit(0 if is_session else path.stat().st_size, MAX_FILE_BYTES, "bytes")
        with file_errors():
            yield
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def check_limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"it has at least {count:,} {things}; the limit is {limit:,}.")


def check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")
