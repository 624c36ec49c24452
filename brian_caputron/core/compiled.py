"""The kinds of compiled function, and the cache of their machine code."""

import contextlib
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_njit: Any = numba.njit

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
    """Numba's cache, with an index for each signature and a stamp that follows imports.

    In one shared index, two processes that compile different signatures at once can claim the same data
    file. And numba's own stamp misses a change in a function that is called from another file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._prefix = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._module = function.__module__

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        key = super()._index_key(signature, codegen)
        name = f"{self._prefix}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"
        self._cache_file = _CheckedFiles(self.cache_path, name, _stamp(self._module))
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
def _stamp(module: str) -> str:
    """A digest of all that can end up in a module's machine code.

    That is the source and the constants of this module, and of each one of ours whose functions it imports.
    """
    modules, digest = [module], hashlib.sha256()
    for name in modules:
        digest.update(Path(inspect.getfile(sys.modules[name])).read_bytes())
        for key, value in sorted(vars(sys.modules[name]).items()):
            home = getattr(value, "__module__", None) or ""
            if key.isupper() and isinstance(value, int | float):
                digest.update(repr(value).encode())
            elif callable(value) and not isinstance(value, type) and home.startswith("brian_caputron."):
                modules += [home] * (home not in modules)
    return digest.hexdigest()
