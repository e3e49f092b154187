"""Shutting a person out."""

from django.db import transaction

from accounts.codes import AccountCode
from accounts.events import record_event
from accounts.models import AccountRequest, User
from accounts.rights import require_admin
from accounts.steps import take_step
from accounts.tokens import revoke_token
from jobs.orders import cancel_jobs
from sites.problems import Conflict, Problem


def block(*, user: User, admin: User, note: str = "") -> None:
    """End their sessions, revoke their tokens, cancel their jobs and withdraw their requests. Their accounts stay."""
    require_admin(admin)
    if user == admin:
        raise Conflict(Problem(AccountCode.NOT_ALLOWED, "You cannot block yourself.", "Ask another administrator."))
    with transaction.atomic():
        if User.objects.filter(pk=user.pk, is_active=True).update(is_active=False):
            record_event("user.blocked", subject=user, owner_id=user.pk, actor=admin, note=note)
        user.set_unusable_password()  # a session is tied to the password, so none comes back with an unblock
        user.save(update_fields=["password"])
        for token in user.tokens.all():
            revoke_token(token=token, actor=admin)
        for request in user.account_requests.filter(state__in=AccountRequest.OPEN):
            take_step(request, "withdrawn", AccountRequest.OPEN, AccountRequest.State.WITHDRAWN, actor=admin, note="")
    cancel_jobs(user.jobs.all(), admin)
    user.refresh_from_db()


def unblock(*, user: User, admin: User, note: str = "") -> None:
    require_admin(admin)
    with transaction.atomic():
        if not User.objects.filter(pk=user.pk, is_active=False, erased_at=None).update(is_active=True):
            raise Conflict(Problem(AccountCode.WRONG_STATE, "The person is not blocked, or is erased.", "Leave it."))
        record_event("user.unblocked", subject=user, owner_id=user.pk, actor=admin, note=note)
