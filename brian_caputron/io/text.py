"""From a file's bytes, gzipped or not, to lines of text."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

import chardet

from brian_caputron.errors import InputError, warn
from brian_caputron.io.limits import MAX_FILE_BYTES, MAX_LINE_BYTES, check_limit

# One code page only. A table has too few words to tell them apart: café would at times become cafй.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_detect = partial(chardet.detect, max_bytes=MAX_LINE_BYTES, include_encodings=ENCODINGS)


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """A stream, so that the file never has to fit into memory. chardet names the encoding unless given."""
    try:
        found = encoding or _detect(_sample(path))["encoding"]
        if found is None:
            raise InputError("this is not a text file. If it is one, name its encoding with --encoding.")
        if found == "Windows-1252" and not encoding:
            warn(f"{path.name} is taken as {found} text. If that is wrong, pass, say, --encoding cp1250.")
        with TextIOWrapper(_open(path), found) as text:
            yield text
    except UnicodeError:
        raise InputError(f"not all of it is {found} text. Name its encoding with --encoding.") from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError("this is not an intact gzip file.") from None


def lines_of(file: TextIO) -> Iterator[str]:
    """From the start. Joined files have byte-order marks inside, and DOS ended a file with Ctrl-Z."""
    file.seek(0)
    return (line.lstrip("\ufeff").replace("\x1a", "").replace("\0", "") for line in file)


def count_lines(path: Path) -> int:
    """Far quicker than parsing, so that an oversized file is refused at once."""
    return sum(block.count(b"\n") or block.count(b"\r") for block in _blocks(path))


def _sample(path: Path) -> bytes:
    """The first accent may come late."""
    with _open(path) as file:
        start = file.read(1024)
    return next((block for block in _blocks(path) if not block.isascii()), start)


def _blocks(path: Path) -> Iterator[bytes]:
    with _open(path) as file:
        while block := file.read(MAX_LINE_BYTES):
            check_limit(file.tell(), MAX_FILE_BYTES, "bytes when unpacked")
            if len(block) == MAX_LINE_BYTES and b"\n" not in block and b"\r" not in block:
                raise InputError(f"it has a line of more than {MAX_LINE_BYTES:,} bytes, which is the limit.")
            yield block


def _open(path: Path) -> Any:
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb")
