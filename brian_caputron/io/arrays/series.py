"""Time series from the ``.ts`` files of the UEA and UCR archives."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.io.limits import MAX_CELLS, MAX_LABEL_CHARACTERS, check_limit, reading
from brian_caputron.io.text import lines_of, open_text

Labelled = tuple[NDArray[np.float64] | list[NDArray[np.float64]], NDArray[np.str_] | None]

_FLAGS = ("@timestamps", "@equallength", "@univariate", "@classlabel", "@targetlabel")
_STAMPED_VALUE = re.compile(r"\s*\(([^(),]*),([^(),]*)\)\s*")


def read_series(path: str | Path, encoding: str | None = None) -> Labelled:
    """The series of a ``.ts`` file, and their labels as they were typed (None if it has none).

    The series are an array (samples, channels, steps), or a list of (channels, steps) arrays if their
    lengths differ. NaN marks a missing value. The encoding is detected unless given.
    """
    path = Path(path).expanduser()
    with reading(path), open_text(path, encoding) as file:
        commas = (line.count(",") - line.count("(") for line in lines_of(file))
        check_limit(sum(commas), MAX_CELLS, "values")  # far quicker than parsing them
        return _parse(lines_of(file))


def _parse(file: Iterator[str]) -> Labelled:
    numbered = enumerate(map(str.strip, file), start=1)
    # Files converted from ARFF keep its % comments.
    lines = ((number, line) for number, line in numbered if line and line[0] not in "#%")
    tags: dict[str, Any] = {}  # the first sample settles what they leave open
    spelling: dict[str, str] = {}
    series, labels, size = [], [], 0
    for number, line in lines:
        try:
            if "@data" not in tags:
                tags |= _tag(line)
                continue
            values, label = _split(line, tags)
            series.append(x := _stamped_sample(values) if tags.get("@timestamps") else _plain_sample(values))
            _check_shape(x, tags)
            check_limit(size := size + x.size, MAX_CELLS, "values")
            if label:
                labels.append(spelling.setdefault(_class_of(label, tags.get("classes", ())), label))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not series:
        raise InputError("no sample follows @data." if "@data" in tags else "there is no @data line.")
    same_shape = len({x.shape for x in series}) == 1
    return np.stack(series) if same_shape else series, np.array(labels) if labels else None


def _tag(line: str) -> dict[str, Any]:
    name, *words = line.split()
    tag, value = name.lower(), "".join(words[:1]).lower()
    if not tag.startswith("@"):
        raise InputError(f"expected a line that begins with # or @ before @data, not {line[:40]!r}.")
    if tag in ("@dimension", "@dimensions", "@serieslength"):
        if not (value.isdecimal() and len(value) < 20):
            raise InputError(f"{name} must be followed by a whole number, not {value[:40]!r}.")
        return {tag.removesuffix("s"): int(value)} if int(value) else {}
    if tag in _FLAGS and value not in ("true", "false"):
        raise InputError(f"{name} must be followed by true or false, not {value[:40]!r}.")
    if (tag, value) == ("@targetlabel", "true"):
        raise InputError("@targetLabel true marks data for regression; a classifier needs @classLabel.")
    return {tag: value == "true"} | ({"classes": words[1:]} if tag == "@classlabel" else {})


def _split(line: str, tags: dict[str, Any]) -> tuple[str, str]:
    """The values and the label. Some writers end a line with a colon even if no label follows."""
    values, colon, label = line.rpartition(":")
    has_label = bool(colon and label.strip()) and "," not in label
    if not tags.setdefault("@classlabel", has_label):
        return line.removesuffix(":"), ""
    if not has_label:
        raise InputError("the line does not end in a colon and a class label.")
    check_limit(len(label), MAX_LABEL_CHARACTERS, "characters in a label")
    return values, label.strip()


def _check_shape(x: NDArray[np.float64], tags: dict[str, Any]) -> None:
    channels = tags.setdefault("@dimension", 1 if tags.get("@univariate") else len(x))
    steps = tags.setdefault("@serieslength", x.shape[1])
    if len(x) != channels:
        raise InputError(f"found {len(x)} channels, but the file has {channels}.")
    if tags.get("@equallength") and not tags.get("@timestamps") and x.shape[1] != steps:
        raise InputError(f"found {x.shape[1]} steps, but with @equalLength true all need {steps}.")


def _class_of(label: str, classes: list[str]) -> str:
    """The declared class that ``label`` names, in the same letter case if there is one."""
    if not classes or label in classes:
        return label
    if alike := [own for own in classes if own.casefold() == label.casefold()]:
        return alike[0]
    raise InputError(f"the label {label[:40]!r} is not among those of @classLabel: {' '.join(classes):.200}")


def _plain_sample(text: str) -> NDArray[np.float64]:
    channels = [_numbers(channel.split(",")) for channel in text.split(":")]
    for number, channel in enumerate(channels, start=1):
        if len(channel) != len(channels[0]):
            raise InputError(
                f"channel {number} has {len(channel)} values, but channel 1 has {len(channels[0])}. "
                "Write ? for a missing value."
            )
    return np.array(channels)


def _stamped_sample(text: str) -> NDArray[np.float64]:
    """One step for each time at which any channel has a value. The distances between times are not kept."""
    channels = [_stamped_channel(channel) for channel in re.split(r"(?<=\))\s*:", text)]
    times = np.unique(np.concatenate([own for own, _ in channels]))
    check_limit(len(channels) * len(times), MAX_CELLS, "values")
    x = np.full((len(channels), len(times)), np.nan)
    for row, (own, values) in zip(x, channels, strict=True):
        row[np.searchsorted(times, own)] = values
    return x


def _stamped_channel(text: str) -> tuple[list[float], NDArray[np.float64]]:
    times, values = [], []
    for pair in re.split(r"(?<=\))\s*,", text):
        parts = _STAMPED_VALUE.fullmatch(pair)
        if not parts:
            raise InputError(f"with @timeStamps true a value is written (time,value), not {pair[:40]!r}.")
        times.append(_time(parts[1].strip()))
        values.append(parts[2])
    if len(set(times)) < len(times):
        raise InputError("a channel has two values at the same time.")
    return times, _numbers(values)


def _time(text: str) -> float:
    if re.fullmatch(r"[-+]?\d{1,20}(\.\d*)?", text):
        return float(text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"the time {text[:40]!r} is neither a number nor like 2004-08-10 18:00:00."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _numbers(words: list[str]) -> NDArray[np.float64]:
    values = np.empty(len(words))
    for step, word in enumerate(words):
        try:
            values[step] = np.nan if word.strip() == "?" else float(word)
        except ValueError:
            raise InputError(f"{word[:40]!r} is not a number. Write ? for a missing value.") from None
    if np.isinf(values).any():
        raise InputError("a value is infinite. Write ? for a missing value.")
    return values
