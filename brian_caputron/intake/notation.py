"""How one cell spells a number, a date, a time or a missing value."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

MISSING_TEXT = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"})
# Among numbers these can mean nothing else, whereas "none" or "-" may well be a category.
MISSING_NUMBER = frozenset(
    {text.casefold() for text in MISSING_TEXT}
    | {"none", "<null>", "missing", "nat", "n.a.", "-", "--", "–", "—", ".", "\\n", "-nan"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {"#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!", "#nombre!", "#n/d", "#¡div/0!", "#¡valor!"}
)
MARKS = (".", ",")
TRUTHS = {"true": (1.0, ""), "false": (0.0, "")}
_KINDS = {"number": "numbers", "date": "dates", "time": "durations", "category": "categories"}
_PHRASES = {",": ", decimal commas", "dmy": ", day before month", "mdy": ", month before day"}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # as East Asian keyboards type ASCII


def _number_pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{other}'’ \u00a0\u202f\u2009]\d{{3}})+|\d+"
    return re.compile(
        rf"(?P<sign>[-+−–]?)(?P<currency>[$€£¥]?) ?(?P<late_sign>-?)"
        rf"(?P<digits>(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+|(?i:inf(?:inity)?)$)"
        r"(?:[eEdD](?P<exponent>[-+−]?\d+))?\s?(?P<unit>(?:[^\d\s.,:;/_+-]\D{0,11})?)"
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_CLOCK = r"(?P<clock>(?:[T ]|, )\s*\d{1,2}:\d\d.*)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
YEAR_FIRST = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_CLOCK}")
YEAR_LAST = re.compile(
    rf"(?P<first>\d\d?)(?P<by>[-/.])(?P<second>\d\d?)(?P=by)(?P<year>\d{{4}}|\d\d){_CLOCK}"
)
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? )?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
NAMED_MONTH = re.compile(
    rf"{_WEEKDAY}(?:{_DAY}\.?[-/ ]?{_MONTH},?[-/ ]?|{_MONTH} {_DAY},?[- ])(?:\d{{4}}|\d\d){_CLOCK}", re.I
)
PERIOD = re.compile(r"(19|20)\d\d(-(0[1-9]|1[0-2])|-?Q[1-4])")
_TIME = re.compile(
    r"(?P<sign>-?)(?:(?P<days>\d{1,6}) days?,? \+?)?(?P<first>\d{1,4}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)? ?(?P<half>[ap]m)?",
    re.I,
)
_SPAN = re.compile(  # 1h 30min, or ISO 8601's PT1H30M
    r"(?:PT(?=\d)|P(?=\d+DT)|(?=\d))(?:(\d+) ?d(?:ays?)?[ T]?)?(?:(\d+) ?h(?:rs?|ours?)? ?)?"
    r"(?:(\d+) ?m(?:ins?|inutes?)? ?)?(?:(\d+(?:\.\d+)?) ?s(?:ecs?|econds?)?)?",
    re.I,
)


@dataclass(frozen=True)
class Notation:
    """How a table is written. ``dates`` is "dmy" or "mdy"; ``missing`` holds a user's marks for gaps."""

    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()

    def describe(self) -> str:
        return "".join(_PHRASES.get(own or "", "") for own in (self.decimal, self.dates))


def describe_kind(kind: str, unit: str = "") -> str:
    return f"{_KINDS[kind]} in {unit}" if unit else _KINDS[kind]


def parse_kind(text: str) -> tuple[str, str, Notation]:
    """The kind, unit and notation of one of a model's ``column_kinds_``.

    >>> parse_kind("numbers in kg, decimal commas")[:2]
    ('number', 'kg')
    """
    shown = next((own for own, phrase in _PHRASES.items() if text.endswith(phrase)), "")
    name, _, unit = text.removesuffix(_PHRASES.get(shown, "")).partition(" in ")
    kind = next((kind for kind in _KINDS if _KINDS[kind] == name), "number")
    return kind, unit, Notation(decimal=shown) if shown == "," else Notation(dates=shown or None)


def tidy(text: str) -> str:
    """One spelling for texts that look the same."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(name: str) -> str:
    """A column's name, in the form in which names are compared."""
    return tidy(name).translate(_FULL_WIDTH).casefold()


