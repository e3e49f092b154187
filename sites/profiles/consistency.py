"""Faults of a profile that lie between its keys."""

from collections.abc import Iterator

from core.codes import InputCode
from core.errors import Problem
from core.validation import nearest, quote_value
from sites.profiles.model import Profile
from sites.schedulers.registry import SCHEDULERS


def inconsistencies(profile: Profile) -> Iterator[Problem]:
    yield from _gpus(profile)
    yield from _nodes(profile)
    for scheduler in SCHEDULERS.values():
        yield from scheduler.profile_problems(profile)
    default = profile.defaults.walltime
    longest = profile.limits.max_walltime
    if default and longest and default > longest:
        yield _invalid("defaults.walltime", "It is longer than limits.max_walltime.", "Shorten it.")


def _invalid(field: str, detail: str, fix: str) -> Problem:
    return Problem(InputCode.INVALID_VALUE, detail, fix, field)


def _gpus(profile: Profile) -> Iterator[Problem]:
    for name, gpu in profile.gpus.items():
        if gpu.retired:
            continue
        if not gpu.memory:
            yield Problem(InputCode.MISSING_FIELD, "A GPU needs its memory.", "Add `memory`.", f"gpus.{name}.memory")
        elif (gpu.usable_memory or 0) > gpu.memory:
            yield _invalid(f"gpus.{name}.usable_memory", "It is more than the nominal memory.", "Lower it.")


def _nodes(profile: Profile) -> Iterator[Problem]:
    models = [name for name, gpu in profile.gpus.items() if not gpu.retired]
    for name, queue in profile.queues.items():
        for index, nodes in enumerate(queue.nodes):
            field = f"queues.{name}.nodes.{index}"
            if nodes.gpu and nodes.gpu not in models:
                match = nearest(nodes.gpu, models)
                fix = f"Use `{match}`, if that is what you meant." if match else f"Add [gpus.{nodes.gpu}]."
                yield _invalid(f"{field}.gpu", f"{quote_value(nodes.gpu)} is not a model in service under [gpus].", fix)
            elif bool(nodes.gpu) != bool(nodes.gpus):
                yield _invalid(field, "GPU nodes need a model and a count.", "Give both `gpu` and `gpus`, or neither.")
