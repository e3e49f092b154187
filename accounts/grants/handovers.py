"""Giving accounts another tutor or owner. An administrator asks, and the successor agrees by a mailed link."""

from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

from django.conf import settings
from django.core import signing
from django.db import transaction

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event, record_events
from accounts.mail.messages import mail_to
from accounts.models import Account, AccountRequest, Handover, SyncTask, User
from accounts.permissions import require_admin
from accounts.provisioning.sync_queue import queue_command
from accounts.requests.transitions import change_tutor, transition_request
from accounts.requests.tutor_links import LIFETIME
from accounts.users.users import get_or_create_user, is_employee, is_known_non_employee, is_outsider, mark_as_employee
from core.errors import Conflict, Forbidden, Problem, Refusal

Role = Handover.Role
State = Handover.State

SALT = "handover-link"


def ask_successor(*, accounts: Sequence[Account], role: str, email: str, admin: User, note: str = "") -> Handover:
    """Mail one link for all the accounts. Whoever was asked for one of them before no longer is."""
    for account in accounts:
        require_admin(admin, account.site_id)
    with transaction.atomic():
        successor = get_or_create_user(email)
        _require_fit(accounts, role, successor)
        for earlier in Handover.objects.filter(role=role, state=State.PENDING, accounts__in=accounts).distinct():
            earlier.accounts.remove(*accounts)
            if not earlier.accounts.exists():
                _end(earlier, State.WITHDRAWN)
        handover = Handover.objects.create(role=role, successor=successor, asked_by=admin)
        handover.accounts.set(accounts)
        record_events(EventKind.HANDOVER_ASKED, accounts, admin, role=role, successor=email, note=note)
        values = {"accounts": accounts, "note": note, "link": handover_link(handover), "days": LIFETIME.days}
        mail_to(email, "handover_to_successor", handover=handover, **values)
    return handover


def handover_link(handover: Handover) -> str:
    return f"{settings.PUBLIC_URL}/handover?{urlencode({'key': signing.dumps(handover.pk.hex, salt=SALT)}, safe=':')}"


def handover_of_link(key: str) -> Handover:
    try:
        return Handover.objects.get(pk=signing.loads(key.strip(), salt=SALT, max_age=LIFETIME))
    except (signing.SignatureExpired, Handover.DoesNotExist):
        detail = f"The link is over {LIFETIME.days} days old."
        raise Conflict(Problem(AccountCode.LINK_EXPIRED, detail, "Ask the administrators for a new one.")) from None
    except signing.BadSignature:
        fix = "Copy all of it from the mail."
        raise Forbidden(Problem(AccountCode.LINK_INVALID, "The link is not one that the gateway made.", fix)) from None


def accept(handover: Handover) -> None:
    """Hand over the accounts that are still open. The administrator's having asked vouches for a tutor."""
    with transaction.atomic():
        _end(handover, State.ACCEPTED)
        rows = Account.objects.filter(pk__in=handover.accounts.all()).exclude(state=Account.State.CLOSED)
        accounts = list(rows.select_for_update(no_key=True).order_by("pk"))
        successor = handover.successor
        _require_fit(accounts, handover.role, successor)
        if handover.role == Role.TUTOR and not all(is_employee(successor, each.site.profile) for each in accounts):
            mark_as_employee(email=successor.email, admin=handover.asked_by)
        for account in accounts:
            told = {account.owner.email} if account.owner.is_active else set()
            (_set_tutor if handover.role == Role.TUTOR else _set_owner)(account, successor)
            facts = {"role": handover.role, "successor": successor.email}
            record_event(
                EventKind.ACCOUNT_HANDED_OVER, subject=account, owner_id=account.owner_id, actor=successor, **facts
            )
            queue_command(account, SyncTask.Occasion.CHANGED)
            for email in told.union(account.memberships.values_list("user__email", flat=True)):
                mail_to(email, "account_handed_over", account=account, **facts)


