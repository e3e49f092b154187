import json
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import Account, Event
from gateway.api.examples import JOB, OWN_SCRIPT
from gateway.cli.commands.check import check_file
from jobs.models import Job
from tests.support.people import ok, refused

SPEC = JOB.value


def asking(**resources):
    return SPEC | {"resources": SPEC["resources"] | resources}


def test_a_job_is_accepted_and_placed(account, student):
    response = student.post("/jobs", SPEC)
    job = ok(response, 202)
    assert job.items() >= {"state": "accepted", "reason": None, "scheduler_job_id": None, "warnings": []}.items()
    placed = {
        "site": "demo",
        "queue": "gpu",
        "gpu_model": "v100",
        "gpus": 1,
        "memory_mib": 20480,
        "walltime_seconds": 3540,
    }
    assert job["placement"].items() >= placed.items()
    assert ok(student.get(response["Location"].removeprefix("/api/v1") + "/")) == job


def test_a_repeated_key_returns_the_first_job(account, student):
    first = ok(student.post("/jobs", SPEC, idempotency_key="k"), 202)
    Account.objects.update(state="suspended")  # a retry must find its job whatever has happened since
    reordered = dict(reversed(SPEC.items()))
    assert ok(student.post("/jobs", reordered, idempotency_key="k"), 202)["id"] == first["id"]
    other = student.post("/jobs", SPEC | {"name": "other"}, idempotency_key="k")
    assert refused(other, 422) == [("idempotency_key_reused", "Idempotency-Key")]
    assert refused(student.post("/jobs", SPEC, idempotency_key="k" * 256), 400) == [
        ("invalid_value", "Idempotency-Key")
    ]
    assert Job.objects.count() == 1


def test_someone_elses_key_is_not_mine(account, student, outsider):
    ok(student.post("/jobs", SPEC, idempotency_key="k"), 202)
    assert refused(outsider.post("/jobs", SPEC, idempotency_key="k"), 422) == [("account_required", "account")]


@pytest.mark.parametrize(
    ("body", "status", "errors"),
    [
        (b'{"script": ', 400, [("malformed_request", None)]),
        (b'{"script": "\xff"}', 400, [("malformed_request", None)]),
        (b"[" * 100_000, 422, [("nested_too_deeply", None)]),
        (b'{"script": "x", "env": ' + b"[" * 20 + b"]" * 20 + b"}", 422, [("nested_too_deeply", None)]),
        (b'{"script": "x", "resources": {"gpus": ' + b"9" * 5000 + b"}}", 400, [("malformed_request", None)]),
        (b'{"script": "x", "resources": {"gpus": NaN}}', 400, [("invalid_value", "resources.gpus")]),
        (b'{"script": "\\ud800"}', 400, [("invalid_value", "script")]),
        (b" " * (9 << 20), 413, [("body_too_large", None)]),
        (b"[" + b"[]," * 50_000 + b"0]", 413, [("body_too_large", None)]),
        (("[" + '"\\"",' * 250_000 + "0]").encode("utf-16"), 413, [("body_too_large", None)]),
        (SPEC | {"labels": dict.fromkeys(map(str, range(200)), 0)}, 400, [("invalid_value", "labels")]),
        (b"null", 400, [("invalid_value", None)]),
        (None, 400, [("missing_field", "script")]),
        (SPEC | {"script": "#" * (2**20 + 1)}, 413, [("script_too_large", "script")]),
        (SPEC | {"script": "a\0"}, 400, [("invalid_value", "script")]),
        (SPEC | {"env": {"A": "\0"}, "name": "\0"}, 400, [("invalid_value", "name"), ("invalid_value", "env.A")]),
        (SPEC | {"resorces": {}}, 400, [("unknown_field", "resorces")]),
        (
            asking(memory="20", walltime=60),
            400,
            [("invalid_value", "resources.memory"), ("invalid_value", "resources.walltime")],
        ),
        (asking(cpus=11), 422, [("too_many_cpus", "resources.cpus")]),
        (asking(memory="65G"), 422, [("exceeds_grant", "resources.memory")]),
        (asking(gpus=2), 422, [("exceeds_grant", "resources.gpus")]),
        (SPEC | {"workdir": "../other"}, 422, [("path_outside_workspace", "workdir")]),
        (SPEC | {"account": "mine"}, 422, [("unknown_account", "account")]),
        (SPEC | {"depends_on": [str(uuid.UUID(int=1))]}, 422, [("unknown_job", "depends_on.0")]),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_input_names_the_field_and_stores_nothing(account, student, body, status, errors):
    events = Event.objects.count()
    assert refused(student.post("/jobs", body), status) == errors
    assert (Job.objects.count(), Event.objects.count()) == (0, events)


@pytest.mark.parametrize("shift", range(7))
def test_punctuation_within_a_string_does_not_count_as_values(account, student, shift):
    script = "#" * (1 + shift) + '\\",[{' * 100_000
    assert ok(student.post("/jobs/check", SPEC | {"script": script}))["ok"]


def test_a_body_must_be_json_with_a_length(account, student):
    form = student.post("/jobs", SPEC, content_type="application/x-www-form-urlencoded")
    assert refused(form, 415) == [("unsupported_media_type", None)]
    assert refused(student.post("/jobs", transfer_encoding="chunked"), 411) == [("length_required", None)]
    ok(student.post("/jobs", b"\xef\xbb\xbf" + json.dumps(SPEC).encode(), accept="text/html"), 202)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"state": "suspended"}, "account_suspended"),
        ({"expires_at": timezone.now() - timedelta(seconds=1)}, "account_expired"),
        ({"state": "closed"}, "account_expired"),
    ],
)
def test_an_account_must_be_valid(account, student, change, code):
    Account.objects.update(**change)
    assert refused(student.post("/jobs", SPEC), 422) == [(code, "account")]


