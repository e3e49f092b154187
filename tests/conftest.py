import gc
import os

import environ
import pytest
from django.conf import settings
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from sites.sandbox import Postgres
from tests.support import daemons
from tests.support.clusters import running
from tests.support.signing_in import MailServer

pytest.register_assert_rewrite("tests.support.gateway", "tests.support.people")
pytest_plugins = ["tests.support.people"]

# Beside those that need daemons: the API's fuzzer, and the wrapper's sampler, which watches a job for seconds.
NOT_QUICK = {"e2e", "faults", "sandbox", "test_fuzzing.py", "test_sampler.py"}

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the tests that need no daemon and no browser")


def pytest_ignore_collect(collection_path, config):
    if config.option.quick and collection_path.name in NOT_QUICK:
        return True
    return None


def pytest_configure(config):
    daemons.are_wanted = not config.option.quick
    os.environ.setdefault("JOBGATE_SANDBOX_CACHE", str(config.rootpath / ".cache" / "sandbox"))


def pytest_collection_finish():
    gc.freeze()  # or the collector would walk all that was imported, again and again


def pytest_collection_modifyitems(config, items):
    assert len({item.nodeid for item in items}) == len(items), "xdist would run only one test of each id"
    # The long files start first, and the short ones fill the gaps at the end.
    items.sort(key=lambda item: {"faults": 0, "e2e": 1, "client": 2}.get(item.path.parent.name, 3))
    if os.environ.get("TEST_DATABASE") == "postgres":  # repeats only the tests that use the database in this process
        items[:] = [item for item in items if {"db", "transactional_db"} & set(item.fixturenames)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and daemons.are_wanted:
        report.outcome, report.longrepr = "failed", f"Under CI a skip is a failure: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def django_db_modify_db_settings(tmp_path_factory):
    if os.environ.get("TEST_DATABASE") != "postgres":
        yield
        return
    with running(Postgres(tmp_path_factory.mktemp("postgres"))) as server:
        settings.DATABASES["default"].update(environ.Env.db_url_config(server.url))
        yield


@pytest.fixture
def smtp(db, settings, tmp_path):
    with MailServer(tmp_path) as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        yield server
