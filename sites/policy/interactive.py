"""The rules for a job that runs on a terminal."""

from sites.codes import InputCode, RuleCode
from sites.findings import Findings
from sites.policy.wording import ask_for
from sites.profiles import Profile
from sites.scripts.wishes import Wishes
from sites.spec import JobSpec
from sites.units import format_duration

ON_TERMINAL = "exec </dev/tty >/dev/tty 2>&1"


def settle_interactive(spec: JobSpec, wishes: Wishes, profile: Profile, found: Findings) -> None:
    """Give it its time limit, and refuse what cannot wait on a terminal."""
    rules = profile.interactive
    if not rules.enabled:
        detail = f"{profile.name} offers no interactive jobs through the gateway."
        found.error(RuleCode.INTERACTIVE_UNAVAILABLE, "interactive", detail, "Send it as an ordinary job.")
    most = min(filter(None, [rules.max_walltime, profile.limits.max_walltime]), default=rules.walltime)
    wishes.walltime = wishes.walltime or min(rules.walltime, most, profile.setup.walltime if spec.setup else most)
    if rules.max_walltime and wishes.walltime > rules.max_walltime:
        detail = f"An interactive job may run {format_duration(rules.max_walltime)} on {profile.name}."
        found.error(RuleCode.WALLTIME_TOO_LONG, "walltime", detail, ask_for({"walltime": most}))
    waits = {"hold": spec.hold or wishes.hold, "depends_on": spec.depends_on, "after": spec.after}
    waits |= {"singleton": wishes.singleton}
    for field, given in (waits | {"array": wishes.array, "signal": wishes.signal}).items():
        if given:
            found.error(
                InputCode.CONFLICTING_OPTIONS, field, f"An interactive job takes no `{field}`.", "Leave it out."
            )
