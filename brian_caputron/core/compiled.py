"""The kinds of compiled function, and the cache of their machine code."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_njit: Any = numba.njit
_NEVER_COMPILED = {"sources", "patterns.py", "units.py", "labels.py", "checks.py", "encoders.py"}

inlined = _njit(inline="always", error_model="numpy")
"""A step of a hot loop, which becomes part of its caller."""

subroutine = _njit(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""Called for every trial, by compiled code only, which saves compiling a way in from Python.

It cannot allocate, and so counts no references to its arrays.
"""


def entry_point(function: Callable[..., Any], **options: bool) -> Any:
    """Called from Python. It releases the GIL, and its machine code is kept on disk."""
    compiled = _njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    with contextlib.suppress(
        RuntimeError, OSError
    ):  # with nowhere to write, each process compiles for itself
        compiled._cache = _Cache(function)

    @wraps(compiled, updated=())
    def call(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except SystemError as error:  # what numba makes of a Ctrl-C while it hands an array back
            cause: BaseException = error
            while cause.__cause__ is not None:
                cause = cause.__cause__
            raise cause from None

    return call


in_place = partial(entry_point, _nrt=False)
"""An entry point that fills the arrays that it is given, and cannot allocate. It compiles much sooner."""


class _Cache(FunctionCache):
    """Numba's cache, with an index for each signature and a stamp for the whole package.

    In one shared index, two processes that compile different signatures at once can claim the same data
    file. And numba's own stamp misses a change in a function that is called from another file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._prefix = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._folder = Path(__file__).parents[1] / function.__module__.split(".")[1]

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        key = super()._index_key(signature, codegen)
        name = f"{self._prefix}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"
        stamp = _digest(self._folder), _digest(Path(__file__).parent)
        self._cache_file = _CheckedFiles(self.cache_path, name, stamp)
        return key

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):  # damage shows as any error of pickle's
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, code: Any) -> None:
        with contextlib.suppress(OSError):  # the code runs, even if it cannot be kept
            super().save_overload(signature, code)


class _CheckedFiles(IndexDataCacheFile):
    """Code carries a checksum of itself and its stamp. LLVM would crash on damage, or run it.

    And a save that fails between the index and the code would leave outdated code under a fresh index.
    """

    def save(self, key: Any, code: Any) -> None:
        self.flush()  # the index may be damaged, and has no other entry to lose
        content = self._dump(code)
        super().save(key, (self._checksum(content), content))

    def load(self, key: Any) -> Any:
        checksum, content = super().load(key) or (None, b"")
        return pickle.loads(content) if checksum == self._checksum(content) else None

    def _checksum(self, content: bytes) -> bytes:
        return hashlib.sha256(repr((self._version, self._source_stamp)).encode() + content).digest()


@cache
def _digest(folder: Path) -> str:
    paths = (path for path in sorted(folder.rglob("*.py")) if _NEVER_COMPILED.isdisjoint(path.parts[-2:]))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
