"""Where terminals and apps are offered, and under which rules. `tests/client/test_inside_a_job.py` enters real jobs."""

from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import Account
from core.errors import Malformed
from jobs.models import Job
from sites.models import Maintenance
from sites.profiles.loading import parse_profile
from tests.support.clusters import quick_profile
from tests.support.people import ok, refused

SHELL = {"script": "bash -i", "interactive": True, "resources": {"gpus": 1}}
NOTEBOOK = {"app": "jupyter", "resources": {"gpus": 1}}
UNAVAILABLE = [("interactive_unavailable", "interactive")]


def change(site, *, table="enabled = true", **fields):
    site.profile_text = site.profile_text.replace("[interactive]\nenabled = true", f"[interactive]\n{table}")
    vars(site).update(fields)
    site.save()


@pytest.fixture
def offered(site, account):
    change(site, table='enabled = true\nmax_walltime = "4h"\noptions = ["--nice=5"]', pool=["pool1"])
    Account.objects.update(unix_user="pool1")


def test_only_where_the_profile_turns_it_on_and_projects_are_kept_apart_or_trust_each_other(site, account, student):
    for pool in ([], ["pool1"]):  # the account is from before the pool
        change(site, pool=pool, shared_user=False)
        assert (
            refused(student.post("/jobs", SHELL), 422) == refused(student.post("/apps", NOTEBOOK), 422) == UNAVAILABLE
        )
    Account.objects.update(unix_user="ada", is_personal=True)
    assert ok(student.post("/jobs/check", SHELL))["ok"]
    Account.objects.update(unix_user=site.user, is_personal=False)
    change(site, pool=[], shared_user=True)
    assert ok(student.post("/jobs/check", SHELL))["ok"]
    change(site, table="enabled = false")
    assert refused(student.post("/jobs", SHELL), 422) == refused(student.post("/apps", NOTEBOOK), 422) == UNAVAILABLE


def test_under_the_grant_and_the_rules(offered, student):
    verdict = ok(student.post("/jobs/check", SHELL))
    assert (verdict["placement"]["walltime_seconds"], verdict["directives"][-1]) == (7200, "--nice=5")
    too_much = {"resources": {"gpus": 8, "walltime": "5h"}}
    codes = {code for code, _ in refused(student.post("/jobs", SHELL | too_much | {"array": "1-2"}), 422)}
    assert codes == {"exceeds_grant", "walltime_too_long", "conflicting_options"}
    codes = {code for code, _ in refused(student.post("/apps", NOTEBOOK | too_much), 422)}
    assert codes == {"exceeds_grant", "walltime_too_long"}
    assert refused(student.post("/apps", NOTEBOOK | {"app": "rstudio"}), 422) == [("unknown_app", "app")]
    assert not Job.objects.exists()


def test_a_terminal_is_refused_at_once_in_a_maintenance(offered, site, student):
    Maintenance.objects.create(site=site, starts_at=timezone.now(), ends_at=timezone.now() + timedelta(hours=1))
    assert refused(student.post("/jobs", SHELL), 422) == [("terminal_must_wait", "interactive")]


def test_one_setup_job_serves_all_starts_and_a_failed_one_is_tried_again(offered, student):
    def start():
        job = Job.objects.get(pk=ok(student.post("/apps", NOTEBOOK | {"app": " Jupyter "}), 202)["id"])
        return [dependency.on for dependency in job.dependencies.all()]

    (setup,) = start()
    assert (setup.name, setup.placement["gpus"], start()) == ("Install JupyterLab", 0, [setup])
    Job.objects.filter(pk=setup.pk).update(state="failed")
    (second,) = start()
    Job.objects.filter(pk=second.pk).update(state="completed")
    assert (second != setup, start()) == (True, [])


def test_a_profile_changes_a_bundled_app_and_cannot_offer_an_open_port():
    tables = 'interactive.enabled = true\napps.jupyter.modules = ["lab"]\napps.vscode.enabled = false'
    apps = parse_profile(quick_profile("vsc5", tables)).offered_apps
    assert (list(apps), apps["jupyter"].modules) == (["jupyter", "tensorboard", "terminal"], ["lab"])
    with pytest.raises(Malformed, match="Every Unix user"):
        parse_profile(quick_profile("vsc5", 'apps.open = { title = "Open", command = "x", listens_on = "port" }'))