def decline(handover: Handover) -> None:
    with transaction.atomic():
        _end(handover, State.DECLINED)
        accounts = handover.accounts.all()
        record_events(EventKind.HANDOVER_DECLINED, accounts, handover.successor, role=handover.role)
        mail_to(handover.asked_by.email, "handover_declined", handover=handover, accounts=accounts)


def withdraw(*, handover: Handover, admin: User) -> None:
    accounts = handover.accounts.all()
    for account in accounts:
        require_admin(admin, account.site_id)
    with transaction.atomic():
        _end(handover, State.WITHDRAWN)
        record_events(EventKind.HANDOVER_WITHDRAWN, accounts, admin, role=handover.role)


def _end(handover: Handover, state: Handover.State) -> None:
    moved = Handover.objects.filter(pk=handover.pk, state=State.PENDING).update(state=state)
    handover.refresh_from_db()
    if not moved:
        raise Conflict(Problem(AccountCode.WRONG_STATE, f"This is {handover.state} already.", "No action is needed."))


def _require_fit(accounts: Sequence[Account], role: str, successor: User) -> None:
    if not successor.is_active:
        raise Refusal(Problem(AccountCode.NOT_ALLOWED, f"{successor} is blocked.", "Ask someone else.", "email"))
    obstacles = _why_no_tutor if role == Role.TUTOR else _why_no_owner
    problems = []
    for account in accounts:
        closed = [("The account is closed.", "Leave it out.")] if account.standing == Account.State.CLOSED else []
        for detail, fix in closed or obstacles(account, successor):
            problems.append(Problem(AccountCode.NOT_ALLOWED, f"{account.project}: {detail}", fix, "email"))
    if problems:
        raise Refusal(*problems)


def _why_no_tutor(account: Account, successor: User) -> Iterator[tuple[str, str]]:
    if account.course_id:
        yield "A student's tutor is the course's teacher.", "Change the owner of the teacher's account."
    elif successor.email in (account.tutor_email, account.owner.email):
        yield f"{successor} is its tutor or its owner already.", "Leave it out."
    elif is_known_non_employee(successor.email, account.site.profile):
        yield f"{successor} is not an employee.", "Ask an employee, or mark this person as one."


def _why_no_owner(account: Account, successor: User) -> Iterator[tuple[str, str]]:
    profile = account.site.profile
    needs_tutor = profile.accounts.students_need_tutor and not account.tutor_email
    if successor == account.owner:
        yield f"{successor} is its owner already.", "Leave it out."
    elif account.is_personal:
        yield f"It runs as {account.unix_user}, its owner's own Unix account.", "Have a new account asked for."
    elif account.course_id:
        yield "It is one student's account in a course.", "Add the new student to the course."
    elif is_outsider(successor.email, profile):
        yield f"{successor} is not known as a member of the university.", "Give their university address."
    elif (needs_tutor or account.is_teachers) and not is_employee(successor, profile):
        fix = "Mark them as one." if account.is_teachers else "Mark them as one, or give the account a tutor first."
        yield f"{successor} is not known as an employee.", fix


def _set_tutor(account: Account, tutor: User) -> None:
    account.tutor_email = tutor.email
    account.save(update_fields=["tutor_email"])
    for request in account.requests.filter(state__in=AccountRequest.OPEN, tutor_agreed_at=None).exclude(tutor_email=""):
        change_tutor(request, tutor.email, tutor, "The account has a new tutor.")


def _set_owner(account: Account, owner: User) -> None:
    for request in account.requests.filter(state__in=AccountRequest.OPEN):
        target = AccountRequest.State.WITHDRAWN
        note = "The account has a new owner."
        transition_request(request, EventKind.REQUEST_WITHDRAWN, AccountRequest.OPEN, target, actor=owner, note=note)
    account.memberships.filter(user=owner).delete()
    account.owner = owner
    account.was_shared = True  # it holds the former owner's jobs
    account.tutor_email = "" if account.tutor_email == owner.email else account.tutor_email
    account.save(update_fields=["owner", "was_shared", "tutor_email"])
    for student in account.enrolled.exclude(owner=owner):
        _set_tutor(student, owner)
