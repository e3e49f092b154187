"""The cells of the accounts' spreadsheet that have a syntax: job classes, dates and lists of people."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from dateutil import parser

from core.validation import BadValue, quote_value
from sites.specs.grant import JobClass

MAX_CLASSES_LENGTH = 4000

# KEY=VALUE, up to the next key or to a sign that ends the class.
_PART = re.compile(
    r"""[\s,]*+((?:gpu[ -])?\w++)\s*+=[ \t]*+("(?:[^"\\]|\\.)*+"|[^=;|\n]*?)
    (?=[ \t,]*+(?:$|[;|\n])|[ \t,]++(?:gpu[ -])?\w++\s*+=)[ \t,]*+([;|\n]?)\s*+""",
    re.VERBOSE | re.IGNORECASE,
)


def read_job_classes(text: str) -> list[dict[str, str]]:
    if len(text) > MAX_CLASSES_LENGTH:
        raise BadValue(f"The cell has more than {MAX_CLASSES_LENGTH} characters.", "Give fewer classes.")
    fix = "Write classes such as `gpus=1 memory=32G disk=100G`, with a | between two."
    classes: list[dict[str, str]] = [{}]
    place = 0
    while place < len(text):
        if not (part := _PART.match(text, place)):
            raise BadValue(f"{quote_value(text[place:])} is not a job class.", fix)
        key = re.sub("[ -]", "_", part[1].lower())
        if key in classes[-1]:
            raise BadValue(f"A class has {quote_value(key)} twice.", fix)
        classes[-1][key] = part[2]
        if part[2].startswith('"'):
            with suppress(ValueError):
                classes[-1][key] = json.loads(part[2])
        if part[3]:
            classes.append({})
        place = part.end()
    return [each for each in classes if each]


def write_job_classes(classes: Iterable[JobClass]) -> str:
    def part(key: str, value: object) -> str:
        is_plain = re.fullmatch(r"[\w.+-]+", str(value))
        return f"{key}={value if is_plain else json.dumps(value, ensure_ascii=False)}"

    parts = (each.model_dump(mode="json", exclude_defaults=True).items() for each in classes)
    return " | ".join(" ".join(part(*item) for item in each) for each in parts)


def read_date(text: str) -> date:
    """Read a date with its year in full. Whatever could be either of two dates is refused."""
    fix = "Write it as 2027-09-30."
    readings = set()
    if len(text) <= 40 and re.search(r"(?<!\d)\d{4}(?!\d)|^\d{8}$", text):
        # The year first means year, month, day everywhere, and dots mean day, month, year.
        orders = [False] if re.match(r"\d{4}", text) else [True] if re.match(r"\d\d?\. ?\d", text) else [False, True]
        with suppress(ValueError, OverflowError):
            # Two defaults, so that a missing day or month shows.
            defaults = (datetime(2000, 1, 1), datetime(2000, 3, 3))  # noqa: DTZ001
            readings = {
                parser.parse(text, default=default, dayfirst=order, ignoretz=True).date()
                for default in defaults
                for order in orders
            }
    if not readings:
        raise BadValue(f"{quote_value(text)} is not a date with a year of four digits.", fix)
    if len(readings) > 1:
        raise BadValue(f"{quote_value(text)} could be {min(readings)} or {max(readings)}.", fix)
    return readings.pop()


def read_people(text: str) -> list[str]:
    """Split a list of addresses, which may be a mail's recipients with their names."""
    named = re.findall(r"<([^<>]*)>", text)
    if named and len(named) == text.count("@"):
        return named
    return re.findall(r"[^\s,;|]+", text)