def test_with_several_accounts_one_must_be_named_and_it_must_be_ones_own(grant_account, student, administrator):
    first, _ = grant_account(), grant_account()
    assert refused(student.post("/jobs", SPEC), 422) == [("account_required", "account")]
    assert ok(student.post("/jobs", SPEC | {"account": str(first.pk).upper()}), 202)["account"] == str(first.pk)
    assert refused(administrator.post("/jobs", SPEC | {"account": str(first.pk)}), 422) == [
        ("unknown_account", "account")
    ]


def test_too_many_unfinished_jobs(job, student, settings):
    settings.MAX_OPEN_JOBS = 1
    response = student.post("/jobs", SPEC)
    assert refused(response, 429) == [("too_many_jobs", "account")]
    assert response["Retry-After"]
    ok(student.post(f"{job}/cancel"))
    ok(student.post("/jobs", SPEC), 202)


@pytest.mark.parametrize("spec", [SPEC, OWN_SCRIPT.value, asking(cpus=11), asking(memory="20"), SPEC | {"nmae": "x"}])
def test_the_dry_run_answers_as_the_command_does(site, account, student, tmp_path, capsys, spec):
    (tmp_path / "site.toml").write_text(site.profile_text)
    (tmp_path / "job.json").write_text(json.dumps(spec))
    check_file(tmp_path / "job.json", f"{tmp_path}/site.toml", as_json=True)
    verdict = ok(student.post("/jobs/check", spec))
    del verdict["availability"], verdict["elsewhere"]  # which only a gateway knows
    assert verdict == json.loads(capsys.readouterr().out)
    assert not Job.objects.exists()


def test_a_job_in_the_gateway_is_cancelled_at_once_and_has_an_empty_log(job, student):
    assert b"".join(student.get(f"{job}/logs").streaming_content) == b""
    for _ in range(2):
        assert ok(student.post(f"{job}/cancel")).items() >= {"state": "cancelled", "requested": None}.items()
    assert [event.kind for event in Event.objects.filter(kind__startswith="job.").order_by("pk")] == [
        "job.accepted",
        "job.cancel_requested",
        "job.cancelled",
    ]


def test_a_cancel_is_stored_while_the_job_is_on_the_cluster(job, student):
    Job.objects.update(state="running")
    assert refused(student.post(f"{job}/hold"), 409) == [("wrong_state", None)]
    assert ok(student.post(f"{job}/cancel"), 202).items() >= {"state": "running", "requested": "cancel"}.items()
    Job.objects.update(state="completed")
    assert refused(student.post(f"{job}/cancel"), 409) == [("wrong_state", None)]


def test_logs_of_a_cluster_that_cannot_be_reached(job, student):
    Job.objects.update(state="running")
    response = student.get(f"{job}/logs")
    assert refused(response, 503) == [("site_unavailable", None)]
    assert response["Retry-After"]


def test_lists_are_filtered_and_paged(account, student):
    ids = [
        ok(student.post("/jobs", SPEC | {"name": f"n{n}", "labels": {"0": f'"{n % 2}'}}), 202)["id"] for n in range(5)
    ]
    ok(student.post(f"/jobs/{ids[1]}/cancel"))

    def found(query):
        return [ids.index(job["id"]) for job in ok(student.get(f"/jobs?{query}"))["results"]]

    assert found("state=cancelled") == [1]
    assert found("state=cancelled&state=accepted") == found(f"site=Demo&account={account.pk}") == [4, 3, 2, 1, 0]
    assert found("name=n2") == [2]
    assert found("label=0=%221") == [3, 1]
    assert found("site=other") == found("created_before=2000-01-01T00:00:00Z") == []
    assert found("limit=2") == [4, 3]
    assert found(ok(student.get("/jobs?limit=2"))["next"].partition("?")[2]) == [2, 1]


@pytest.mark.parametrize(
    ("path", "error"),
    [
        ("/jobs?state=done", ("invalid_value", "state")),
        ("/jobs?status=running", ("unknown_field", "status")),
        ("/jobs?name=%00", ("invalid_value", "name")),
        ("/jobs?account=1", ("invalid_value", "account")),
        ("/jobs?label=a&label=b", ("invalid_value", "label")),
        ("/jobs?created_after=0001-01-01T00:00:00%2B10:00", ("invalid_value", "created_after")),
        ("{job}/logs?steam=stderr", ("unknown_field", "steam")),
        ("/jobs?limit=0", ("invalid_value", "limit")),
        ("/jobs?cursor=cD1ub25zZW5zZQ==", ("invalid_value", "cursor")),
        ("/events?after=1.5", ("invalid_value", "after")),
        ("{job}/logs?stream=../x", ("invalid_value", "stream")),
        ("{job}/logs?offset=-1", ("invalid_value", "offset")),
        ("{job}/logs?task=1", ("invalid_value", "task")),
    ],
)
def test_bad_parameters(job, student, path, error):
    assert refused(student.get(path.format(job=job)), 400) == [error]
