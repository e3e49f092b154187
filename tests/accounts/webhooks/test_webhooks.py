import json
from datetime import timedelta
from ipaddress import ip_network

import pytest
import standardwebhooks
from django.utils import timezone

from accounts.events.sequence import number_events
from accounts.models import Delivery, Webhook
from accounts.webhooks.allowed_addresses import may_reach
from accounts.webhooks.delivery import RETRY_SECONDS, call_webhook
from gateway.api.examples import JOB
from tests.support.people import ok, refused
from tests.support.receiver import receiving


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1/32")]
    with receiving() as server:
        yield server


def deliver():
    number_events()
    for webhook in Webhook.objects.all():
        call_webhook(webhook.pk)


def hook(person, url, kinds=("job.*",)):
    return ok(person.post("/webhooks", {"url": url, "kinds": kinds}), 201)


def deliveries(person, webhook):
    return ok(person.get(f"/webhooks/{webhook['id']}/deliveries"))["results"]


def let_time_pass():
    Webhook.objects.update(due_at=timezone.now())
    Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())


PRIVATE = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1
255.255.255.255 198.18.0.1 :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
64:ff9b::a00:1 2002:a00:1::"""


def test_which_addresses_may_be_reached(settings):
    assert [address for address in PRIVATE.split() if may_reach(address)] == []
    assert all(map(may_reach, ["141.44.1.1", "::ffff:141.44.1.1", "2001:638:30d::1"]))
    settings.WEBHOOK_NETWORKS = [ip_network("10.1.0.0/16")]
    assert [address for address in PRIVATE.split() if may_reach(address)] == ["10.1.2.3"]


def test_a_call_is_signed_and_only_for_the_owners_chosen_events(account, student, outsider, receiver):
    webhook = hook(student, receiver.url, ["job.cancelled"])
    hook(outsider, receiver.url + "/outsider")
    job = ok(student.post("/jobs", JOB.value), 202)
    student.post(f"/jobs/{job['id']}/cancel")
    deliver()
    deliver()
    [(path, headers, body)] = receiver.calls
    message = standardwebhooks.Webhook(webhook["secret"]).verify(body, headers)
    assert (path, message["type"], message["data"]["subject"]) == ("/hook", "job.cancelled", job["id"])
    assert message["data"]["id"] == ok(student.get("/events?kind=job.cancelled"))["results"][0]["id"]
    [delivery] = deliveries(student, webhook)
    assert (delivery["id"], delivery["state"], delivery["status"]) == (headers["webhook-id"], "delivered", 204)
    assert webhook["secret"] not in json.dumps(ok(student.get("/webhooks")))


@pytest.mark.parametrize("status", [500, 307])
def test_a_failure_is_tried_again_ever_later_and_no_redirect_is_followed(account, student, receiver, status):
    receiver.status, webhook, pauses = status, hook(student, receiver.url), []
    ok(student.post("/jobs", JOB.value), 202)
    for _ in RETRY_SECONDS:
        deliver()
        deliver()
        pauses.append(Delivery.objects.get().due_at - timezone.now())
        let_time_pass()
    deliver()
    assert pauses == sorted(pauses)
    assert sum(pauses, timedelta()) > timedelta(days=1)
    assert len(receiver.calls) == len(RETRY_SECONDS) + 1
    assert len({(path, headers["webhook-id"]) for path, headers, _ in receiver.calls}) == 1
    assert [(each["state"], each["status"]) for each in deliveries(student, webhook)] == [("failed", status)]


def test_a_receiver_that_is_gone_gets_nothing_more(account, student, receiver):
    receiver.status, webhook = 410, hook(student, receiver.url)
    for _ in range(2):
        ok(student.post("/jobs", JOB.value), 202)
        deliver()
        let_time_pass()
    assert len(receiver.calls) == 1
    assert ok(student.get(f"/webhooks/{webhook['id']}"))["gone"]


def test_the_address_is_judged_at_each_call(account, student, receiver, settings):
    by_name = hook(student, receiver.url.replace("127.0.0.1", "localhost"))
    allowed, settings.WEBHOOK_NETWORKS = settings.WEBHOOK_NETWORKS, []
    for host in ("127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"):
        url = receiver.url.replace("127.0.0.1", host)
        assert refused(student.post("/webhooks", {"url": url}), 422) == [("address_forbidden", "url")]
    ok(student.post("/jobs", JOB.value), 202)
    deliver()
    assert "has no public address" in deliveries(student, by_name)[0]["detail"]
    assert receiver.calls == []
    settings.WEBHOOK_NETWORKS = allowed
    let_time_pass()
    deliver()
    assert receiver.calls[0][1]["host"] == f"localhost:{receiver.server_port}"
