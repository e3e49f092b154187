"""Checking the scheduler options that a profile adds to every job, or lets scripts pass on."""

import re
import shlex

from sites.scripts import sbatch_options
from sites.validation import BadValue, shown

_LEFT_TO_SITE = {"account", "constraint", "get-user-env", "gres", "qos", "reservation"}
# The job's check decides these, or jobgate needs them to follow the job.
_SET_FOR_SBATCH = (sbatch_options.UNDERSTOOD - _LEFT_TO_SITE) | {
    *sbatch_options.NODE_LAYOUT, "core-spec", "gpus-per-socket", "nodefile", "spread-job", "test-only", "thread-spec",
    "tres-per-task", "wait", "wrap",
}  # fmt: skip
_SET_FOR_QSUB = {
    "-b", "-C", "-clear", "-cwd", "-e", "-h", "-i", "-j", "-N", "-o", "-pe", "-q", "-S", "-sync", "-t", "-tc",
    "-verify", "-wd",
}  # fmt: skip


def sbatch_option(text: str) -> str:
    """Return one option of sbatch in its long form: `-C gpu` becomes `--constraint=gpu`."""
    first, *values = _words(text)
    if first.startswith("--"):
        name, equals, value = first[2:].partition("=")
        name = _in_full(name)
        values = [value, *values] if equals else values
    elif name := sbatch_options.SHORT.get(first[1], ""):
        values = [first[2:], *values] if first[2:] else values
    else:
        raise BadValue(f"sbatch has no option {shown(first)}.", "Write the option's long name, after two hyphens.")
    if len(values) > 1 or (values and values[0].startswith("-")):
        raise BadValue(f"{shown(text)} is more than one option.", "Give each as an entry of its own.")
    if name in _SET_FOR_SBATCH or (name == "gres" and re.search(r"(^|,)(gres[:/])?gpu\b", "".join(values))):
        raise _set_by_jobgate(f"--{name}")
    return "=".join([f"--{name}", *values])


def _in_full(name: str) -> str:
    """Resolve an abbreviation as sbatch would. Any other name may be a plugin's."""
    matches = {full for spelling, full in sbatch_options.NAMES.items() if spelling.startswith(name)}
    return sbatch_options.NAMES.get(name) or (matches.pop() if len(matches) == 1 else name)


def qsub_option(text: str) -> str:
    if taken := sorted(_SET_FOR_QSUB.intersection(_words(text))):
        raise _set_by_jobgate(taken[0])
    return text


def plugin_option(text: str) -> str:
    """Return the option's name without its hyphens."""
    name = text.removeprefix("--")
    if not re.fullmatch(r"\w[\w-]*", name, re.ASCII):
        raise BadValue(f"{shown(text)} is not an option's name.", 'Give one such as "--container-image".')
    if any(own.startswith(name) for own in sbatch_options.NAMES):
        detail = f"--{name} is one of sbatch's own options, or short for one."
        raise BadValue(detail, "List only options that the site's plugins add.")
    return name


def _words(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError:
        raise BadValue(f"{shown(text)} has an open quote.", "Close it.") from None
    if not words or not re.match(r"--?\w", words[0]):
        raise BadValue(f"{shown(text)} is not an option.", "Write it as on the command line, with its hyphens.")
    return words


def _set_by_jobgate(option: str) -> BadValue:
    return BadValue(
        f"jobgate sets {option} for each job.", "Remove it. Queues, limits and defaults have their own keys."
    )
