from ipaddress import ip_network

import pytest
from django.test import Client, RequestFactory

from gateway.auth.networks import client_of
from tests.support.people import refused

INSIDE, OUTSIDE, PROXY = "192.0.2.7", "198.51.100.7", "192.0.2.1"


@pytest.fixture(autouse=True)
def limited(db, settings):
    settings.NETWORKS = [ip_network("192.0.2.0/24"), ip_network("2001:db8::/32")]


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "status"),
    [
        (0, INSIDE, None, 200),
        (0, f"::ffff:{INSIDE}", None, 200),
        (0, "2001:db8::7", None, 200),
        (0, OUTSIDE, None, 403),
        (0, OUTSIDE, INSIDE, 403),
        (0, PROXY, OUTSIDE, 403),
        (1, PROXY, INSIDE, 200),
        (1, PROXY, f"{OUTSIDE}, {INSIDE}", 200),
        (1, PROXY, OUTSIDE, 403),
        (1, PROXY, f"{INSIDE}, {OUTSIDE}", 403),
        (1, PROXY, "unknown", 403),
        (1, PROXY, None, 403),
        (2, PROXY, INSIDE, 403),
        (2, PROXY, f"{INSIDE}, {OUTSIDE}, {PROXY}", 403),
        (2, PROXY, f"{INSIDE},10.0.0.1", 200),
    ],
)
def test_only_what_our_own_proxies_say_counts(settings, proxies, peer, forwarded, status):
    settings.PROXIES, settings.REST_FRAMEWORK = proxies, settings.REST_FRAMEWORK | {"NUM_PROXIES": proxies}
    headers = {"X-Forwarded-For": forwarded} if forwarded else {}
    assert Client(REMOTE_ADDR=peer, headers=headers).get("/sign-in").status_code == status


def test_from_outside_only_the_probes_answer(student):
    client = Client(REMOTE_ADDR=OUTSIDE, headers={"Authorization": f"Bearer {student.token}"})
    for path in ("/", "/admin/login/", "/tutor", "/healthz/x"):
        page = client.get(path)
        assert (page.status_code, OUTSIDE in page.text) == (403, True)
    for path in ("/api/v1/me", "/metrics"):
        refused(client.get(path), 403)
    assert client.get("/healthz/").json()["ok"]
    assert client.get("/readyz").json()["database"]


def test_metrics_can_be_read_past_the_proxy(settings, administrator):
    settings.PROXIES = 1
    client = Client(REMOTE_ADDR=INSIDE, headers={"Authorization": f"Bearer {administrator.token}"})
    assert (client.get("/metrics").status_code, client.get("/api/v1/me").status_code) == (200, 403)


def test_for_limits_an_ipv6_network_is_one_client():
    peers = ["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1", INSIDE, f"::ffff:{INSIDE}"]
    assert len({client_of(RequestFactory().get("/", REMOTE_ADDR=peer)) for peer in peers}) == 3
