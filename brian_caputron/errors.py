"""The errors and warnings of this package. Each is also of the built-in type that one would expect.

>>> import warnings
>>> with warnings.catch_warnings(action="ignore", category=TrainingWarning):
...     pass  # fit a model here, and hear only about its data
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

__all__ = [
    "CaputronError",
    "CaputronWarning",
    "DataWarning",
    "DivergenceError",
    "FileError",
    "InputError",
    "InputTypeError",
    "TrainingWarning",
    "UnreachableError",
    "UnsupportedError",
]


class CaputronError(Exception):
    """Something that the caller can mend. The message names the cause."""


class InputError(CaputronError, ValueError):
    """Data, a setting or the content of a file cannot be used."""


class InputTypeError(CaputronError, TypeError):
    """An argument is of the wrong kind."""


class FileError(CaputronError, OSError):
    """A file cannot be read, written or downloaded, or a program cannot be run."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}." if self.filename else super().__str__()


class UnreachableError(FileError, ConnectionError):
    """A cluster does not answer."""


class UnsupportedError(CaputronError, NotImplementedError):
    """This device or back end cannot do what was asked."""


class DivergenceError(InputError):
    """Training drove the weights past what a float can hold."""


class CaputronWarning(UserWarning):
    """The base of this package's warnings."""


class DataWarning(CaputronWarning):
    """Some of the data was left out, or may not mean what it was taken to mean."""


class TrainingWarning(CaputronWarning):
    """The settings are legal, but the model learns little or nothing with them."""


@contextmanager
def input_errors() -> Iterator[None]:
    """Around a library's check of the caller's data, and nothing else: its refusal becomes one of ours."""
    try:
        yield
    except CaputronError:
        raise
    except (ValueError, TypeError) as error:
        raise (InputError if isinstance(error, ValueError) else InputTypeError)(str(error)) from None


@contextmanager
def file_errors() -> Iterator[None]:
    """What the operating system refuses, such as a missing file or a full disk, becomes a ``FileError``."""
    try:
        yield
    except OSError as error:
        if isinstance(error, CaputronError | BrokenPipeError) or error.errno is None:
            raise
        raise FileError(error.errno, error.strerror, error.filename) from None


_reword = ContextVar[Callable[[str], str]]("reword", default=str)


@contextmanager
def reworded(reword: Callable[[str], str]) -> Iterator[None]:
    """Refusals and warnings pass through ``reword``, for a caller who knows the settings by other names."""
    token = _reword.set(reword)
    try:
        yield
    except InputError as error:
        raise InputError(reword(str(error))) from None
    finally:
        _reword.reset(token)


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Warn at the first line outside this package, which is the one that the user can change."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(_reword.get()(message), category, stacklevel=level)
