"""schemathesis sends what the schema allows and what it forbids. No reply may be a 500, or depart from the schema.

`FUZZ=200 ./run test tests/gateway/api/test_fuzzing.py` sends that many requests to each route.
"""

import os
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi import checks

from accounts.models import User
from gateway.wsgi import application

CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]

schema = schemathesis.openapi.from_path(Path(__file__).parents[3] / "openapi/schema.yaml")
schema.app = application


# Not `schema.parametrize`: its tests all have one id, and xdist then runs only one of them.
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("route", [each.ok() for each in schema.get_all_operations()], ids=lambda route: route.label)
@settings(max_examples=int(os.environ.get("FUZZ", "8")), suppress_health_check=list(HealthCheck))
@given(st.data())
def test_no_reply_departs_from_the_schema(route, job, account, student, data):
    case = data.draw(route.as_strategy() | route.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE))
    User.objects.update(is_staff=True)
    student.user.tokens.update(admin=True)
    real = {"jobs": job.removeprefix("/jobs/"), "accounts": account.pk, "account-requests": account.request_id}
    if case.method == "GET":
        student.post(f"{job}/cancel")  # or `wait` and `follow` would wait
    kind = case.path.split("/")[3]
    # Half of the made-up ids become real ones, or no request would get past a 404.
    if kind in real and "id" in (case.path_parameters or {}) and sum(map(ord, str(case.path_parameters["id"]))) % 2:
        case.path_parameters["id"] = str(real[kind])
    response = case.call(base_url="http://localhost", headers={"Authorization": f"Bearer {student.token}"})
    assert response.status_code < 500 or response.json()["errors"][0]["code"] == "site_unavailable"
    case.validate_response(response, checks=CHECKS)
