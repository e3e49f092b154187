"""An administrator's word on who is a member, an employee or an administrator."""

from collections.abc import Iterable

from django.db import transaction

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import User
from accounts.permissions import require_admin
from core.codes import InputCode
from core.errors import Conflict, Problem, Refusal
from sites.models import Site


def change_roles(
    *,
    user: User,
    admin: User,
    is_member: bool,
    is_employee: bool,
    is_staff: bool,
    all_sites: bool,
    sites: Iterable[Site],
) -> None:
    """Set a person's roles. An administrator needs either `all_sites` or some `sites`."""
    require_admin(admin)
    sites = list(sites) if is_staff else []
    if is_staff and not (all_sites or sites):
        fix = "Tick a site or “Of all sites”, or untick “Administrator”."
        raise Refusal(Problem(InputCode.INVALID_VALUE, "The administrator would have no site.", fix, "sites"))
    if all_sites and sites:
        detail = "An administrator has all sites or some, not both."
        raise Refusal(Problem(InputCode.CONFLICTING_OPTIONS, detail, "Untick “Of all sites”, or the sites.", "sites"))
    if user == admin and (sites or not is_staff):
        detail = "You cannot take your own rights away."
        raise Conflict(Problem(AccountCode.NOT_ALLOWED, detail, "Ask another administrator."))
    roles = {"is_member": is_member or is_employee, "is_employee": is_employee, "is_staff": is_staff}
    with transaction.atomic():
        if not User.objects.filter(pk=user.pk, erased_at=None).update(**roles, limited_to_sites=bool(sites)):
            raise Conflict(Problem(AccountCode.WRONG_STATE, "The person is erased.", "Add them anew."))
        user.sites.set(sites)
        if not is_staff:  # or they would have the rights again if the person is ever reappointed
            user.tokens.update(admin=False)
            user.webhooks.update(admin=False)
        names = [site.name for site in sites]
        record_event(EventKind.USER_CHANGED, subject=user, owner_id=user.pk, actor=admin, sites=names, **roles)
