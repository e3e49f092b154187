from jobs.models import Job
from tests.releases.record import SETTINGS
from tests.support.people import ok

REQUEST = {"script": "echo $KEY", "resources": {"gpus": 1, "walltime": "10m"}, "env": {"KEY": {"secret": "x"}}}
DIGEST_BY_0_1_0 = "21d9e22e641f61c9c64db8d47986ba02710f2d488361966e0e8a577cb03c758a"


def test_a_request_that_is_repeated_after_an_upgrade_gets_its_first_job(account, student, settings):
    settings.SECRET_KEY = SETTINGS["secret_key"]
    first = ok(student.post("/jobs", REQUEST), 202)
    Job.objects.update(idempotency_key="nightly", request_digest=DIGEST_BY_0_1_0)
    assert ok(student.post("/jobs", REQUEST, idempotency_key="nightly"), 202)["id"] == first["id"]
