import pytest
from django.core.exceptions import BadRequest, PermissionDenied
from django.db import OperationalError
from django.test import Client
from django.urls import path

from gateway import urls
from gateway.urls import handler400, handler403, handler404, handler500  # noqa: F401
from tests.support.people import refused

ERRORS = {400: BadRequest, 403: PermissionDenied, 500: OperationalError}


def fail(request, status):
    raise ERRORS[status]("the inner reason")


urlpatterns = [path("fail/<int:status>", fail), path("api/fail/<int:status>", fail), *urls.urlpatterns]


@pytest.fixture
def client(settings):
    settings.ROOT_URLCONF = __name__
    return Client(raise_request_exception=False, enforce_csrf_checks=True)


def title(response, status):
    assert (response.status_code, response["Content-Type"]) == (status, "text/html; charset=utf-8")
    assert "default-src 'none'" in response["Content-Security-Policy"]
    assert "the inner reason" not in response.text
    return response.context["title"]


def test_people_get_a_page_and_programs_problem_details(client, student):
    client.force_login(student.user)
    assert title(client.get("/fail/400"), 400) == "The request cannot be read"
    assert title(client.get("/sign-in", headers={"Host": "example.org"}), 400) == "Wrong address"
    assert title(client.get("/fail/403"), 403) == "Not allowed"
    assert title(client.post("/sign-out"), 403) == "The form has expired"
    assert title(client.get("/nothing"), 404) == "Not found"
    assert title(client.get("/mailbox"), 404) == "Not found"
    refused(client.get("/api/fail/403"), 403)
    refused(client.get("/api/nothing"), 404)


def test_the_page_for_a_failure_needs_no_database(client):
    client.cookies["sessionid"] = "x" * 32
    assert title(client.get("/fail/500"), 500) == "The gateway has failed"
