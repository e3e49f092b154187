"""From a script to its wishes, whichever scheduler it was written for."""

import re

from sites.codes import AdviceCode, InputCode
from sites.findings import Findings
from sites.profiles import Profile
from sites.scripts.directives import qsub_lines, sbatch_lines
from sites.scripts.qsub import read_qsub
from sites.scripts.reader import SCHEDULER_NAMES
from sites.scripts.sbatch import read_sbatch
from sites.scripts.wishes import Wishes


def read_script(script: str, profile: Profile, found: Findings, chosen_queue: str | None = None) -> Wishes:
    """`script` has Unix line ends. Where it has both kinds of directives, the site's own kind counts."""
    own = profile.scheduler
    other = "sge" if own == "slurm" else "slurm"
    lines = {"slurm": sbatch_lines(script, found), "sge": qsub_lines(script, found)}
    if lines[own] and lines[other]:
        detail = f"{profile.name} runs {SCHEDULER_NAMES[own]}, so the {SCHEDULER_NAMES[other]} directives are not read."
        found.warn(AdviceCode.DIRECTIVE_IGNORED, lines[other][0].number, detail, "Nothing, if both say the same.")
    dialect = own if lines[own] else other
    if not lines[dialect]:
        wishes = Wishes()
    elif dialect == "slurm":
        wishes = read_sbatch(lines["slurm"], profile, found)
    else:
        wishes = read_qsub(lines["sge"], profile, found, chosen_queue)
    if not wishes.ignores_pbs:
        _report_pbs_lines(script, found, is_for_sbatch=(wishes.dialect or own) == "slurm")
    return wishes


def _report_pbs_lines(script: str, found: Findings, *, is_for_sbatch: bool) -> None:
    """sbatch obeys #PBS and #BSUB lines, up to the 100th line that is no comment. qsub does not."""
    if not (first := re.search(r"^#(PBS|BSUB)[ \t]*-", script, re.MULTILINE)):
        return
    before = script[: first.start()].split("\n")[:-1]
    fix = "Say the same in #SBATCH or #$ lines, or in the request's `resources`"
    if is_for_sbatch and sum(not line.startswith("#") for line in before) <= 100:
        detail = f"sbatch would obey the #{first[1]} lines, which jobgate cannot check."
        fix += ". Then remove them, or add `#SBATCH --ignore-pbs`."
        found.error(InputCode.OPTION_REFUSED, len(before) + 1, detail, fix)
    else:
        found.warn(AdviceCode.DIRECTIVE_IGNORED, len(before) + 1, f"#{first[1]} lines are not read.", f"{fix}.")
