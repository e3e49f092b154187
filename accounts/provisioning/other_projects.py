"""Asking the cluster whether a Unix user holds another project's files, before it gets a new workspace."""

import shlex

from django.db.models import Q

from accounts.models import Account, Lease
from sites import connections
from sites.models import Site


def files_of_other_projects(site: Site, account: Account) -> str | None:
    """Return a sentence on the first such folder that is there."""
    folders = _folders_to_look_for(site, account)
    if not folders:
        return None
    commands = {str(place): f"[ -O {path} ] && printf %s {path}" for place, path in enumerate(folders)}
    answers = connections.run(site, account.unix_user, commands).values()
    for answer, whose in zip(answers, folders.values(), strict=True):
        if answer.status == 0:
            return f"The files of {whose} are still in {answer.text}."
    return None


def _folders_to_look_for(site: Site, account: Account) -> dict[str, str]:
    """Return paths as words of the shell, each with its project's description."""
    user = account.unix_user
    others = Account.objects.exclude(pk=account.pk).select_related("site")
    if account.is_personal:
        others = others.exclude(Q(site=site) | Q(state=Account.State.CLOSED), owner=account.owner_id, is_personal=True)
    elif user == site.user and site.shared_user:
        others = others.exclude(site=site).exclude(site__shared_user=True, is_personal=False)
    leases = Lease.objects.filter(site=site, unix_user=user).exclude(account=account)
    earlier = [*leases.values_list("folder", flat=True)]
    earlier += others.filter(site=site, unix_user=user).values_list("folder", flat=True)
    folders = {shlex.quote(folder): "an earlier project" for folder in earlier if folder}
    if user == site.user:  # an account that moved to its owner's Unix user may have left a workspace behind
        folders |= {_usual_folder(other): "an earlier project" for other in others.filter(site=site, is_personal=True)}
    # Two login hosts of one cluster may have neither a name nor a key in common.
    for other in others.filter(Q(unix_user=user) | Q(leases__unix_user=user)).exclude(site=site):
        folders[_usual_folder(other)] = f"a project of {other.site}"
    return folders


def _usual_folder(account: Account) -> str:
    # The root is left unquoted for its `~` and `$USER`, as in provisioning.
    return f"{account.site.profile.workspace_root}/{account.pk}"
