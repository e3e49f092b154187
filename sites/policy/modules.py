"""The modules that a job loads, by its request and in its script."""

import re
from typing import NamedTuple

from core.validation import nearest, quote_value
from sites.codes import AdviceCode, RuleCode
from sites.directives.text import commands_with
from sites.profiles.model import Profile
from sites.specs.diagnostics import MAX_PER_CODE, Diagnostics
from sites.specs.wording import either

_OTHER_VERBS = {"av", "avail", "list", "purge", "reset", "restore", "save", "show", "spider", "swap", "unload", "use"}


class Load(NamedTuple):
    name: str
    about: str | int  # the request's field, or the script's line


def loads(requested: list[str], script: str, found: Diagnostics) -> list[Load]:
    """List the modules that the job loads, in order and each once."""
    result = {name: Load(name, f"modules.{index}") for index, name in enumerate(requested)}
    for line, (program, *words) in commands_with(script, r"\b(?:module|ml)\b"):
        words = [word for word in words if re.match(r"[\w$]", word) and ">" not in word]
        verb = words[0] if words else None
        if program not in ("module", "ml"):
            continue
        if verb == "purge" and requested:
            detail = f"This unloads {either(requested)}, which jobgate loads before the script starts."
            found.warn(AdviceCode.MODULES_PURGED, line, detail, "Remove the line, or load the modules after it.")
        names = words[1:] if verb in ("load", "add") else words if program == "ml" and verb not in _OTHER_VERBS else []
        for name in names:
            result.setdefault(name, Load(name, line))
    return list(result.values())


def oldest_cuda(loaded: list[Load]) -> str | None:
    found = (re.search(r"(?:^|/)cuda(?:toolkit)?[/-]([0-9]{1,2})(\.[0-9])?", load.name.lower()) for load in loaded)
    return min((each[1] + (each[2] or ".9") for each in found if each), key=float, default=None)


def check_modules(loaded: list[Load], profile: Profile, found: Diagnostics, *, gpu_job: bool) -> list[str]:
    """Return the modules for the wrapper to load: those of the request, each after its prerequisite."""
    names = {load.name for load in loaded}
    requested = [load.name for load in loaded if isinstance(load.about, str)]
    unsure = any("$" in name for name in names)
    for load in loaded:
        if "$" not in load.name and load.name not in profile.modules:
            _unknown(load, profile, found)
    if gpu_job and profile.advice.cuda_module and not unsure and not any("cuda" in name.lower() for name in names):
        example = next((name for name in profile.modules if "cuda" in name.lower()), "cuda")
        detail = "The job loads no CUDA module, and those of your own shell do not reach it, even with -V."
        found.warn(AdviceCode.CUDA_MODULE_MISSING, "modules", detail, f"Add {example} to `modules`, or load it.")
    order: list[str] = []
    earlier: set[str] = set()
    for load in loaded:
        choices = profile.modules[load.name].requires if load.name in profile.modules else []
        by_request = isinstance(load.about, str)
        present = [name for name in choices if name in (requested if by_request else earlier)]
        families = {name.rpartition("/")[0] for name in choices}
        # The only choice is added, unless it would clash with another version that the job loads.
        if len(choices) == 1 and not present and not any(name.rpartition("/")[0] in families for name in names):
            order += choices
        elif choices and not present and (by_request or not unsure):
            detail = f"{load.name} needs {either(choices)} to be loaded first."
            found.error(
                RuleCode.MODULE_REQUIRES, load.about, detail, f"Load {choices[0]} before it, and no other version."
            )
        order += [*present[:1], load.name] if by_request else []
        earlier.add(load.name)
    return list(dict.fromkeys(order)) if profile.environment.has_modules else []


def _unknown(load: Load, profile: Profile, found: Diagnostics) -> None:
    if not profile.environment.has_modules:
        detail = f"{profile.name} has no modules, so {quote_value(load.name)} is not loaded."
        found.warn(AdviceCode.UNKNOWN_MODULE, load.about, detail, "Remove it: the software is installed as packages.")
    elif found.counts[AdviceCode.UNKNOWN_MODULE] < MAX_PER_CODE:
        match = nearest(load.name, profile.modules, cutoff=0.6)
        detail = (
            f"The profile of {profile.name} does not list the module {quote_value(load.name)}, though it may exist."
        )
        fix = f"Use {match}, if that is what you meant." if match else "Check its name with `module avail` in a job."
        found.warn(AdviceCode.UNKNOWN_MODULE, load.about, detail, fix)
