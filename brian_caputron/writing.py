"""Every file that the package writes. None is left half written, and none takes the place of a user's work.

An existing file is replaced only if ``is_ours`` says so, or with ``force``. A file that people edit, such as
a script or a figure, ends in a seal: a checksum of the rest, in a form that its readers pass over.
"""

import gzip
import hashlib
import itertools
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from brian_caputron.errors import CaputronError, FileError, InputError

PAUSES = (0, 0.1, 0.3, 0.6)  # seconds before each attempt to replace a file
MOST_SEALED_BYTES = 2**30

AnyPath = str | os.PathLike[str]
IsOurs = Callable[[Path], bool]

_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"


def write(path: AnyPath, content: bytes, is_ours: IsOurs, force: bool = False) -> None:
    """Write a draft, which takes the place of ``path`` only once it is whole and on the disk."""
    with _draft_for(path, is_ours, force) as (draft, target):
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        _move(draft, target)


def check(path: AnyPath, is_ours: IsOurs, force: bool = False) -> None:
    """Raise now, before the work, what ``write`` would raise after it."""
    with _draft_for(path, is_ours, force) as (draft, _):
        draft.write_bytes(b"trial")


def spare_name(path: Path) -> Path:
    """``path``; or, if that is a file of the user's, the first of NAME-2, NAME-3 and so on that is not."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    with naming(path):
        return next(own for own in itertools.chain([path], numbered) if not own.exists() or is_sealed(own))


def sealed(content: bytes, path: AnyPath) -> bytes:
    """The content with its seal, in the format that the name of the file gives."""
    suffix = Path(path).suffix.lower()
    body = content.removesuffix(_PNG_END) if suffix == ".png" else content
    return body + _seal(body, suffix)


def is_sealed(path: Path) -> bool:
    """Whether the package wrote this file, and nobody has changed it since."""
    suffix = path.suffix.lower()
    size = len(_seal(b"", suffix))
    if not (path.is_file() and 0 < size <= path.stat().st_size <= MOST_SEALED_BYTES):
        return False
    content = path.read_bytes()
    return content[-size:] == _seal(content[:-size], suffix)


@contextmanager
def naming(path: AnyPath) -> Iterator[None]:
    """What the system refuses is told of ``path``, and not of a draft that the user has never seen."""
    try:
        yield
    except OSError as error:
        if isinstance(error, CaputronError):
            raise
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error


def _seal(body: bytes, suffix: str) -> bytes:
    text = f"Written by brian-caputron, checksum {hashlib.sha256(body).hexdigest()[:16]}".encode()
    match suffix:
        case ".png":
            chunk = b"tEXtComment\0" + text
            return (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + _PNG_END
        case ".svg":
            return b"<!-- %s -->\n" % text
        case ".svgz":
            return gzip.compress(_seal(body, ".svg"), compresslevel=0, mtime=0)
        case ".pdf" | ".ps" | ".eps" | ".pgf":
            return b"%% %s\n" % text
        case ".avif":
            return (len(text) + 8).to_bytes(4) + b"free" + text
        case ".raw" | ".rgba":  # bare pixels, with no room for anything else
            return b""
    return b"\n# %s\n" % text  # a comment in a script, and past the end of a GIF, JPEG, TIFF, WebP or HDF5


@contextmanager
def _draft_for(path: AnyPath, is_ours: IsOurs, force: bool) -> Iterator[tuple[Path, Path]]:
    named = Path(os.path.expanduser(path))
    with naming(path):
        target = Path(os.path.realpath(named))  # a link stays a link
        if target.is_dir():
            raise OSError("it is a folder. Name a file")
        if not target.parent.is_dir():
            raise OSError(f"there is no folder {named.parent}")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is read-only, or not an ordinary file")
        if target.exists() and target.stat().st_size and not (force or is_ours(named)):
            raise InputError(
                f"{path} exists, and is not an earlier output of this kind, or was changed since. Name "
                "another file, or replace it with --force (in Python, force=True)."
            )
        # Not in a folder of tempfile's: on Windows the file would keep that folder's owner-only rights.
        draft = target.with_name(f".draft-{uuid.uuid4().hex[:12]}")
        try:
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)


def _move(draft: Path, target: Path) -> None:
    """Windows refuses while any program has either file open, as a virus scanner briefly does."""
    for pause in PAUSES:
        time.sleep(pause)
        with suppress(PermissionError):
            os.replace(draft, target)
            return
    raise OSError("another program has it open, or another user owns it. Close it, or use another name")
