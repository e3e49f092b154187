"""The rules for a job that someone works in: one on a terminal, or an app."""

from core.codes import InputCode
from core.units import format_duration
from core.validation import quote_value
from sites.codes import RuleCode
from sites.directives.parsed import Requested
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import JobSpec
from sites.specs.wording import ask_for, either


def check_interactive(spec: JobSpec, requested: Requested, profile: Profile, found: Diagnostics) -> None:
    """Give it its time limit, and refuse what makes no sense for it."""
    rules = profile.interactive
    if not rules.enabled:
        detail = f"{profile.name} offers no interactive jobs through the gateway."
        found.error(RuleCode.INTERACTIVE_UNAVAILABLE, "interactive", detail, "Send it as an ordinary job.")
    elif spec.app and spec.app not in profile.offered_apps:
        detail = f"{profile.name} has no app {quote_value(spec.app)}."
        found.error(RuleCode.UNKNOWN_APP, "app", detail, f"Choose {either(list(profile.offered_apps) or ['none'])}.")
    most = min(filter(None, [rules.max_walltime, profile.limits.max_walltime]), default=rules.walltime)
    requested.walltime = requested.walltime or min(rules.walltime, most, profile.setup.walltime if spec.setup else most)
    if rules.max_walltime and requested.walltime > rules.max_walltime:
        detail = f"An interactive job may run {format_duration(rules.max_walltime)} on {profile.name}."
        found.error(RuleCode.WALLTIME_TOO_LONG, "walltime", detail, ask_for({"walltime": most}))
    for field, given in {"array": requested.array, "signal": requested.signal}.items():
        if given:
            detail = f"An interactive job takes no `{field}`."
            found.error(InputCode.CONFLICTING_OPTIONS, field, detail, "Leave it out.")


def agent_arguments(spec: JobSpec, profile: Profile) -> list[str]:
    """Return the command of `sites/job_folder/agent/` that runs the script."""
    return ["terminal-job", str(profile.interactive.keep_terminal)] if spec.interactive else ["app"]
