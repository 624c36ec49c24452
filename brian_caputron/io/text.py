"""From a file's bytes, gzipped or not, to lines of text."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import chardet

from brian_caputron.errors import InputError, warn
from brian_caputron.io.limits import MAX_FILE_BYTES, MAX_LINE_BYTES, check_limit

# One code page only. A table has too few words to tell them apart: café would at times become cafй.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
ENCODING_SAMPLE = 2**20


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    try:
        encoding = encoding or _detect_encoding(path)
        with _open(path, "rt", encoding=encoding) as file:
            yield file
    except UnicodeError:
        raise InputError(f"not all of it is {encoding} text. Name its encoding with --encoding.") from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError("this is not an intact gzip file.") from None


def lines_of(file: TextIO) -> Iterator[str]:
    """From the start. Joined files have byte-order marks inside, and DOS ended a file with Ctrl-Z."""
    file.seek(0)
    return (line.lstrip("\ufeff").replace("\x1a", "").replace("\0", "") for line in file)


def count_lines(path: Path) -> int:
    """Far quicker than parsing, so that an oversized file is refused at once."""
    lines = 0
    with _open(path, "rb") as file:
        while block := file.read(MAX_LINE_BYTES):
            check_limit(file.tell(), MAX_FILE_BYTES, "bytes when unpacked")
            ends = block.count(b"\n") or block.count(b"\r")
            if not ends and len(block) == MAX_LINE_BYTES:
                raise InputError(f"it has a line of more than {MAX_LINE_BYTES:,} bytes, which is the limit.")
            lines += ends
    return lines


def _open(path: Path, mode: str, **options: Any) -> Any:
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, mode, **options)


def _detect_encoding(path: Path) -> str:
    with _open(path, "rb") as file:
        sample = file.read(ENCODING_SAMPLE)
    encoding = chardet.detect(sample, max_bytes=ENCODING_SAMPLE, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("this is not a text file. If it is one, name its encoding with --encoding.")
    if encoding != "ascii" and not encoding.lower().startswith("utf"):
        warn(
            f"{path.name} is taken as {encoding} text. If letters come out wrong, name another code page, "
            "such as --encoding cp1250, cp1251 or cp932.",
        )
    return "utf-8" if encoding == "ascii" else encoding
