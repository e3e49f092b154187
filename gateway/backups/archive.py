"""A backup's file: a zip, whose checksums show damage."""

import shutil
import zlib
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated
from uuid import UUID
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

FORMAT = 1
MANIFEST = "jobgate-backup.json"
DATABASE = "database.sqlite3"


class BackupError(Exception):
    """The message is for the operator."""


class Format(BaseModel):
    format: int
    version: str


class Manifest(Format):
    id: UUID
    made_at: Annotated[datetime, AwareDatetime]
    secret_keys: list[Annotated[str, Field(pattern=r"^[^\r\n]+$")]] = Field(min_length=1)


def pack(file: IO[bytes], manifest: Manifest, database: Path) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        archive.write(database, DATABASE)


def unpack(file: Path, database: Path) -> Manifest:
    try:
        with ZipFile(file) as archive:
            text = archive.read(MANIFEST)
            if (header := Format.model_validate_json(text)).format > FORMAT:
                raise too_new(header)
            with archive.open(DATABASE) as packed, database.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        return Manifest.model_validate_json(text)
    except (KeyError, ValidationError) as error:
        raise BackupError("The file is not a backup of jobgate.") from error
    except (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise BackupError(f"The file is cut short or damaged, or is no backup: {error}.") from error


def too_new(header: Format) -> BackupError:
    return BackupError(f"The backup is of a newer jobgate ({header.version}). Install that version or a later one.")
