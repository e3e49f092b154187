"""Reading tables as spreadsheet programs save them, and writing CSV that is safe to open in one."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from typing import Any

from core.codes import InputCode
from core.errors import Malformed, Problem

MAX_BYTES = 4 << 20
MAX_UNPACKED_BYTES = 32 << 20
MAX_COLUMNS = 100

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells

# A spreadsheet takes a leading =, +, - or @ for a formula, and may split a cell at a semicolon or a tab.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"(?= *+[\"'=+@-])"


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Write CSV in which no text can be read as a formula. `tables_in` gives the same text back."""
    protect = partial(re.sub, _CELL_START + _FORMULA, r"\1'")
    text = io.StringIO()
    csv.writer(text).writerows([protect(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()


def tables_in(data: bytes) -> Iterator[Iterator[Row]]:
    """Yield each way to read a file: a workbook's sheets, or CSV with each delimiter. Empty rows are left out."""
    if len(data) > MAX_BYTES:
        raise _unreadable(f"The file is larger than {MAX_BYTES >> 20} MiB.", "Split it.")
    if data.startswith(b"PK\x03\x04"):
        yield from _sheets(data)
        return
    from charset_normalizer import from_bytes  # not for every process that writes CSV

    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or "\0" in str(text):
        raise _unreadable("The file is neither CSV nor xlsx.", "Save it as “CSV UTF-8” or as an Excel workbook.")
    for delimiter in ",;\t|":
        yield _csv_rows(str(text), delimiter)


def _csv_rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from _filled([re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", cell) for cell in row] for row in reader)
    except csv.Error as error:
        raise _unreadable(f"Line {reader.line_num} cannot be read: {error}.", "Look for an open quote.") from None


def _sheets(data: bytes) -> Iterator[Iterator[Row]]:
    import openpyxl  # it takes a third of a second to load

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise _unreadable(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB.", "Split it.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it does not know
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            tables = [list(_sheet_rows(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except Malformed:
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise _unreadable("The file is no readable xlsx workbook.", "Save it again as xlsx or as CSV.") from None
    yield from map(iter, tables)


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    rows = sheet.iter_rows(values_only=True)
    for number, row in zip(range(1, 2**20 + 1), rows, strict=False):
        if any(cells := [_as_text(value).strip() for value in row[:MAX_COLUMNS]]):
            yield number, cells


def _as_text(value: object) -> str:
    if isinstance(value, date):
        return f"{value:%F}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _filled(rows: Iterable[list[str]]) -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        if any(cells := [cell.strip() for cell in row]):
            yield number, cells


def _unreadable(detail: str, fix: str) -> Malformed:
    return Malformed(Problem(InputCode.INVALID_VALUE, detail, fix, "file"))
