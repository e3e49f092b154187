"""Giving a script the variables and commands of the scheduler that it was written for."""

from dataclasses import dataclass, field

from sites.codes import AdviceCode
from sites.directives.dialect import Dialect, Dialects, JobFacts
from sites.directives.parsed import Requested
from sites.directives.text import calls, code_lines
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics


@dataclass(frozen=True)
class Supplies:
    before: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)


def translate(
    script: str, requested: Requested, job: JobFacts, profile: Profile, dialects: Dialects, found: Diagnostics
) -> Supplies:
    native = dialects.native
    foreign = dialects.of(requested) if requested.dialect else _dialect_by_use(script, dialects)
    if foreign is native:
        return Supplies()
    variables = foreign.variables(job, native)
    detail = (
        f"The script is written for {foreign.title}, and {profile.name} runs {native.title}. Its directives are "
        "translated and its usual variables supplied."
    )
    found.warn(AdviceCode.SCRIPT_TRANSLATED, "script", detail, "Check that the placement is what you meant.")
    missing = [(line, f"${name}") for line, name in _uses(script, foreign) if name not in variables]
    lacking = [*foreign.commands, *(name for name in foreign.launchers if name not in native.stand_ins)]
    for line, name in sorted({*missing, *calls(script, *lacking)}):
        detail = f"{name[:80]} is not supplied on {profile.name}."
        found.warn(AdviceCode.NOT_TRANSLATED, line, detail, "Change the line, unless it can do without.")
    return Supplies(
        [export(variables)], {name: text for name, text in native.stand_ins.items() if name in foreign.launchers}
    )


def _dialect_by_use(script: str, dialects: Dialects) -> Dialect:
    """Tell from its variables and launchers which scheduler a script without directives was written for."""
    for dialect in dialects.foreign:
        if _uses(script, dialect) or (dialect.launchers and any(calls(script, *dialect.launchers))):
            return dialect
    return dialects.native


def export(variables: dict[str, object]) -> str:
    return "export " + " ".join(f"{name}={value}" for name, value in variables.items())


def _uses(script: str, dialect: Dialect) -> list[tuple[int, str]]:
    pattern = dialect.variable_pattern
    lines = code_lines(script) if pattern.search(script) else ()
    return [(number, name) for number, code in lines for name in pattern.findall(code)]
