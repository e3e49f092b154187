"""Joining and leaving an account."""

from django.db import transaction

from accounts.codes import AccountCode
from accounts.events import record_event
from accounts.leases import require_room_for_members
from accounts.letters import tell_of_account
from accounts.lifecycle import require_owner, why_unusable
from accounts.models import Account, Membership, User
from accounts.people import invited
from sites.problems import Conflict, Problem


def join(account: Account, email: str, actor: User | None) -> None:
    """For someone who may join: `invitations.add_member` decides that."""
    if problem := why_unusable(account):
        raise Conflict(problem)
    with transaction.atomic():
        require_room_for_members(account)
        _membership, is_new = Membership.objects.get_or_create(account=account, user=invited(email))
        if is_new:
            Account.objects.filter(pk=account.pk).update(was_shared=True)
            record_event("account.member_added", subject=account, owner_id=account.owner_id, actor=actor, member=email)
            news = f"You may now use the account of {account.owner} on {account.site}. Sign in with this address."
            tell_of_account(account, "You are a member", news, account.site.profile.accounts.terms, to=email)


def remove_member(*, account: Account, email: str, actor: User) -> None:
    """The member's jobs go on, and the owner can cancel them."""
    email = email.strip().lower()
    if email != actor.email and not actor.administers(account.site_id):
        require_owner(account, actor)
    if email == account.owner.email:
        raise Conflict(Problem(AccountCode.NOT_ALLOWED, "The owner cannot leave.", "Have the account closed."))
    with transaction.atomic():
        if account.memberships.filter(user__email=email).delete()[0]:
            record_event(
                "account.member_removed", subject=account, owner_id=account.owner_id, actor=actor, member=email
            )
