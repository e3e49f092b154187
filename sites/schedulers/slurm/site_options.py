"""Checking the options of sbatch that a profile adds to every job, or lets scripts pass on."""

import re

from core.validation import BadValue, quote_value
from sites.profiles.options import option_words, set_by_jobgate
from sites.schedulers.slurm.directives import option_tables

_LEFT_TO_SITE = {"account", "constraint", "get-user-env", "gres", "qos", "reservation"}
# The job's check decides these, or jobgate needs them to follow the job.
_SET_FOR_SBATCH = (option_tables.UNDERSTOOD - _LEFT_TO_SITE) | {
    *option_tables.NODE_LAYOUT, "core-spec", "gpus-per-socket", "nodefile", "spread-job", "test-only", "thread-spec",
    "tres-per-task", "wait", "wrap",
}  # fmt: skip


def sbatch_option(text: str) -> str:
    """Return one option of sbatch in its long form: `-C gpu` becomes `--constraint=gpu`."""
    first, *values = option_words(text)
    if first.startswith("--"):
        name, equals, value = first[2:].partition("=")
        name = _in_full(name)
        values = [value, *values] if equals else values
    elif name := option_tables.SHORT.get(first[1], ""):
        values = [first[2:], *values] if first[2:] else values
    else:
        raise BadValue(
            f"sbatch has no option {quote_value(first)}.", "Write the option's long name, after two hyphens."
        )
    if len(values) > 1 or (values and values[0].startswith("-")):
        raise BadValue(f"{quote_value(text)} is more than one option.", "Give each as an entry of its own.")
    if name in _SET_FOR_SBATCH or (name == "gres" and re.search(r"(^|,)(gres[:/])?gpu\b", "".join(values))):
        raise set_by_jobgate(f"--{name}")
    return "=".join([f"--{name}", *values])


def _in_full(name: str) -> str:
    """Resolve an abbreviation as sbatch would. Any other name may be a plugin's."""
    matches = {full for spelling, full in option_tables.NAMES.items() if spelling.startswith(name)}
    return option_tables.NAMES.get(name) or (matches.pop() if len(matches) == 1 else name)


def plugin_option(text: str) -> str:
    """Return the option's name without its hyphens."""
    name = text.removeprefix("--")
    if not re.fullmatch(r"\w[\w-]*", name, re.ASCII):
        raise BadValue(f"{quote_value(text)} is not an option's name.", 'Give one such as "--container-image".')
    if any(own.startswith(name) for own in option_tables.NAMES):
        detail = f"--{name} is one of sbatch's own options, or short for one."
        raise BadValue(detail, "List only options that the site's plugins add.")
    return name
