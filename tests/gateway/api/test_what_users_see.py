"""What is the site's own business stays with its administrators."""

import subprocess
from pathlib import Path
from typing import get_args, get_origin

import pytest
from pydantic import BaseModel

from accounts.models import Account
from accounts.provisioning.workspace import provision
from gateway.admin.markup import page_of
from jobs.dispatch.dispatcher import dispatch
from jobs.models import Job
from sites.models import LoginStatus
from sites.profiles.loading import ProfileFile
from sites.profiles.public import PUBLIC_KEYS
from tests.support.admin_pages import AdminBrowser
from tests.support.people import ok
from tests.support.visitors import Visitor

PRIVATE_KEYS = {
    "workspace_root",
    "early_polls_per_minute",
    "timeouts.command",
    "timeouts.accounting_lag",
    "timeouts.lost_after",
    "disk.measure",
    "disk.command",
    "accounts.command",
    "gpus.before",
    "environment.before",
    "environment.after",
    "environment.prolog",
    "environment.epilog",
    "interactive.options",
    *(f"apps.{key}" for key in "command listens_on secret_header ready_path start_path program packages".split()),  # noqa: SIM905
    "slurm.options",
    "sge.options",
    "sge.multi_node_options",
}


def keys_of(model):
    for name, field in model.model_fields.items():
        is_many = get_origin(field.annotation) in (dict, list)
        kind = get_args(field.annotation)[-1] if is_many else field.annotation
        is_table = isinstance(kind, type) and issubclass(kind, BaseModel)
        yield from (f"{name}.{key}" for key in keys_of(kind)) if is_table else [name]


def listed(keys):
    for name, inner in keys.items():
        yield from [name] if inner is True else (f"{name}.{key}" for key in listed(inner.get("__all__", inner)))


def test_each_profile_key_is_either_public_or_private():
    """A new key belongs in `PUBLIC_KEYS` if users may read it, and in `PRIVATE_KEYS` if not."""
    assert sorted(keys_of(ProfileFile)) == sorted([*listed(PUBLIC_KEYS), *PRIVATE_KEYS])


def test_sites_shows_the_offer_and_no_shell_lines(site, student):
    site.profile_text = """
        format = 1
        based_on = "vsc5"
        name = "demo"
        workspace_root = "/hidden"
        accounts.command = "make-user --password hidden"
        gpus.a40.before = ["export KEY=hidden"]
        environment = { before = ["hidden"], after = ["hidden"], prolog = "/hidden", epilog = "/hidden" }
        slurm.options = ["--account=hidden"]
    """
    site.save()
    assert "hidden" not in student.get("/sites").text + student.get("/sites/demo").text
    shown, whole = ok(student.get("/sites/demo"))["profile"], site.profile.model_dump(mode="json", exclude_none=True)
    for table in ("queues", "modules", "defaults", "limits", "advice", "notes"):
        assert shown[table] == whole[table]
    assert shown["gpus"]["a40"]["memory"] == whole["gpus"]["a40"]["memory"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("fault", ["Cannot use the key", "Cannot read host keys", "Cannot reach 127.0.0.1 on port 1"])
def test_only_administrators_read_why_a_login_fails(fault, site, job, grant_account, student, administrator, tmp_path):
    site.key_file = str(tmp_path / "key")
    site.save()
    if "use the key" not in fault:
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", site.key_file], check=True)
    if "reach" in fault:
        Path(site.known_hosts_file).touch()
    account, waiting = Job.objects.get().account, grant_account()
    Account.objects.filter(pk=waiting.pk).update(state="provisioning", folder="")

    for _ in ("the failure itself", "the pause after it"):
        dispatch(site, site.user)
        provision(site)
        replies = [student.get(path) for path in (job, f"/accounts/{waiting.pk}", f"/accounts/{account.pk}/files")]
        seen = [ok(replies[0])["detail"], ok(replies[1])["detail"], replies[2].text, Visitor(student).open(job).text]
        for text in seen:
            assert "cannot reach the cluster" in text
            assert str(tmp_path) not in text
            assert "127.0.0.1" not in text
    assert fault in LoginStatus.objects.get().error
    desk = AdminBrowser(administrator.user)
    assert fault in desk.read(page_of(site))
    assert fault in desk.read(Job.objects.get())
