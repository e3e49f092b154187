"""An account's states after approval."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.mail.messages import mail_admins, mail_owner, mail_users
from accounts.models import Account, SyncTask, User
from accounts.permissions import require_admin
from accounts.provisioning.sync_queue import queue_limit_checks, queue_sync
from core.errors import Conflict, Problem

State = Account.State

NOTICE_DAYS = (30, 7)
_NOT_CLOSED = (*Account.OPEN, State.EXPIRED)
_OCCASIONS = {State.EXPIRED: SyncTask.Occasion.EXPIRED, State.CLOSED: SyncTask.Occasion.CLOSED}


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
    """Refuse a closed account, whose service account may by now be another project's."""
    if account.standing == State.CLOSED:
        detail = "The account is closed, and its files can no longer be read through the gateway."
        raise Conflict(Problem(AccountCode.ACCOUNT_CLOSED, detail, "Ask the site's administrators."))


def suspend(*, account: Account, admin: User, note: str = "", with_students: bool = False) -> None:
    """Suspend an account. New jobs are refused and those in the gateway wait. Jobs on the cluster go on."""
    require_admin(admin, account.site_id)
    sources = [State.PROVISIONING, State.ACTIVE]
    with transaction.atomic():
        for each in _concerned(account, sources, with_students):
            _decide(each, sources, State.SUSPENDED, admin, note)
            mail_owner(each, "account_suspended", note=note)


def resume(*, account: Account, admin: User, note: str = "", with_students: bool = False) -> None:
    require_admin(admin, account.site_id)
    with transaction.atomic():
        for each in _concerned(account, [State.SUSPENDED], with_students):
            _decide(each, [State.SUSPENDED], State.ACTIVE if each.folder else State.PROVISIONING, admin, note)
            mail_owner(each, "account_resumed", note=note)


def close(*, account: Account, admin: User, note: str = "", with_students: bool = False) -> None:
    """Close an account for good. Jobs in the gateway fail, and those on the cluster go on."""
    require_admin(admin, account.site_id)
    with transaction.atomic():
        for each in _concerned(account, _NOT_CLOSED, with_students):
            close_and_notify(each, admin, note)


def close_and_notify(account: Account, actor: User, note: str) -> None:
    with transaction.atomic():
        _decide(account, _NOT_CLOSED, State.CLOSED, actor, note)
        mail_users(account, "account_closed", actor=actor, note=note)


def _concerned(account: Account, sources: Sequence[State], with_students: bool) -> list[Account]:
    return [account, *account.students.filter(state__in=sources)] if with_students else [account]


def _decide(account: Account, sources: Sequence[State], target: State, actor: User, note: str) -> None:
    if not transition_account(account, sources, target, actor=actor, note=note):
        raise Conflict(Problem(AccountCode.WRONG_STATE, f"The account is {account.state}.", "No action is needed."))


def apply_end_dates() -> None:
    now = timezone.now()
    accounts = Account.objects.select_related("site", "owner")
    for account in accounts.filter(state__in=Account.OPEN, expires_at__lte=now):
        with transaction.atomic():
            if transition_account(account, Account.OPEN, State.EXPIRED, expires_at=account.expires_at):
                mail_owner(account, "account_expired")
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
            record_event(EventKind.ACCOUNT_ENDS_SOON, subject=account, owner_id=account.owner_id, days=days)
            mail_owner(account, "account_ends_soon", days=days)


def _close_by_date(account: Account) -> None:
    with transaction.atomic():
        if transition_account(account, [State.EXPIRED], State.CLOSED, expires_at=account.expires_at):
            mail_users(account, "account_closed")
            if account.folder:
                mail_admins(account.site_id, "files_to_remove", account=account)


def transition_account(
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
            record_event(
                EventKind(f"account.{target}"), subject=account, owner_id=account.owner_id, actor=actor, note=note
            )
            queue_sync(account, _OCCASIONS.get(target, SyncTask.Occasion.CHANGED))
    return bool(moved)
