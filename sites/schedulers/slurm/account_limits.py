"""A grant as limits of a Unix user's associations in Slurm's accounting, within the limits that the site has set."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from sites.profiles.model import Profile
from sites.schedulers.base import LeasedUser, LimitsOutcome
from sites.schedulers.records import UnreadableOutput, output_of
from sites.specs.grant import Grant
from sites.ssh.framing import Answer, timeout
from sites.ssh.programs import Run

NAMES = ("MaxTRESPerJob", "GrpTRES", "MaxJobs", "MaxSubmitJobs")
GPU_LIMITS = NAMES[:2]
NO_LIMIT = -1
BLOCKED = "MaxSubmitJobs=0"
NOT_MIRRORED = "The grant is not mirrored into Slurm's limits:"
ANY_ASSOCIATION = "*"

Limits = Mapping[str, int | None]


# Storage format: it is stored as JSON in `Lease`. Give a new field a default, and rename or remove none.
class Override(TypedDict):
    """A limit that the gateway has replaced."""

    original: int | None
    written: list[int]  # several, while it is unknown whether a write arrived


# By association, then by the limit's name.
Overrides = dict[str, dict[str, Override]]


@dataclass(frozen=True)
class Association:
    account: str
    partition: str
    own: Limits
    inherited: Limits

    @property
    def key(self) -> str:
        return f"{self.account}|{self.partition}"


@dataclass(frozen=True)
class Accounting:
    cluster: str
    counts_gpus: bool
    associations: list[Association]


@dataclass
class Plan:
    """What to send to sacctmgr, and what to remember while that is under way and once it has worked."""

    commands: list[str] = field(default_factory=list)
    meanwhile: Overrides = field(default_factory=dict)
    afterwards: Overrides = field(default_factory=dict)
    lower_limits: set[str] = field(default_factory=set)  # the site's, where they are below the grant
    is_overridden: bool = False  # Slurm holds a value of the gateway's now

    @property
    def command(self) -> str:
        return _within_deadline(" && ".join(self.commands))


def apply_limits(run: Run, control_user: str, profile: Profile, user: LeasedUser) -> LimitsOutcome:
    accounting = read_accounting(run({"limits": accounting_command(user.name)})["limits"])
    if not accounting.associations:
        return LimitsOutcome(
            f"{NOT_MIRRORED} {control_user} finds no association of {user.name} in Slurm's accounting."
        )
    wanted = limits_of(user.grant, profile, is_open=user.may_submit) if user.grant else {}
    plan = plan_limits(user.name, accounting, wanted, user.overrides)
    if plan.commands:
        user.save_overrides(plan.meanwhile)  # first, since a write may arrive although its answer does not
        answer = run({"limits": plan.command})["limits"]
        if answer.status != 0 and is_denied(answer) and not plan.is_overridden:
            return LimitsOutcome(f"{NOT_MIRRORED} {control_user} is not an operator in sacctmgr.")
        if answer.status != 0:
            raise UnreadableOutput(f"Slurm's limits cannot be set: {output_of(answer)}")
    user.save_overrides(plan.afterwards)
    if not user.grant:
        return LimitsOutcome(f"The site's own limits of {user.name} are restored.")
    sentences = ["The grant is mirrored into Slurm's limits."]
    if not accounting.counts_gpus:
        sentences.append("GPUs are left out, since AccountingStorageTRES lacks gres/gpu.")
    if plan.lower_limits:
        sentences.append(f"The site's own are lower, and stay: {', '.join(sorted(plan.lower_limits))}.")
    if BLOCKED in plan.lower_limits:
        return LimitsOutcome(" ".join(sentences), BLOCKED, f"sacctmgr modify user {user.name} set MaxSubmitJobs=-1")
    return LimitsOutcome(" ".join(sentences))


def limits_of(grant: Grant, profile: Profile, *, is_open: bool) -> Limits:
    """Turn a grant into Slurm's limits.

    Memory is left out: where the scheduler picks a job's memory, a limit on it could keep the job waiting.
    """
    return {
        "MaxTRESPerJob": max(job_class.gpus for job_class in grant.job_classes),
        "GrpTRES": grant.max_gpus_in_use,
        "MaxJobs": min(filter(None, [grant.max_running_jobs, profile.max_running_jobs]), default=None),
        "MaxSubmitJobs": None if is_open else 0,
    }


def accounting_command(user: str) -> str:
    # A user may have associations on other clusters of the same database. WOPLimits leaves out inherited limits.
    show = f'sacctmgr -nP show associations format=Account,Partition,{",".join(NAMES)} cluster="$cluster"'
    return _within_deadline(f"""set -eo pipefail