def parse_number(text: str, mark: str) -> tuple[float, str] | None:
    """The value and the unit, if ``text`` is a number with this decimal mark.

    >>> parse_number("1.234,5 kg", ","), parse_number("(12)", "."), parse_number("1,5", ".")
    ((1234.5, 'kg'), (-12.0, ''), None)
    """
    text = text if text.isascii() else text.translate(_FULL_WIDTH)
    if text.startswith("(") and text.endswith(")"):  # accountants' negative numbers
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    parts = _NUMBERS[mark].fullmatch(text)
    if parts is None:
        return None
    if parts["digits"].isalpha():
        value = math.inf
    else:
        digits = re.sub(rf"[^\d{mark}]", "", parts["digits"]).replace(",", ".")
        value = float(f"{digits}e{(parts['exponent'] or '0').replace('−', '-')}")
    negative = parts["late_sign"] or parts["sign"] not in "+"
    return -value if negative else value, parts["currency"] + parts["unit"]


def any_number(text: str) -> tuple[float, str]:
    """As ``parse_number``, with either decimal mark. The value is NaN for anything else."""
    return parse_number(text, ".") or parse_number(text, ",") or (math.nan, "")


def parse_time(text: str) -> float:
    """The seconds of a duration or a time of day; NaN for anything else.

    >>> [parse_time(text) for text in ("1:30", "1:30.5", "0:01:30", "-1 days +23:59:00", "1m 30s")]
    [5400.0, 90.5, 90.0, -60.0, 90.0]
    """
    if span := _SPAN.fullmatch(text):
        return sum(
            size * float(own or 0) for size, own in zip((86_400, 3600, 60, 1), span.groups(), strict=True)
        )
    parts = _TIME.fullmatch(text)
    if parts is None:
        return math.nan
    first = int(parts["first"])
    first = first % 12 + 12 * (parts["half"].lower() == "pm") if parts["half"] else first
    seconds = 60 * first + int(parts["second"])
    if parts["third"] or not parts["fraction"]:  # else these were minutes and seconds
        seconds = 60 * seconds + int(parts["third"] or 0)
    exact = seconds + float((parts["fraction"] or "0").replace(",", "."))
    sign = -1 if parts["sign"] else 1
    return sign * 86_400 * int(parts["days"]) + exact if parts["days"] else sign * exact


def kind_of(text: str) -> tuple[str, str]:
    """``"missing"``, ``"number"``, ``"date"``, ``"time"`` or ``"text"``, and a number's unit."""
    text = text.strip()
    if _PLAIN_NUMBER.fullmatch(text):  # most cells; the full pattern takes several times as long
        return "number", ""
    if text.casefold() in MISSING_NUMBER:
        return "missing", ""
    if not math.isnan((number := any_number(text))[0]):
        return "number", number[1]
    if YEAR_FIRST.fullmatch(text) or YEAR_LAST.fullmatch(text) or NAMED_MONTH.fullmatch(text):
        return "date", ""
    return "time" if _TIME.fullmatch(text) or _SPAN.fullmatch(text) else "text", ""


def kinds_among(texts: Collection[str]) -> Counter[str]:
    """2024-01 and 2024Q1 are dates unless there is other text among them, and 45m is a time beside 1h30m."""
    kinds = Counter(kind_of(text)[0] for text in texts)
    if kinds["text"] == sum(bool(PERIOD.fullmatch(text)) for text in texts) > 0:
        kinds["date"] += kinds.pop("text")
    if kinds["time"] and all(math.isfinite(parse_time(text)) for text in texts):
        return Counter(time=len(texts))
    return kinds


def marks_shown(texts: Iterable[str]) -> Counter[str]:
    """For each decimal mark, how many of ``texts`` are numbers with it alone. 1,234 counts for neither."""
    fitting = ([mark for mark in MARKS if parse_number(text.strip(), mark)] for text in texts)
    return Counter(marks[0] for marks in fitting if len(marks) == 1)


def shorten(text: str) -> str:
    """A user's text, quoted for a message."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def some(items: Iterable[object], most: int = 8) -> str:
    listed = [str(item) for item in items]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def some_lines(numbers: Collection[int]) -> str:
    return f"line{'s' * (len(numbers) > 1)} {some(numbers)}"
