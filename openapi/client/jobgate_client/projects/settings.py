"""`jobgate.toml`, which describes a project once. Options on the command line win over it."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from jobgate_client.errors import JobgateError

FILE_NAME = "jobgate.toml"
MOST_BYTES = 1 << 20


class Resources(Struct):
    gpus: int | None = None
    gpu_memory: str | None = None
    gpu_model: str | None = None
    gpu_vendor: str | None = None
    compute_capability: str | float | None = None
    cpus: int | None = None
    memory: str | None = None
    disk: str | None = None
    walltime: str | None = None
    nodes: int | None = None
    tasks: int | None = None
    queue: str | None = None


class Environment(Struct):
    requirements: str | None = None
    image: str | None = None
    modules: list[str] = []


class Run(Struct):
    outputs: list[str] = []
    mounts: dict[str, str] = {}


class Settings(Struct):
    resources: Resources = field(default_factory=Resources)
    environment: Environment = field(default_factory=Environment)
    run: Run = field(default_factory=Run)


_TABLES: dict[str, type[Struct]] = {"resources": Resources, "environment": Environment, "run": Run}


def read_text(path: Path) -> str:
    if path.stat().st_size > MOST_BYTES:
        raise JobgateError(f"{path.name} is larger than 1 MiB.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise JobgateError(f"{path.name} is not UTF-8. Save it as that.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise JobgateError(f'{path.name} is not TOML: {error}. Sizes and times go in quotes, as in "2h".') from None


def read_settings(root: Path) -> Settings:
    """Read the folder's file. Without one, nothing is set."""
    if not (root / FILE_NAME).exists():
        return Settings()
    data = read_toml(root / FILE_NAME)
    _require_known(data, Settings, "")
    for name, table in data.items():
        if isinstance(table, dict):
            _require_known(table, _TABLES[name], f"{name}.")
    try:
        settings = msgspec.convert(data, Settings)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        problem = re.sub(r"`| \| null", "", problem).replace("str", "text in quotes").replace("int", "a whole number")
        raise JobgateError(f"{FILE_NAME}: {key.removesuffix('`')}: {problem}.") from None
    if settings.environment.requirements and settings.environment.image:
        raise JobgateError(f"{FILE_NAME}: environment.image: give either it or environment.requirements.")
    for name, path in settings.run.mounts.items():
        if not path.startswith(":"):
            raise JobgateError(
                f'{FILE_NAME}: run.mounts.{name}: start a path in the workspace with a colon, as ":{path}".'
            )
    return settings


def _require_known(table: dict[str, Any], model: type[Struct], prefix: str) -> None:
    known = model.__struct_fields__
    for key in table.keys() - known:
        meant = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.5)
        fix = f"Did you mean {meant[0]}?" if meant else f"The keys here are {', '.join(known)}."
        raise JobgateError(f"{FILE_NAME}: {prefix}{key}: there is no such key. {fix}")


def with_settings(request: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Add the file's resources, modules and mounts to a request. They are not meant for a setup job or a driver."""
    stated = {name: value for name, value in msgspec.structs.asdict(settings.resources).items() if value is not None}
    is_small = request.get("setup") or request.get("driver")
    return request | {
        "resources": ({} if is_small else stated) | request.get("resources", {}),
        "modules": list(dict.fromkeys([*settings.environment.modules, *request.get("modules", [])])),
        "mounts": {name: path.removeprefix(":") or "." for name, path in settings.run.mounts.items()},
    }
