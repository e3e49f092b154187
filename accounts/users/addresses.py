"""Mail addresses as people type and paste them."""

import csv
import re
from typing import Annotated

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import AfterValidator, Field

from core.validation import BadValue, Line, quote_value

MAX_LENGTH = 254

_WITH_NAME = re.compile(r"([^<>]*)<([^<>]+)>[,;]?")
_MAIL_HEADING = re.compile(r"[\w '\u2019-]*\b(e-?)?mail[\w ()-]*:?", re.IGNORECASE)
_STAFF_HEADING = re.compile(r"supervis|tutor|advis|teach|lectur|instruct|mentor|profess|betreu|dozent", re.IGNORECASE)
_INVISIBLE = "\ufeff\u200b"


def clean_address(text: str) -> str:
    """Return the address in lower case, from `name@example.edu` or `Name <name@example.edu>`."""
    address = text.strip().strip(_INVISIBLE).lower()
    if (found := _WITH_NAME.fullmatch(address)) and ("@" not in found[1] or found[1].strip("\"' ") == found[2]):
        address = found[2].strip()
    address = address.removeprefix("mailto:")
    try:
        validate_email(address if len(address) <= MAX_LENGTH else "")
    except ValidationError:
        raise BadValue(f"{quote_value(text)} is not a mail address.", "Give one such as name@example.edu.") from None
    return address


Address = Annotated[Line, Field(max_length=2 * MAX_LENGTH), AfterValidator(clean_address)]


def addresses_in(text: str) -> list[str]:
    """Extract the students' addresses from a spreadsheet's rows, or from a mail's list of recipients.

    Whatever could be read in two ways is refused.
    """
    lines = [(number, line.strip(_INVISIBLE)) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if re.search(r"\w", line)]
    if not lines:
        return []
    delimiter = next((each for each in "\t;|" if each in lines[0][1]), ",")
    column = _column_of_students(lines[0][1], delimiter)
    rows = []
    for number, line in lines if column is None else lines[1:]:
        cells = _cells(line, delimiter)
        is_row = column is not None and len(cells) > 1
        found = _addresses_in_line("".join(cells[column:][:1]) if is_row else line, number)
        if not found:
            raise BadValue(f"Line {number}, {quote_value(line)}, has no mail address.", "Add it, or drop the line.")
        rows.append(found)
        if len(found) > 1 and _looks_like_columns(line, rows):
            fix = "Paste only the students' column, or add a first line that names the columns."
            raise BadValue(f"Line {number} has {len(found)} addresses. Which is the student's?", fix)
    return [address for row in rows for address in row]


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
    except csv.Error as error:
        raise BadValue(f"{quote_value(line)} cannot be read: {error}.", "Paste one student on each line.") from None


def _column_of_students(first_line: str, delimiter: str) -> int | None:
    """Return the column that a heading gives for the students' addresses, or None if the line is no heading."""
    if "@" in first_line:
        return None
    headings = {n: cell for n, cell in enumerate(_cells(first_line, delimiter)) if _MAIL_HEADING.fullmatch(cell)}
    if not headings:
        return None
    columns = [n for n, cell in headings.items() if not _STAFF_HEADING.search(cell)]
    columns = [n for n in columns if "student" in headings[n].lower()] or columns
    if len(columns) != 1:
        detail = f"The first line does not say which addresses are the students': {quote_value(first_line)}."
        raise BadValue(detail, "Paste only the students' column.")
    return columns[0]


def _addresses_in_line(line: str, number: int) -> list[str]:
    found = []
    for cell in re.split(r"""[\t,;|<>"()\[\]]|mailto:""", line):
        words = [word.strip(f"'{_INVISIBLE}") for word in cell.split()]
        for place, word in enumerate(words):
            if "@" in word and _may_begin_an_address(words[:place]):
                detail = f"Line {number}, {quote_value(cell.strip())}, may be one address with a space in it."
                raise BadValue(detail, "Remove the space, or write it as Name <name@example.edu>.")
        found += [word for word in words if "@" in word]
    return found


def _may_begin_an_address(words_before: list[str]) -> bool:
    """Return False for what is plainly a full name, a number, a label or another address."""
    if not words_before:
        return False
    last = words_before[-1]
    if "@" in last or last.endswith(":") or not re.search(r"[^\W\d_]", last):
        return False
    return len(words_before) == 1 or not last[0].isupper() or last.endswith((".", "-", "_"))


def _looks_like_columns(line: str, rows: list[list[str]]) -> bool:
    """Tell a row with a student and a supervisor from a line of recipients. `rows` ends with the line's addresses."""
    is_header_of_mail = "\t" not in line and line.count("<") == line.count("@")
    has_other_cells = any(cell.strip() and "@" not in cell for cell in re.split("[,;|]", line))
    repeats = len(rows) > 1 and len(rows[-2]) == len(rows[-1]) and bool({*rows[-2]} & {*rows[-1]})
    return repeats or "\t" in line.strip() or (has_other_cells and not is_header_of_mail)
