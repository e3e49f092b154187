"""An account's states after approval."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.errands import queue_errand, queue_limit_checks
from accounts.events import record_event
from accounts.letters import quoted, tell_admins, tell_of_account
from accounts.models import Account, Errand, Membership, User
from accounts.rights import require_admin, visible
from sites.problems import Conflict, Forbidden, Problem

State = Account.State

NOTICE_DAYS = (30, 7)
_OCCASIONS = {State.EXPIRED: Errand.Occasion.EXPIRED, State.CLOSED: Errand.Occasion.CLOSED}


def accounts_for(user: User) -> QuerySet[Account]:
    """Those that the user may see: an administrator sees the sites' too."""
    return visible(Account.objects.select_related("site", "owner"), user, _used_by(user), "pk")


def accounts_used_by(user: User) -> QuerySet[Account]:
    accounts = Account.objects.select_related("site", "owner").filter(_used_by(user))
    return accounts.filter(pk=user.only_account) if user.only_account else accounts


def accounts_tutored_by(user: User) -> QuerySet[Account]:
    return Account.objects.select_related("site", "owner").filter(tutor_email=user.email)


def _used_by(user: User) -> Q:
    return Q(owner=user) | Q(pk__in=Membership.objects.filter(user=user).values("account"))


def require_owner(account: Account, user: User) -> None:
    if account.owner_id != user.pk:
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "This step is the owner's.", f"Ask {account.owner}."))


def why_unusable(account: Account) -> Problem | None:
    match account.standing:
        case State.SUSPENDED:
            fix = "Ask the site's administrators to resume it."
            return Problem(AccountCode.ACCOUNT_SUSPENDED, "The account is suspended.", fix, "account")
        case State.EXPIRED:
            return Problem(AccountCode.ACCOUNT_EXPIRED, "The account is expired.", "Ask for more time.", "account")
        case State.CLOSED:
            return Problem(AccountCode.ACCOUNT_EXPIRED, "The account is closed.", "Ask for a new account.", "account")
    return None


def require_readable(account: Account) -> None:
    """Once it is closed, its service account may be another project's."""
    if account.standing == State.CLOSED:
        detail = "The account is closed, and its files can no longer be read through the gateway."
        raise Conflict(Problem(AccountCode.ACCOUNT_CLOSED, detail, "Ask the site's administrators."))


def suspend(*, account: Account, admin: User, note: str = "") -> None:
    """New jobs are refused and those in the gateway wait. Jobs on the cluster go on."""
    with transaction.atomic():
        _decide(account, [State.PROVISIONING, State.ACTIVE], State.SUSPENDED, admin, note)
        tell_of_account(account, "Suspended", "An administrator has suspended your account.", quoted(note))


def resume(*, account: Account, admin: User, note: str = "") -> None:
    with transaction.atomic():
        _decide(account, [State.SUSPENDED], State.ACTIVE if account.folder else State.PROVISIONING, admin, note)
        tell_of_account(account, "Resumed", "Your account takes jobs again.", quoted(note))


def close(*, account: Account, admin: User, note: str = "") -> None:
    """For good. Jobs in the gateway fail, and those on the cluster go on."""
    with transaction.atomic():
        _decide(account, [*Account.OPEN, State.EXPIRED], State.CLOSED, admin, note)
        tell_of_account(account, "Closed", "An administrator has closed your account.", quoted(note))


def _decide(account: Account, sources: Sequence[State], target: State, admin: User, note: str) -> None:
    require_admin(admin, account.site_id)
    if not move_account(account, sources, target, actor=admin, note=note):
        raise Conflict(Problem(AccountCode.WRONG_STATE, f"The account is {account.state}.", "Leave it as it is."))


def follow_the_calendar() -> None:
    now, accounts = timezone.now(), Account.objects.select_related("site", "owner")
    for account in accounts.filter(state__in=Account.OPEN, expires_at__lte=now):
        with transaction.atomic():
            if move_account(account, Account.OPEN, State.EXPIRED, expires_at=account.expires_at):
                news = f"Your account on {account.site} has ended, and takes no new jobs. {_last_call(account)}"
                tell_of_account(account, "Ended", news)
    for account in accounts.filter(state=State.EXPIRED):
        if account.readable_until <= now:
            _close_by_date(account)
    for days in reversed(NOTICE_DAYS):
        for account in accounts.filter(
            state__in=Account.OPEN, noticed_days__gt=days, expires_at__lte=now + timedelta(days=days)
        ):
            _give_notice(account, days)
    queue_limit_checks()


def _give_notice(account: Account, days: int) -> None:
    with transaction.atomic():
        if Account.objects.filter(pk=account.pk, noticed_days__gt=days).update(noticed_days=days):
            record_event("account.ends_soon", subject=account, owner_id=account.owner_id, days=days)
            news = f"Your account on {account.site} ends on {account.expires_at:%F}. {_last_call(account)}"
            tell_of_account(account, f"Ends within {days} days", news)


def _last_call(account: Account) -> str:
    return f"You can read its results, or ask for more time, until {account.readable_until:%F}."


def _close_by_date(account: Account) -> None:
    with transaction.atomic():
        if move_account(account, [State.EXPIRED], State.CLOSED, expires_at=account.expires_at) and account.folder:
            text = (
                f"The account of {account.owner} is closed. Its files are in {account.folder}, of {account.unix_user}."
            )
            path = f"accounts/account/{account.pk}/change/"
            tell_admins(account.site_id, f"Files to remove on {account.site}", text, path)


def move_account(
    account: Account,
    sources: Sequence[State],
    target: State,
    *,
    actor: User | None = None,
    note: str = "",
    fields: dict[str, object] | None = None,
    **unchanged: object,
) -> bool:
    """Move it and set `fields`, if its state is among the sources and `unchanged` still holds."""
    with transaction.atomic():
        row = Account.objects.filter(pk=account.pk, state__in=sources, **unchanged)
        suspension = {"is_suspended": target == State.SUSPENDED} if target in Account.OPEN else {}
        moved = row.update(state=target, detail="", **suspension, **(fields or {}))
        account.refresh_from_db()
        if moved:
            record_event(f"account.{target}", subject=account, owner_id=account.owner_id, actor=actor, note=note)
            queue_errand(account, _OCCASIONS.get(target, Errand.Occasion.CHANGED))
    return bool(moved)