config=$(scontrol show config)
grep -E '^(ClusterName|AccountingStorageType|AccountingStorageTRES) ' <<<"$config"
grep -q '^AccountingStorageType .*slurmdbd' <<<"$config" || exit 0
cluster=$(sed -n 's/^ClusterName *= //p' <<<"$config")
own=$({show} WOPLimits user={shlex.quote(user)})
[ "$own" ] || exit 0
sed 's/^/user|/' <<<"$own"
{show} user= account="$(cut -d '|' -f 1 <<<"$own" | paste -sd ,)" | sed 's/^/account|/'""")


def read_accounting(answer: Answer) -> Accounting:
    config = dict(re.findall(r"^(\w+) *= (.*)$", answer.text, re.MULTILINE))
    if answer.status != 0 or "ClusterName" not in config:
        raise UnreadableOutput(f"Slurm's limits cannot be read: {output_of(answer)}")
    rows = [cells for line in answer.text.splitlines() if len(cells := line.split("|")) == 3 + len(NAMES)]
    # An account's GrpTRES binds its users together, and none of them inherits it.
    parents = {account: _limits(cells) | {"GrpTRES": None} for kind, account, _, *cells in rows if kind == "account"}
    associations = [
        Association(account, partition, _limits(cells), parents.get(account, {}))
        for kind, account, partition, *cells in rows
        if kind == "user"
    ]
    counts_gpus = "gres/gpu" in config.get("AccountingStorageTRES", "").split(",")
    return Accounting(config["ClusterName"], counts_gpus, associations)


def _limits(cells: list[str]) -> dict[str, int | None]:
    limits = {}
    for name, cell in zip(NAMES, cells, strict=True):
        found = re.search(r"(?:^|,)gres/gpu=(\d+)" if name in GPU_LIMITS else r"^(\d+)$", cell)
        limits[name] = int(found[1]) if found else None
    return limits


def plan_limits(user: str, accounting: Accounting, wanted: Limits, overrides: Overrides) -> Plan:
    """Plan to lower each limit to what is wanted, and to give back the site's value wherever nothing lower is."""
    plan = Plan()
    names = [name for name in NAMES if accounting.counts_gpus or name not in GPU_LIMITS]
    for association in accounting.associations:
        known = overrides.get(association.key, overrides.get(ANY_ASSOCIATION, {}))
        changes = []
        for name in names:
            present = association.own[name]
            limit = wanted.get(name)
            # A value that the gateway did not write is the site's, also if it was set during the lease.
            override = known.get(name)
            if override is None or present not in override["written"]:
                override = Override(original=present, written=[])
            original = override["original"]
            written = override["written"]
            plan.is_overridden |= bool(written)
            # In Slurm a user's own limit replaces the inherited one, even if it is higher.
            ceiling = association.inherited.get(name) if original is None else original
            target = original
            if limit is not None and (ceiling is None or limit < ceiling):
                target = limit
                written = sorted({*written, limit})
                plan.afterwards.setdefault(association.key, {})[name] = Override(original=original, written=[limit])
            elif ceiling is not None and (ceiling == 0 if limit is None else ceiling < limit):
                plan.lower_limits.add(_setting(name, ceiling))
            if written:
                plan.meanwhile.setdefault(association.key, {})[name] = Override(original=original, written=written)
            if target != present:
                changes.append(_setting(name, target))
        if changes:
            where = [f"name={user}", f"cluster={accounting.cluster}", f"account={association.account}"]
            where.append(f"partition={association.partition}")
            plan.commands.append(shlex.join(["sacctmgr", "-i", "modify", "user", "where", *where, "set", *changes]))
    return plan


def is_denied(answer: Answer) -> bool:
    """Return True if sacctmgr refused because its caller is not an operator."""
    return bool(re.search(r"permission denied|doesn't have privilege", answer.text, re.IGNORECASE))


def _setting(name: str, value: int | None) -> str:
    return f"{name}={'gres/gpu=' if name in GPU_LIMITS else ''}{NO_LIMIT if value is None else value}"


def _within_deadline(script: str) -> str:
    return f"{timeout(0.75)} bash --norc -c {shlex.quote(script)}"
