"""Reading what a script asks for, whichever scheduler it was written for."""

import re

from core.codes import InputCode
from sites.codes import AdviceCode
from sites.directives.dialect import Dialects
from sites.directives.parsed import Requested
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics


def read_script(
    script: str, profile: Profile, dialects: Dialects, found: Diagnostics, chosen_queue: str | None = None
) -> Requested:
    """Read a script that has Unix line ends. Of several kinds of directives, the site's own kind counts."""
    present = [(dialect, lines) for dialect in dialects.all if (lines := dialect.directive_lines(script, found))]
    requested = Requested()
    if present:
        (dialect, lines), *others = present
        for other, unread in others:
            detail = f"{profile.name} runs {dialects.native.title}, so the {other.title} directives are not read."
            found.warn(AdviceCode.DIRECTIVE_IGNORED, unread[0].number, detail, "Nothing, if both say the same.")
        requested = dialect.read(lines, profile, dialects.native, found, chosen_queue)
    if not requested.ignores_pbs:
        _report_pbs_lines(script, found, are_obeyed=dialects.of(requested).obeys_pbs_lines)
    return requested


def _report_pbs_lines(script: str, found: Diagnostics, *, are_obeyed: bool) -> None:
    """Refuse #PBS and #BSUB lines where sbatch would obey them, which is up to the 100th line that is no comment."""
    if not (first := re.search(r"^#(PBS|BSUB)[ \t]*-", script, re.MULTILINE)):
        return
    before = script[: first.start()].split("\n")[:-1]
    fix = "Say the same in #SBATCH or #$ lines, or in the request's `resources`"
    if are_obeyed and sum(not line.startswith("#") for line in before) <= 100:
        detail = f"sbatch would obey the #{first[1]} lines, which jobgate cannot check."
        fix += ". Then remove them, or add `#SBATCH --ignore-pbs`."
        found.error(InputCode.OPTION_REFUSED, len(before) + 1, detail, fix)
    else:
        found.warn(AdviceCode.DIRECTIVE_IGNORED, len(before) + 1, f"#{first[1]} lines are not read.", f"{fix}.")
