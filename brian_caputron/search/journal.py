"""A file of finished work that survives a kill at any moment.

The format is JSON Lines. The first line names the format, its version and the settings. Each further line
is ``{"key": ..., "result": ...}``. A last line that breaks off is torn, and the next record replaces it.
"""

import json
import os
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path
from typing import Any

from brian_caputron import writing
from brian_caputron.errors import InputError, file_errors

FORMAT = "brian-caputron journal"
VERSION = 1

_OPENING = json.dumps({"format": FORMAT}).removesuffix("}").encode()
_FIRST_BYTES = 4096  # enough to tell a journal from a large file that was named by mistake


class Journal:
    """The results recorded so far, by key. With no path they are kept in memory only.

    A file that belongs to other ``settings``, or holds a result that fails ``is_result``, raises a
    ValueError and is left as it was. A setting that the file lacks is newer than the file, and stands at
    its entry in ``defaults``.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        settings: dict[str, str],
        is_result: Callable[[Any], bool] = lambda result: True,
        defaults: dict[str, str] | None = None,
    ) -> None:
        self.path = None if path is None else Path(path).expanduser()
        self.results: dict[str, Any] = {}
        self._settings, self._is_result, self._defaults = settings, is_result, defaults or {}
        self._size = self._torn_bytes = 0
        self._before_next = _line({"format": FORMAT, "version": VERSION, "settings": settings})
        if self.path is not None and self.path.is_file():
            self._read(self.path)
        elif self.path is not None:
            writing.check(self.path, is_ours=lambda _: False)

    def record(self, key: str, result: Any) -> None:
        self.results[key] = result
        if self.path is None:
            return
        text = self._before_next + _line({"key": key, "result": result})
        with writing.naming(self.path), self.path.open("ab") as file:
            if file.tell() != self._size:  # two searches' records would look alike, and mix
                raise InputError(
                    f"The journal {self.path} was changed by another program while this search ran. "
                    "Give each search a journal of its own, and run this one again."
                )
            if self._torn_bytes:
                file.truncate(self._size - self._torn_bytes)
            file.write(text)
        self._size += len(text) - self._torn_bytes
        self._before_next, self._torn_bytes = b"", 0

    @file_errors()
    def _read(self, path: Path) -> None:
        with path.open("rb") as file:
            start = file.read(_FIRST_BYTES)
            if FORMAT.encode() not in start and not _OPENING.startswith(start.removeprefix(BOM_UTF8).strip()):
                raise self._refusal("is not a journal, or is no longer in UTF-8")
            content = start + file.read()
        # An editor may have added a BOM or empty lines, and added or removed the last newline.
        lines = content.removeprefix(BOM_UTF8).rstrip().splitlines(keepends=True)
        entries = [(number, _parsed(line)) for number, line in enumerate(lines, start=1) if line.strip()]
        if entries and entries[-1][1] is None and (entries[1:] or _is_torn_header(lines[-1])):
            entries.pop()
            self._torn_bytes = len(content) - len(content.rstrip()) + len(lines[-1])
        self._size = len(content)
        if not entries:
            return
        self._check_header(entries[0][1])
        for number, entry in entries[1:]:
            match entry:
                case {"key": str(key), "result": result} if self._is_result(result):
                    self.results[key] = result
                case _:
                    raise self._refusal(f"is damaged in line {number}: delete that line to go on")
        self._before_next = b"" if self._torn_bytes or content.endswith(b"\n") else b"\n"

    def _check_header(self, header: Any) -> None:
        match header:
            case {"version": version} if version != VERSION:
                raise self._refusal(
                    f"is a journal of format version {version!r}, and this release reads {VERSION}"
                )
            case {"version": _, "settings": dict(there)}:
                here = self._settings
                there = {name: text for name, text in self._defaults.items() if name in here} | there
            case _:
                raise self._refusal("does not begin with a journal's settings, on one line")
        differences = [
            f"{name} was {there.get(name, 'not set')} and is now {here.get(name, 'not set')}"
            for name in {**here, **there}
            if there.get(name) != here.get(name)
        ]
        if differences:
            raise self._refusal(f"is the journal of other data or settings: {'; '.join(differences[:4])}")

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self.path} {reason}. It was left untouched; name another file to start afresh.")


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None


def _is_torn_header(line: bytes) -> bool:
    """Not a journal whose lines were joined, whose records would be lost with it."""
    return _OPENING.startswith(line[: len(_OPENING)]) and b'"result"' not in line


def _line(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry).encode() + b"\n"
