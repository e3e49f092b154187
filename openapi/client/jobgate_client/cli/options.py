"""Options that several commands share, and the readers of their values."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from importlib import import_module
from typing import Any

RESOURCES = {
    "gpus": ("--gpus", int, "N", "GPUs in all"),
    "gpu_memory": ("--gpu-memory", str, "SIZE", "the least memory of each GPU, such as 16G"),
    "gpu_model": ("--gpu-model", str, "NAME", "one of the site's models"),
    "gpu_vendor": ("--gpu-vendor", str, "NAME", "such as nvidia"),
    "compute_capability": ("--compute-capability", str, "X.Y", "the least CUDA compute capability"),
    "cpus": ("--cpus", int, "N", "CPUs in all"),
    "memory": ("--memory", str, "SIZE", "main memory in all"),
    "disk": ("--disk", str, "SIZE", "local disk on each node"),
    "walltime": ("--time --walltime", str, "TIME", "the time limit, such as 90m or 2h"),
    "nodes": ("--nodes", int, "N", "by default as few as the GPUs need"),
    "tasks": ("--tasks", int, "N", "processes, as for MPI"),
    "queue": ("--queue", str, "NAME", "a queue or partition"),
}


def pair(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not (name and has_value):
        raise ArgumentTypeError("give NAME=VALUE")
    return name, value


def variable(text: str) -> tuple[str, str]:
    return pair(text) if "=" in text else own_variable(text)


def own_variable(name: str) -> tuple[str, str]:
    if "=" in name:
        raise ArgumentTypeError("give only the name, and export the variable: a command line is not secret")
    if name not in os.environ:
        raise ArgumentTypeError(f"{name} is not set here; export it first")
    return name, os.environ[name]


def count(text: str) -> int:
    if not text.strip().isdecimal():
        raise ArgumentTypeError("give a whole number, 0 or more")
    return int(text)


def sweep(text: str) -> tuple[str, list[str]]:
    name, values = pair(text)
    if not all(chosen := [value.strip() for value in values.split(",")]):
        raise ArgumentTypeError("give NAME=A,B,C, with no empty value")
    return name.strip(), chosen


def task_ids(text: str) -> list[int]:
    spans = [re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", part) for part in "".join(text.split()).split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges) or sum(map(len, ranges)) > 1000:
        raise ArgumentTypeError("give up to 1,000 ids, such as 3,7-9")
    return [task for each in ranges for task in each]


def ports(text: str) -> tuple[int, int]:
    """Read `LOCAL:PORT`, or one port for both."""
    found = re.fullmatch("(?:([0-9]{1,5}):)?([0-9]{1,5})", "".join(text.split()))
    if not found or int(found[1] or 0) > 65535 or not 0 < int(found[2]) <= 65535:
        raise ArgumentTypeError("give a port such as 6006, or 16006:6006")
    return int(found[1] or found[2]), int(found[2])


def _amount(text: str, units: dict[str, int], tail: str, example: str) -> float:
    part = rf"([0-9]+(?:\.[0-9]+)?)([{''.join(units)}]){tail}"
    text = "".join(text.lower().split()).replace(",", ".")
    if not re.fullmatch(f"(?:{part})+", text):
        raise ArgumentTypeError(f"give a number with a unit, such as {example}")
    return sum(float(number) * units[unit] for number, unit in re.findall(part, text))


def seconds(text: str) -> float:
    return _amount(text, {"s": 1, "m": 60, "h": 3600, "d": 86400}, "(?:ec|in)?", "30s or 1h30m")


def byte_count(text: str) -> int:
    return int(_amount(text, {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}, "(?:i?b)?", "500M or 2G"))


def completed(argument: Any, by: str) -> None:
    """Complete an argument with `by`, a function of the module `completion`."""
    argument.completer = lambda **line: getattr(import_module("jobgate_client.cli.commands.completion"), by)(**line)


def add_job(parser: ArgumentParser, *flags: str, **options: Any) -> None:
    options.setdefault("help", "its id or the start of it, its name, or `last`")
    completed(parser.add_argument(*flags, metavar="JOB", **options), "jobs")


def add_resources(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("resources")
    for field, (flags, kind, metavar, summary) in RESOURCES.items():
        group.add_argument(*flags.split(), dest=field, type=kind, metavar=metavar, help=summary)


def add_job_options(parser: ArgumentParser, *, may_wait: bool = True) -> None:
    add_resources(parser)
    many: dict[str, Any] = {"action": "append", "default": []}
    group = parser.add_argument_group("the job")
    group.add_argument("--name", help="what to call it")
    group.add_argument("-m", "--module", **many, metavar="NAME", help="load this module first")
    group.add_argument(
        "-e", "--env", **many, type=variable, metavar="NAME[=VALUE]", help="set a variable, or pass yours"
    )
    group.add_argument(
        "--secret", **many, type=own_variable, metavar="NAME", help="pass your variable, never to be shown"
    )
    group.add_argument("-l", "--label", **many, type=pair, metavar="NAME=VALUE", help="a mark to find it by")
    group.add_argument("--notify", **many, choices=["start", "end", "fail"], help="when to mail you")
    group.add_argument("--setup", action="store_true", help="a small job without a GPU, to install or download")
    if not may_wait:
        parser.set_defaults(depends_on=[], after=[], hold=False)
        return
    group.add_argument("--driver", action="store_true", help="a small job that may run for days, for a workflow engine")
    group.add_argument("--array", metavar="IDS", help="such as 1-100%%5; each task sees JOBGATE_TASK_ID")
    for flag, summary in (("--depends-on", "has completed"), ("--after", "has ended, well or not")):
        completed(group.add_argument(flag, **many, metavar="JOB", help=f"start once this job {summary}"), "jobs")
    group.add_argument("--hold", action="store_true", help="do not start before `jg release`")


def add_filters(parser: ArgumentParser) -> None:
    parser.add_argument("-s", "--state", action="append", default=[], help="in this state; may be repeated")
    parser.add_argument("-l", "--label", metavar="NAME[=VALUE]", help="with this label")
    parser.add_argument("--name", help="with this name")
    parser.add_argument("--site", help="on this site")
    parser.add_argument("--batch", metavar="ID", help="of this batch")
    add_job(parser, "--parent", help="submitted by this job")
