"""Sizes, times and version numbers as people type them. Sizes are held in MiB, times in seconds."""

import math
import re
from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

from core.validation import LARGEST, BadValue, quote_value

_NUMBER = r"(?:[0-9]{1,15}(?:[.,][0-9]{1,15})?|[.,][0-9]{1,15})"
_BYTES = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40, "p": 2**50}
_SIZE = re.compile(rf"({_NUMBER})\s*(?:([kmgtp])(?:i?b?|i?bytes?|[a-z]{{3}}bytes?)|b|bytes?)")
_SECONDS = {
    name: Decimal(seconds)
    for names, seconds in {
        "ms": "0.001",
        "s sec secs second seconds": "1",
        "m min mins minute minutes": "60",
        "h hr hrs hour hours": "3600",
        "d day days": "86400",
        "w week weeks": "604800",
    }.items()
    for name in names.split()
}
_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)[\s,]*")
_CLOCK = re.compile(r"(?:(\d{1,9})-(\d{1,9})(?::(\d{1,9}))?(?::(\d{1,9}))?)|(\d{1,9}):(\d{1,9}):(\d{1,9})")
_ISO = re.compile(rf"p((?:{_NUMBER}[wd])*)(?:t((?:{_NUMBER}[hms])+))?")


def _tidy(value: object) -> str:
    return str(value).strip().lower() if isinstance(value, str | int | float) and len(str(value)) < 80 else ""


def _number(text: str) -> Decimal:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        decimal = text.replace(",", ".").rstrip("0").rstrip(".") if text.endswith("0") else text.replace(",", ".") + "0"
        fix = f"Write {text.replace(',', '')} or {decimal}."
        raise BadValue(f"The comma in {text} may mark thousands or decimals.", fix)
    return Decimal(text.replace(",", "."))


def parse_size(value: object) -> int:
    """Parse a size that a person has typed into MiB. In much of Europe, 1.500 is one and a half thousand."""
    if found := re.match(r"([1-9]\d{0,2})\.(\d{3})(?!\d)", _tidy(value)):
        decimal = found[0].rstrip("0").rstrip(".") if found[0].endswith("0") else f"{found[0]}0"
        raise BadValue(
            f"The dot in {found[0]} may mark thousands or decimals.", f"Write {found[1]}{found[2]} or {decimal}."
        )
    return parse_profile_size(value)


def parse_profile_size(value: object) -> int:
    """Parse a size into MiB, where a dot always marks decimals.

    G, GB and GiB all mean 1024 MiB, as on the schedulers. A part of a MiB is rounded up.
    """
    text = _tidy(value)
    if re.fullmatch(_NUMBER, text):
        raise BadValue(f"The size {quote_value(value)} has no unit.", f'Add one, as in "{text}G" or "{text}M".')
    if not (found := _SIZE.fullmatch(text)):
        raise BadValue(f"{quote_value(value)} is not a size.", 'Give a number and a unit, such as "16G" or "500M".')
    mib = math.ceil(_number(found[1]) * _BYTES[found[2] or ""] / 2**20)
    if mib > LARGEST:
        raise BadValue(f"The size {quote_value(value)} is too large.", 'Give at most "2047T".')
    return mib


def parse_interval(value: object) -> float:
    text = _tidy(value)
    if re.fullmatch(_NUMBER, text):
        raise BadValue(f"The time {quote_value(value)} has no unit.", f'Add one, as in "{text}m" or "{text}h".')
    if found := re.fullmatch(r"(\d+):(\d+)", text):
        fix = f'Write "{found[1]}h{found[2]}m" or "{found[1]}m{found[2]}s".'
        raise BadValue(f"{quote_value(value)} may mean hours and minutes, or minutes and seconds.", fix)
    if found := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = found.groups("0")[:4] if found[1] else ("0", *found.groups()[4:])
        text = f"{days}d{hours}h{minutes}m{seconds}s"
    elif found := _ISO.fullmatch(text):
        text = "".join(found.groups(""))
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text) or any(unit not in _SECONDS for _, unit in parts):
        raise BadValue(f"{quote_value(value)} is not a time.", 'Give one such as "90m", "1h30m" or "2-00:00:00".')
    total = sum(_number(number) * _SECONDS[unit] for number, unit in parts)
    if not total:
        raise BadValue("The time is zero.", 'Give a longer one, such as "10m".')
    if total > LARGEST:
        raise BadValue(f"The time {quote_value(value)} is too long.", 'Give at most "24855d".')
    return float(total)


def parse_duration(value: object) -> int:
    return math.ceil(parse_interval(value))


def parse_version(value: object) -> str:
    """Parse a compute capability or a CUDA version into MAJOR.MINOR."""
    text = _tidy(value)
    dotted = re.fullmatch(r"([0-9]{1,2})[.,]([0-9])|1?[0-9]", text)
    if not (found := dotted or re.fullmatch(r"(?:sm_?|compute_)?([0-9]{1,2})([0-9])", text)):
        raise BadValue(f"{quote_value(value)} is not a version.", 'Give one such as "6.1" or "8.0".')
    return f"{int(found[1] or text)}.{found[2] or 0}"


def format_size(mib: int) -> str:
    for unit, size in (("T", 2**20), ("G", 2**10)):
        if mib and mib % size == 0:
            return f"{mib // size}{unit}"
    return f"{mib}M"


def readable_size(mib: int) -> str:
    """Format a size with up to two decimals, as someone may have typed it. It is never rounded to another size."""
    for unit, size in (("T", 2**20), ("G", 2**10)):
        text = f"{round(mib / size, 2):g}{unit}"
        if mib >= size and parse_profile_size(text) == mib:
            return text
    return format_size(mib)


def format_duration(seconds: int) -> str:
    parts = {"d": seconds // 86400, "h": seconds // 3600 % 24, "m": seconds // 60 % 60, "s": seconds % 60}
    return "".join(f"{count}{unit}" for unit, count in parts.items() if count) or "0s"


def _as_text(description: str, *examples: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "description": description, "examples": list(examples)})


_A_TIME = _as_text("A time with a unit.", "90m", "1h30m", "2-00:00:00", "PT2H")

_A_SIZE = _as_text("A size with a unit. G, GB and GiB all mean 1024 MiB.", "16G", "500 MB")
Size = Annotated[int, BeforeValidator(parse_size), PlainSerializer(format_size, return_type=str), _A_SIZE]
ProfileSize = Annotated[
    int, BeforeValidator(parse_profile_size), PlainSerializer(format_size, return_type=str), _A_SIZE
]
Duration = Annotated[int, BeforeValidator(parse_duration), PlainSerializer(format_duration, return_type=str), _A_TIME]
Interval = Annotated[
    float,
    BeforeValidator(parse_interval),
    PlainSerializer(lambda seconds: f"{seconds:.12g}s", return_type=str),
    _A_TIME,
]
Version = Annotated[str, BeforeValidator(parse_version), WithJsonSchema({"type": ["string", "number"]})]
