import json
import logging
import re

import yaml
from prometheus_client.parser import text_string_to_metric_families

from gateway.api.examples import JOB
from gateway.monitoring.json_logs import JsonFormatter
from gateway.monitoring.metrics import Gateway as Metrics
from jobs.models import Job
from jobs.retention.after_restore import IN_DOUBT
from sites.models import LoginStatus
from tests.support.people import ok, refused


def scrape(client, token):
    return client.get("/metrics", headers={"authorization": f"Bearer {token}"})


def test_metrics_are_not_public(client, student, administrator, settings):
    refused(client.get("/metrics"), 401)
    refused(scrape(client, student.token), 403)
    assert scrape(client, administrator.token).status_code == 200
    settings.METRICS_TOKEN = "for-prometheus"
    assert scrape(client, "for-prometheus").status_code == 200


def test_a_sites_trouble_shows_in_the_api_and_the_metrics(job, site, client, student, administrator, pytestconfig):
    LoginStatus.objects.create(site=site, user=site.user, failures=1, error="Cannot reach it.")
    assert ok(student.get("/sites/demo"))["health"] == "unreachable"
    families = text_string_to_metric_families(scrape(client, administrator.token).text)
    values = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert (values["jobgate_site_up", "demo"], values["jobgate_jobs", "demo", "accepted"]) == (0, 1)
    assert values["jobgate_oldest_unsent_job_seconds", "demo"] > 0

    [group] = yaml.safe_load((pytestconfig.rootpath / "docs/alerts.yml").read_text())["groups"]
    watched = {name for rule in group["rules"] for name in re.findall(r"jobgate_\w+", rule["expr"])}
    assert watched
    assert watched <= {name for name, *_ in values}


def test_a_job_that_waits_after_a_restore_counts_as_unsent(job):
    Job.objects.update(**IN_DOUBT)
    (gauge,) = (each for each in Metrics().collect() if each.name == "jobgate_oldest_unsent_job_seconds")
    assert gauge.samples[0].value > 0


def test_logs_tie_a_job_to_its_request_and_hold_no_secret(account, student, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.clear()
    caplog.handler.setFormatter(JsonFormatter())
    start = len(caplog.text)
    response = student.post("/jobs?x=hunter2", JOB.value | {"env": {"PASSWORD": "hunter2"}})
    accepted, request = map(json.loads, caplog.text[start:].splitlines())
    assert accepted["job_id"] == response.json()["id"]
    assert accepted["request_id"] == request["request_id"] == response["X-Request-Id"]
    assert "hunter2" not in caplog.text
    assert student.token not in caplog.text
