"""Who is left without a tutor or an owner if a person goes."""

from dataclasses import dataclass

from django.db.models import QuerySet

from accounts.models import Account, AccountRequest, User


@dataclass(frozen=True)
class Dependant:
    account: Account | None
    detail: str


def requests_awaiting(tutor: User) -> QuerySet[AccountRequest]:
    return AccountRequest.objects.filter(tutor_email=tutor.email, state__in=AccountRequest.OPEN, tutor_agreed_at=None)


def dependants_of(user: User) -> list[Dependant]:
    accounts = Account.objects.exclude(state=Account.State.CLOSED).select_related("owner").order_by("created_at")
    tutored = accounts.filter(tutor_email=user.email).exclude(course__owner=user)
    found = [Dependant(each, f"{each.owner} has them as the tutor of “{each.project}”.") for each in tutored]
    for account in accounts.filter(owner=user):
        if members := list(account.memberships.values_list("user__email", flat=True)):
            found.append(Dependant(account, f"Their account “{account.project}” is used by {', '.join(members)}."))
        if students := account.enrolled.count():
            found.append(Dependant(account, f"Their course “{account.project}” has {students} students."))
    for request in requests_awaiting(user).select_related("applicant"):
        found.append(Dependant(None, f"{request.applicant} waits for their consent to “{request.project}”."))
    return found
