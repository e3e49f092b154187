"""One Unix user serves one project: the rules that need no cluster."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import paramiko
import pytest
from django.db import connection

from accounts.grants.lifecycle import close
from accounts.models import Account, Lease, Mail
from accounts.provisioning.unix_users import assign_unix_user, use_personal_unix_user
from accounts.provisioning.workspace import provision
from core.errors import Conflict, Refusal
from gateway.api.examples import APPLICATION, JOB
from sites.doctor.access import other_sites
from sites.doctor.session import Session
from sites.models import Site
from sites.registry import save_site
from tests.support.admin_pages import AdminBrowser
from tests.support.people import activated, ok, refused


@pytest.fixture
def approve(tutor, administrator):
    def approve(site, owner=tutor, **approval):
        asked = ok(owner.post("/account-requests", APPLICATION.value | {"site": site.name}), 201)
        if asked["state"] == "pending_tutor":
            ok(tutor.post(f"/account-requests/{asked['id']}/approve"))
        approved = ok(administrator.post(f"/account-requests/{asked['id']}/approve", approval))
        return Account.objects.get(pk=approved["account"])

    return approve


@pytest.fixture
def add_site(site, tmp_path):
    """Store a site without a login. `pins` names its host's key, and the sites of one name share the key."""
    keys = {}

    def add_site(name, host="login.example.edu", port=22, pins=None, **fields):
        key = keys.setdefault(pins or name, paramiko.ECDSAKey.generate())
        (tmp_path / name).write_text(f"[{host}]:{port},{host} {key.get_name()} {key.get_base64()}\n")
        usual = {"user": "svc", "profile_text": site.profile_text, "key_file": site.key_file}
        return Site.objects.create(
            name=name, hosts=[host], port=port, known_hosts_file=str(tmp_path / name), **usual | fields
        )

    return add_site


def test_without_a_pool_a_second_account_waits_and_administrators_are_told_once(add_site, approve, administrator):
    site = add_site("lab")
    first, second, third = activated(approve(site)), approve(site), approve(site)
    provision(site)
    second.refresh_from_db()
    assert (second.state, second.unix_user) == ("provisioning", "")
    assert "serves another project" in second.detail
    (mail,) = Mail.objects.filter(subject__contains="needs a Unix account")
    assert mail.to == administrator.user.email
    assert all(
        way in mail.body
        for way in ("site update lab --pool", "site update lab --shared-user", "Use the owner's Unix account")
    )
    assert AdminBrowser(administrator.user).read("/admin/").count("Account that is stuck") == 2

    Site.objects.update(shared_user=True)
    assert (assign_unix_user(second), second.unix_user) == (True, first.unix_user)
    Site.objects.update(shared_user=False)
    assert not assign_unix_user(third)


def test_the_control_account_stays_taken_while_a_closed_accounts_jobs_run(add_site, approve, tutor, administrator):
    site = add_site("lab")
    first = activated(approve(site))
    job = ok(tutor.post("/jobs", JOB.value), 202)
    close(account=first, admin=administrator.user)
    second = approve(site)
    assert not assign_unix_user(second)
    ok(tutor.post(f"/jobs/{job['id']}/cancel"))
    assert assign_unix_user(second)


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ({"host": "LOGIN.example.edu."}, True),
        ({"host": "192.0.2.1", "port": 2222, "pins": "first"}, True),
        ({"port": 2222}, False),
        ({"jump_hosts": ["gate.example.org"]}, False),
    ],
    ids=["by name", "by host key", "another port", "behind another jump host"],
)
def test_a_service_account_is_leased_once_on_a_host(add_site, approve, other, is_same):
    sites = [add_site("first", pool=["pool1", "pool2"]), add_site("second", pool=["pool1", "pool2"], **other)]
    accounts = [approve(site) for site in sites]
    assert all(map(assign_unix_user, accounts))
    assert [account.unix_user for account in accounts] == ["pool1", "pool2" if is_same else "pool1"]
    assert [finding.detail.split()[0] for finding in other_sites(Session(sites[0]))] == ["pool1", "pool2"] * is_same


@pytest.mark.parametrize("shared", [(False, False), (True, False), (False, True), (True, True)])
def test_two_sites_share_a_control_account_only_if_both_say_so(add_site, approve, shared):
    first, second = (add_site(f"site{place}", shared_user=each) for place, each in enumerate(shared))
    assert [assign_unix_user(approve(site)) for site in (first, second)] == [True, all(shared)]


def test_a_tie_takes_no_unix_user_of_another_site_on_the_host(add_site, approve, administrator):
    first, second = add_site("first", user="ctl", pool=["pool1", "pool2"]), add_site("second", pool=["own"])
    assert assign_unix_user(approve(first))
    Site.objects.filter(name="first").update(pool=["pool2"])
    approve(first, unix_user="ada")
    account = approve(second)
    for name in ("ctl", "pool1", "pool2", "ada"):
        with pytest.raises(Refusal, match=name):
            use_personal_unix_user(account=account, unix_user=name, admin=administrator.user)
    use_personal_unix_user(
        account=approve(add_site("far", host="far.example.org")), unix_user="ada", admin=administrator.user
    )


def test_an_owners_projects_share_the_owners_unix_user_only_without_members(add_site, approve, administrator):
    site, newcomer = add_site("lab"), {"email": "member@example.edu"}
    first, second = approve(site, unix_user="ada"), approve(site, unix_user="ada")
    members = f"/accounts/{first.pk}/members"
    assert refused(administrator.post(members, newcomer), 409) == [("unix_user_taken", None)]
    close(account=second, admin=administrator.user)
    ok(administrator.post(members, newcomer), 201)
    with pytest.raises(Refusal):
        use_personal_unix_user(account=approve(site), unix_user="ada", admin=administrator.user)


@pytest.mark.parametrize(
    "change",
    [{"pool": ["own", "pool2"]}, {"pool": ["pool1"]}, {"pool": ["ada"]}, {"pool": ["ctl"]}, {"user": "pool2"}],
    ids=["its pool", "still leased", "tied", "its control account", "control account in its pool"],
)
def test_a_site_is_not_saved_with_a_unix_user_of_another_site_on_the_host(add_site, approve, change):
    first, second = add_site("first", user="ctl", pool=["pool1"]), add_site("second", pool=["own"])
    assert assign_unix_user(approve(first))
    approve(first, unix_user="ada")
    Site.objects.filter(name="first").update(pool=["pool2"])
    with pytest.raises(Conflict, match="first"):
        save_site(second, **change)
    assert Site.objects.values_list("user", "pool").get(name="second") == ("svc", ["own"])


def test_a_site_is_not_moved_to_a_host_where_its_projects_unix_users_are_taken(add_site, approve):
    first, second = add_site("first"), add_site("second", host="far.example.org")
    for site in (first, second):
        approve(site, unix_user="ada")
    with pytest.raises(Conflict, match="ada"):
        save_site(second, hosts=first.hosts)


@pytest.mark.parametrize("way", ["lease", "control account", "personal_user"])
def test_of_many_at_once_through_two_sites_one_gets_the_unix_user(transactional_db, add_site, approve, way):
    sites = [add_site(name, pool=["pool1"] if way == "lease" else []) for name in ("first", "second")]
    accounts = [approve(site) for site in sites * (1 if way == "personal_user" else 3)]
    start = Barrier(len(accounts))

    def take(account):
        connection.ensure_connection()
        start.wait(60)
        with suppress(Refusal):
            use_personal_unix_user(
                account=account, unix_user="ada", admin=None
            ) if way == "personal_user" else assign_unix_user(account)
        connection.close()

    with ThreadPoolExecutor(len(accounts)) as threads:
        list(threads.map(take, accounts))
    assert Account.objects.exclude(unix_user="").count() == 1
    assert Lease.objects.count() == (way == "lease")
