from datetime import timedelta

from django.utils import timezone

from accounts.models import Account
from jobs.availability import due_snapshots, refresh_snapshot
from sites.availability import view_nodes
from sites.models import NodeSnapshot, Site
from sites.schedulers.nodes import Gpus, Node, NodeState
from tests.support.admin_pages import AdminBrowser
from tests.support.people import ok

JOB = {"script": "true", "resources": {"gpus": 1, "walltime": "2d"}}


def seen(site, used, age=0):
    node = Node("<n1>", NodeState.UP, "", ("gpu",), 80, 0, 500_000, 500_000, (Gpus("v100", 8, used),))
    nodes = [each.model_dump(mode="json") for each in view_nodes([node], site.profile)]
    at = timezone.now() - timedelta(seconds=age)
    NodeSnapshot.objects.create(site=site, nodes_json=nodes, measured_at=at, asked_at=at, answered_at=at)


def test_readers_share_one_census_and_a_failed_one_leaves_old_figures_with_their_age(site, account, student):
    seen(site, used=3, age=600)
    student.get("/sites/demo/availability")
    assert due_snapshots().exists()
    refresh_snapshot(site)
    shown = ok(student.get("/sites/demo/availability"))
    assert not due_snapshots().exists()
    assert shown["gpus"] == [{"model": "v100", "memory_mib": 32768, "total": 8, "free": 5}]
    assert shown["age_seconds"] >= 600
    assert ok(student.post("/jobs/check", JOB))["availability"]["free_now"] is None
    page = AdminBrowser(student.user).read("/sites/demo")
    assert "&lt;n1&gt;" in page
    assert "has not answered since" in page


def test_someone_with_accounts_on_several_sites_sees_where_the_job_fits(site, grant_account, student):
    accounts = {"demo": grant_account()}
    seen(site, used=8)
    for name, profile in {"idle": site.profile_text, "short": site.profile_text.replace('"7d"', '"1d"')}.items():
        other = Site.objects.create(name=name, profile_text=profile, hosts=site.hosts, port=1)
        accounts[name] = grant_account()
        Account.objects.filter(pk=accounts[name].pk).update(site=other)
        seen(other, used=0)

    def overview(verdict):
        return {each["site"]: each["ok"] and each["availability"]["free_now"] for each in verdict["elsewhere"]}

    verdict = ok(student.post("/jobs/check", JOB | {"account": str(accounts["demo"].pk)}))
    assert (verdict["availability"]["free_now"], verdict["availability"]["gpus_total"]) == (False, 8)
    assert overview(verdict) == {"idle": True, "short": False}
    assert verdict["elsewhere"][0]["errors"][0]["code"] == "walltime_too_long"
    assert overview(ok(student.post("/jobs/check", JOB))) == {"demo": False, "idle": True, "short": False}
