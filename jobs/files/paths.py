"""Paths within a workspace. Bytes that are not UTF-8 are carried as Python's `surrogateescape` carries them."""

from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from core.codes import InputCode
from core.validation import BadValue, quote_value
from jobs.codes import FileCode

MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 3500  # Linux takes 4,095, and the workspace's own path comes first


def as_bytes(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def from_bytes(path: bytes) -> str:
    return path.decode(errors="surrogateescape")


def readable(path: str) -> str:
    return as_bytes(path).decode(errors="replace")


def clean_path(given: object) -> str:
    """Validate a path, and remove `.` and doubled slashes. The workspace itself is the empty path."""
    if not isinstance(given, str):
        raise BadValue(f"{quote_value(given)} is not a path.", 'Give text, such as "code/train.py".')
    try:
        raw = as_bytes(given)
    except UnicodeEncodeError:
        raise BadValue("The path is not valid Unicode.", "Send it as UTF-8.", FileCode.INVALID_PATH) from None
    names = [name for name in raw.split(b"/") if name not in (b"", b".")]
    if raw.startswith(b"/") or b".." in names:
        fix = "Give a path from the workspace's root, without `..` and without a leading slash."
        raise BadValue(f"{quote_value(given)} may lead outside the workspace.", fix, InputCode.PATH_OUTSIDE_WORKSPACE)
    if b"\0" in raw:
        raise BadValue("The path holds a NUL byte.", "Remove it.", FileCode.INVALID_PATH)
    if len(raw) > MAX_PATH_BYTES or any(len(name) > MAX_NAME_BYTES for name in names):
        fix = f"Use at most {MAX_NAME_BYTES} bytes for a name, and {MAX_PATH_BYTES} for a path."
        raise BadValue(f"{quote_value(given)} is too long.", fix, FileCode.INVALID_PATH)
    return from_bytes(b"/".join(names))


def clean_name(given: object) -> str:
    if not (path := clean_path(given)):
        raise BadValue("This is the workspace itself.", "Name a file or folder in it.", FileCode.INVALID_PATH)
    return path


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


AnyPath = Annotated[str, PlainValidator(clean_path), WithJsonSchema({"type": "string"})]
InnerPath = Annotated[str, PlainValidator(clean_name), WithJsonSchema({"type": "string", "minLength": 1})]
