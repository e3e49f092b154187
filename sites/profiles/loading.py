"""Finding a profile and reading its TOML."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import create_model

from core.codes import InputCode
from core.errors import Malformed, Problem
from core.validation import nearest, quote_value, validate
from sites.profiles.consistency import inconsistencies
from sites.profiles.model import AnyCase, Profile, optional_table
from sites.schedulers.registry import SCHEDULERS

BUNDLED = Path(__file__).with_name("bundled")
MAX_BYTES = 2**20

_TABLES: dict[str, Any] = {name: (scheduler.settings_model, optional_table()) for name, scheduler in SCHEDULERS.items()}
_SCHEDULER_NAME: Any = Literal[tuple(SCHEDULERS)]
ProfileFile = create_model(
    "Profile",
    __base__=Profile,
    __doc__="What a cluster offers and allows.",
    scheduler=Annotated[_SCHEDULER_NAME, AnyCase],
    **_TABLES,
)


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def load_profile(name_or_path: str) -> Profile:
    return parse_profile(profile_text(name_or_path))


def profile_text(name_or_path: str) -> str:
    """Return the text of a bundled profile or of a file. It refers to no other file, bundled profiles aside."""
    name = name_or_path.strip().lower()
    try:
        path = BUNDLED / f"{name}.toml" if name in bundled_names() else Path(name_or_path).expanduser()
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_BYTES + 1)
    except UnicodeDecodeError:
        raise Malformed(Problem(InputCode.INVALID_VALUE, "The profile is not UTF-8.", "Save it as UTF-8.")) from None
    except OSError as error:
        detail = f"{quote_value(name_or_path)} is not a bundled profile, nor a file that can be read: {error.strerror}."
        raise Malformed(Problem(InputCode.UNKNOWN_PROFILE, detail, _bundled_fix(name))) from None


def parse_profile(text: str) -> Profile:
    data = _read_toml(text)
    if (base := data.get("based_on")) is not None:
        if base not in bundled_names():
            detail = f"{quote_value(base)} is not a bundled profile."
            raise Malformed(Problem(InputCode.UNKNOWN_PROFILE, detail, _bundled_fix(str(base)), "based_on"))
        data = _merge(_read_toml(profile_text(base)), data)
    profile = validate(ProfileFile, data)
    if problems := list(inconsistencies(profile)):
        raise Malformed(*problems)
    return profile


def _bundled_fix(name: str) -> str:
    if match := nearest(name, bundled_names(), cutoff=0.7):
        return f"Use `{match}`, if that is what you meant."
    return f"The bundled ones are: {', '.join(bundled_names())}."


def _read_toml(text: str) -> dict[str, Any]:
    if len(text) > MAX_BYTES:
        raise Malformed(Problem(InputCode.INVALID_VALUE, "The profile is larger than 1 MiB.", "Shorten it."))
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        fix = 'Correct that place. Sizes and times go in quotes, as in "16G".'
        raise Malformed(Problem(InputCode.INVALID_VALUE, f"The profile is not TOML: {error}.", fix)) from None


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merge changes into a profile. Tables merge; anything else, a list too, is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged
