"""The spelling of ``--hidden``."""

import re
from typing import Any

from brian_caputron.errors import InputError
from brian_caputron.model.hidden import Conv, Dense, Recurrent

_SHAPE = re.compile(r"(\d{1,9})x(\d{1,9})x(\d{1,9})")
_LAYER = re.compile(r"(\d{1,9})|recurrent(\d{1,9})|conv(\d{1,9})x(\d{1,9})")
_NUMBERS = re.compile(r"\d{1,9}(\+\d{1,9})*")
_SETTINGS = {Dense: ("delays", "reset"), Recurrent: ("delays", "reset"), Conv: ("stride", "reset")}
_FORMS = (
    "Write none, auto, or layers such as 256, 128:delays=4:reset=zero, recurrent128 or conv32x5:stride=2,64."
)


def parse_hidden(text: str) -> dict[str, Any]:
    """The ``hidden`` and ``input_shape`` of a ``CaputronNetwork``.

    >>> parse_hidden("2x34x34, conv8x5:stride=2, 64:delays=0+2+8")
    {'hidden': [Conv(8, 5, stride=2), Dense(64, delays=(0, 2, 8))], 'input_shape': (2, 34, 34)}
    """
    parts = text.replace(" ", "").lower().split(",")
    if parts in (["auto"], ["none"], ["0"]):
        return {"hidden": None if parts == ["auto"] else []}
    shape = _SHAPE.fullmatch(parts[0]) if parts[1:] else None
    try:
        layers = [_layer(part) for part in parts[bool(shape) :]]
    except InputError as error:
        raise InputError(f"--hidden {text!r}: {error}") from None
    return {"hidden": layers} | ({"input_shape": tuple(map(int, shape.groups()))} if shape else {})


def _layer(text: str) -> Dense | Conv:
    size, *settings = text.split(":")
    if not (sizes := _LAYER.fullmatch(size)):
        raise InputError(f"{size!r} is no layer. {_FORMS}")
    kind: Any = Dense if sizes[1] else Recurrent if sizes[2] else Conv
    given = {name: _value(value) for name, _, value in (own.partition("=") for own in settings)}
    if len(given) < len(settings) or not set(given) <= set(_SETTINGS[kind]):
        raise InputError(f"{size} takes {'= and '.join(_SETTINGS[kind])}=, each once. {_FORMS}")
    return kind(*map(int, filter(None, sizes.groups())), **given)


def _value(text: str) -> Any:
    if not _NUMBERS.fullmatch(text):
        return text
    return [int(number) for number in text.split("+")] if "+" in text else int(text)
