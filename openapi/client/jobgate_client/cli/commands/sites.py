"""`jg sites`, `accounts` and `usage`."""

from argparse import Namespace
from typing import Any

from msgspec.structs import asdict

from jobgate_client.cli.lookup import connect
from jobgate_client.cli.screen import say
from jobgate_client.cli.tables import counted, duration, moment, print_json, print_table, size
from jobgate_client.models import Account, Availability, Node, Site


def sites(given: Namespace) -> int:
    client = connect(given)
    found = [client.site(given.name)] if given.name else client.sites()
    pairs = [(site, client.availability(site.name)) for site in found]
    if given.json:
        merged = [asdict(site) | {"availability": free} for site, free in pairs]
        print_json(merged[0] if given.name else merged)
        return 0
    if given.name:
        site, free = pairs[0]
        print_table([], [*_facts(site), ("free", _free(free)), ("as of", _age(free))])
        print()
        print_table(
            ["NODE", "STATE", "QUEUES", "FREE CORES", "FREE MEMORY", "FREE GPUS", "LOAD"], map(_row, free.nodes)
        )
    else:
        rows = [[site.name, site.scheduler, site.health, _free(free), _age(free), site.title] for site, free in pairs]
        print_table(["NAME", "SCHEDULER", "HEALTH", "FREE GPUS", "AS OF", "TITLE"], rows)
    for site in found:
        for window in site.maintenance:
            say(f"{site.name}: maintenance from {moment(window.starts_at)} to {moment(window.ends_at)}. {window.note}")
    return 0


def _free(where: Availability | Node) -> str | None:
    parts = [
        f"{'?' if each.free is None else each.free}/{each.total} {each.model}"
        + (f" ({size(each.memory_mib * 2**20)})" if each.memory_mib else "")
        for each in where.gpus
    ]
    return ", ".join(parts) or None


def _age(free: Availability) -> str:
    return "no answer yet" if free.age_seconds is None else f"{duration(free.age_seconds)} ago"


def _row(node: Node) -> list[object]:
    memory = f"{size(node.memory_free_mib * 2**20)}/{size(node.memory_mib * 2**20)}"
    load = " ".join(f"{card.percent}%" for card in node.cards if card.percent is not None)
    return [node.name, node.state, ",".join(node.queues), f"{node.cpus_free}/{node.cpus}", memory, _free(node), load]


def _gpus(site: Site) -> str:
    gpus = site.profile.get("gpus", {}).items()
    return ", ".join(f"{name} ({gpu.get('memory')})" for name, gpu in gpus if not gpu.get("retired"))


def _facts(site: Site) -> list[tuple[str, Any]]:
    profile = site.profile
    facts = [("name", site.name), ("title", site.title), ("scheduler", site.scheduler), ("health", site.health)]
    facts += [("gpus", _gpus(site)), *((name, ", ".join(profile.get(name, []))) for name in ("queues", "modules"))]
    facts += [(f"default {name}", value) for name, value in profile.get("defaults", {}).items()]
    facts += [
        (name.replace("_", " "), "yes" if rule is True else rule) for name, rule in profile.get("limits", {}).items()
    ]
    return [fact for fact in facts + [("note", note) for note in profile.get("notes", [])] if fact[1]]


def accounts(given: Namespace) -> int:
    found = connect(given).accounts()
    if given.json:
        print_json(found)
    else:
        rows = [
            [each.id[:8], each.project, each.site, each.state, moment(each.expires_at), _allows(each)] for each in found
        ]
        print_table(["ID", "PROJECT", "SITE", "STATE", "EXPIRES", "A JOB MAY HAVE"], rows)
    return 0


def _allows(account: Account) -> str:
    return ", or ".join(
        f"{counted(each.gpus, 'GPU')}{f' of {each.gpu_memory}' if each.gpu_memory else ''} and {each.memory} of memory"
        for each in account.grant.job_classes
    )


def usage(given: Namespace) -> int:
    used = connect(given).usage()
    if given.json:
        print_json(used)
        return 0
    budget = "" if used.gpu_hours_budget is None else f", of {used.gpu_hours_budget:,}"
    disk = "not measured yet" if used.disk_used_mib is None else size(used.disk_used_mib * 2**20)
    facts = {
        "jobs": f"{used.jobs:,}",
        "GPU hours": f"{used.gpu_hours_used:,.1f} used and {used.gpu_hours_reserved:,.1f} reserved{budget}",
        "disk": f"{disk}, of {size(used.disk_limit_mib * 2**20)}",
    }
    facts |= {each.email: f"{counted(each.jobs, 'job')}, {each.gpu_hours:,.1f} GPU hours" for each in used.people}
    print_table([], facts.items())
    return 0
