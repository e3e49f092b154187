"""Cutting a script's directive lines into words."""

import re
from typing import NamedTuple

from core.codes import InputCode
from core.validation import BadValue, quote_value
from sites.specs.diagnostics import Diagnostics

MAX_DIRECTIVE_BYTES = 2**16

DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"  # what web pages and word processors make of a hyphen


class Word(NamedTuple):
    text: str
    line: int


class Line(NamedTuple):
    number: int
    text: str  # after the prefix


def words(lines: list[Line], found: Diagnostics, pieces: re.Pattern[str], *, backslash_escapes: bool) -> list[Word]:
    """Split the lines. The groups of `pieces`: escaped, in double quotes, in single quotes, plain, space, other."""
    if sum(len(line.text) + 1 for line in lines) > MAX_DIRECTIVE_BYTES:
        detail = "The directives are longer than 64 KiB in all."
        found.error(InputCode.SCRIPT_TOO_LARGE, lines[-1].number, detail, "Keep only the ones that the job needs.")
        return []
    result: list[Word] = []
    for line in lines:
        with found.reading(line.number):
            result += [Word(text, line.number) for text in _split(line.text, pieces, backslash_escapes)]
    return result


def _split(text: str, pattern: re.Pattern[str], backslash_escapes: bool) -> list[str]:
    result: list[list[str]] = [[]]
    for piece in pattern.finditer(text):
        escaped, double, single, plain, space, other = piece.groups()
        if other == "#":
            break
        if other:
            raise BadValue(f"The quote {other} is not closed.", "Close it on the same line.")
        if space:
            result.append([])
        elif plain and (odd := re.search(rf"^[{DASHES}]|[\xa0\u200b\u202f\u201c\u201d]", plain)):
            detail = (
                f"{quote_value(plain)} holds the character U+{ord(odd[0]):04X}, as text copied from a web page may."
            )
            raise BadValue(detail, "Type the line again with plain hyphens, spaces and quotes.")
        else:
            quoted = double or single or ""
            result[-1].append(escaped or plain or (re.sub(r"\\(.)", r"\1", quoted) if backslash_escapes else quoted))
    return ["".join(pieces) for pieces in result if pieces]
