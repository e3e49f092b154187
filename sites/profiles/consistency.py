"""Faults of a profile that lie between its keys."""

import re
import shlex
from collections.abc import Iterator

from sites.codes import InputCode
from sites.problems import Problem
from sites.profiles.model import Profile
from sites.scripts.qsub_options import BUILT_IN_MEMORY
from sites.validation import nearest, shown


def inconsistencies(profile: Profile) -> Iterator[Problem]:
    yield from _gpus(profile)
    yield from _nodes(profile)
    yield from _qsub_resources(profile)
    default, longest = profile.defaults.walltime, profile.limits.max_walltime
    if default and longest and default > longest:
        yield _invalid("defaults.walltime", "It is longer than limits.max_walltime.", "Shorten it.")
    for option in profile.sge.multi_node_options:
        try:
            shlex.split(option)
        except ValueError:
            yield _invalid("sge.multi_node_options", f"{shown(option)} has an open quote.", "Close it.")


def _invalid(field: str, detail: str, fix: str) -> Problem:
    return Problem(InputCode.INVALID_VALUE, detail, fix, field)


def _qsub_resources(profile: Profile) -> Iterator[Problem]:
    sge = profile.sge
    checked = {"h_rt", *BUILT_IN_MEMORY, sge.memory_resource, sge.gpu_resource, sge.exclusive_resource}
    checked |= {gpu.resource for gpu in profile.gpus.values()}
    for resources in re.findall(r"(?:^|\s)-l\s+(\S+)", " ".join(sge.options)):
        for name in checked.intersection(each.partition("=")[0] for each in resources.split(",")):
            yield _invalid("sge.options", f"jobgate sets {name} for each job.", "Remove it.")


def _gpus(profile: Profile) -> Iterator[Problem]:
    by_resource = profile.scheduler == "sge" and profile.sge.gpus_as not in ("slots", "queue")
    for name, gpu in profile.gpus.items():
        if gpu.retired:
            continue
        if not gpu.memory:
            yield Problem(InputCode.MISSING_FIELD, "A GPU needs its memory.", "Add `memory`.", f"gpus.{name}.memory")
        elif (gpu.usable_memory or 0) > gpu.memory:
            yield _invalid(f"gpus.{name}.usable_memory", "It is more than the nominal memory.", "Lower it.")
        if by_resource and not (gpu.resource or profile.sge.gpu_resource):
            detail = f"Nothing says how qsub asks for {name}."
            fix = 'Add `gpu_resource`, or set `gpus_as` to "slots" or "queue".'
            yield Problem(InputCode.MISSING_FIELD, detail, fix, "sge.gpu_resource")


def _nodes(profile: Profile) -> Iterator[Problem]:
    models = [name for name, gpu in profile.gpus.items() if not gpu.retired]
    for name, queue in profile.queues.items():
        for index, nodes in enumerate(queue.nodes):
            field = f"queues.{name}.nodes.{index}"
            if nodes.gpu and nodes.gpu not in models:
                match = nearest(nodes.gpu, models)
                fix = f"Use `{match}`, if that is what you meant." if match else f"Add [gpus.{nodes.gpu}]."
                yield _invalid(f"{field}.gpu", f"{shown(nodes.gpu)} is not a model in service under [gpus].", fix)
            elif bool(nodes.gpu) != bool(nodes.gpus):
                yield _invalid(field, "GPU nodes need a model and a count.", "Give both `gpu` and `gpus`, or neither.")
