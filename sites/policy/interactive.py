"""The rules for a job that runs on a terminal."""

from core.codes import InputCode
from core.units import format_duration
from sites.codes import RuleCode
from sites.directives.parsed import Requested
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import JobSpec
from sites.specs.wording import ask_for

ON_TERMINAL = "exec </dev/tty >/dev/tty 2>&1"


def check_interactive(spec: JobSpec, requested: Requested, profile: Profile, found: Diagnostics) -> None:
    """Give it its time limit, and refuse what cannot wait on a terminal."""
    rules = profile.interactive
    if not rules.enabled:
        detail = f"{profile.name} offers no interactive jobs through the gateway."
        found.error(RuleCode.INTERACTIVE_UNAVAILABLE, "interactive", detail, "Send it as an ordinary job.")
    most = min(filter(None, [rules.max_walltime, profile.limits.max_walltime]), default=rules.walltime)
    requested.walltime = requested.walltime or min(rules.walltime, most, profile.setup.walltime if spec.setup else most)
    if rules.max_walltime and requested.walltime > rules.max_walltime:
        detail = f"An interactive job may run {format_duration(rules.max_walltime)} on {profile.name}."
        found.error(RuleCode.WALLTIME_TOO_LONG, "walltime", detail, ask_for({"walltime": most}))
    waits = {"hold": spec.hold or requested.hold, "depends_on": spec.depends_on, "after": spec.after}
    waits |= {"singleton": requested.singleton}
    for field, given in (waits | {"array": requested.array, "signal": requested.signal}).items():
        if given:
            found.error(
                InputCode.CONFLICTING_OPTIONS, field, f"An interactive job takes no `{field}`.", "Leave it out."
            )
