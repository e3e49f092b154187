"""A grant in words, and what differs between two of them: for pages, mail and the history."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dateutil.relativedelta import relativedelta
from django.utils import timezone

from accounts.models import Account, AccountRequest
from core.local_time import local_time
from core.units import readable_size
from sites.specs.grant import JobClass
from sites.specs.wording import amount

Figures = dict[str, str]

TERMS = {
    "max_gpus_in_use": "GPUs at once",
    "max_running_jobs": "Jobs at once",
    "gpu_hours": "GPU hours",
    "scheduler_account": "Scheduler account",
    "qos": "QoS",
    "reservation": "Reservation",
    "restricted": "Restricted GPUs",
    "contributor": "Its group has bought nodes",
}
_LIMITS = [TERMS[name] for name in ("max_gpus_in_use", "max_running_jobs", "gpu_hours")]


@dataclass(frozen=True)
class Difference:
    what: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.what}: {self.before} → {self.after}"


def describe_class(job_class: JobClass) -> str:
    gpus = amount("gpus", job_class.gpus)
    if job_class.gpu_model:
        gpus += f" ({job_class.gpu_model})"
    if job_class.gpu_memory:
        gpus += f" of {readable_size(job_class.gpu_memory)}"
    return f"{gpus}, {readable_size(job_class.memory)} memory, {readable_size(job_class.disk)} disk"


def figures_of(grant: Mapping[str, Any], ends_at: datetime | None = None) -> Figures:
    """Put a grant's JSON, or a part of it, into words. Terms that are not set are left out."""
    figures = {"Ends on": f"{local_time(ends_at):%F}"} if ends_at else {}
    for job_class in map(JobClass.model_validate, grant.get("job_classes", [])):
        title = f"Job class “{job_class.name}”"
        while title in figures:  # release 0.1.0 let two classes share a name
            title += " (another)"
        figures[title] = describe_class(job_class)
    for name, title in TERMS.items():
        match grant.get(name):
            case None | False | []:
                pass
            case True:
                figures[title] = "yes"
            case list(names):
                figures[title] = ", ".join(names)
            case int(number):
                figures[title] = f"{number:,}"
            case text:
                figures[title] = text
    return figures


def granted_figures(account: Account) -> Figures:
    return figures_of(account.grant_json, account.expires_at)


def asked_figures(request: AccountRequest) -> Figures:
    """Return what the account would have if the request were approved now, as asked."""
    asked = {name: getattr(request, name) for name in ("job_classes", "max_gpus_in_use", "gpu_hours")}
    grant = {name: value for name, value in asked.items() if value}
    account = request.account if request.kind == AccountRequest.Kind.EXTENSION else None
    months = relativedelta(months=request.duration_months)
    if account is None:
        return figures_of(grant, timezone.now() + months if months else None)
    end = max(account.expires_at, timezone.now()) + months if months else account.expires_at
    return figures_of(account.grant_json | grant, end)


def differences(before: Figures, after: Figures) -> list[Difference]:
    found = []
    for what in before | after:
        if before.get(what) != after.get(what):
            absent = "no limit" if what in _LIMITS else "none"
            found.append(Difference(what, before.get(what, absent), after.get(what, absent)))
    return found


def present_against_asked(request: AccountRequest) -> list[Difference]:
    """List what approving an open request would change. Before a new account, everything is "none"."""
    if request.kind == AccountRequest.Kind.EXTENSION and request.account:
        return differences(granted_figures(request.account), asked_figures(request))
    return [Difference(what, "none", after) for what, after in asked_figures(request).items()]
