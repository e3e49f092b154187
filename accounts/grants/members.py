"""Adding and removing an account's members. A student joins only with an employee's approval."""

from django.db import transaction

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.grants.lifecycle import why_unusable
from accounts.mail.messages import mail_to
from accounts.models import Account, AccountRequest, Membership, User
from accounts.permissions import require_owner
from accounts.provisioning.unix_users import require_room_for_members
from accounts.requests.rules import check_request_rules
from accounts.requests.submit import draft_for, submit
from accounts.users.users import get_or_create_user, is_employee, is_known_employee
from core.errors import Conflict, Problem, Refusal

Kind = AccountRequest.Kind


def add_member(*, account: Account, email: str, actor: User) -> AccountRequest | None:
    """Return the request, if the account's tutor or an administrator has to agree first."""
    is_admin = actor.administers(account.site_id)
    profile = account.site.profile
    if not is_admin:
        require_owner(account, actor)
    if problem := why_unusable(account):
        raise Conflict(problem)
    if email == account.owner.email or account.memberships.filter(user__email=email).exists():
        raise Conflict(
            Problem(AccountCode.USER_EXISTS, f"{email} uses the account already.", "No action is needed.", "email")
        )
    draft = draft_for(account, actor, Kind.MEMBER)
    draft.students = [email]
    if is_admin or is_employee(actor, profile) or is_known_employee(email, profile):
        draft.tutor_email = ""
        if errors := check_request_rules(draft)[0]:
            raise Refusal(*errors)
        join(account, email, actor)
        return None
    waiting = account.requests.filter(kind=Kind.MEMBER, state__in=AccountRequest.OPEN)
    return next((request for request in waiting if request.students == [email]), None) or submit(draft)


def join(account: Account, email: str, actor: User | None) -> None:
    """Add a member to an account. The caller has checked that the person may join."""
    if problem := why_unusable(account):
        raise Conflict(problem)
    with transaction.atomic():
        require_room_for_members(account)
        _membership, is_new = Membership.objects.get_or_create(account=account, user=get_or_create_user(email))
        if is_new:
            Account.objects.filter(pk=account.pk).update(was_shared=True)
            record_event(
                EventKind.ACCOUNT_MEMBER_ADDED, subject=account, owner_id=account.owner_id, actor=actor, member=email
            )
            mail_to(email, "member_added", account=account)


def remove_member(*, account: Account, email: str, actor: User) -> None:
    """Remove a member from an account. The member's jobs go on, and the owner can cancel them."""
    email = email.strip().lower()
    if email != actor.email and not actor.administers(account.site_id):
        require_owner(account, actor)
    if email == account.owner.email:
        raise Conflict(Problem(AccountCode.NOT_ALLOWED, "The owner cannot leave.", "Have the account closed."))
    with transaction.atomic():
        if account.memberships.filter(user__email=email).delete()[0]:
            record_event(
                EventKind.ACCOUNT_MEMBER_REMOVED, subject=account, owner_id=account.owner_id, actor=actor, member=email
            )
